import { useEffect } from "preact/hooks";
import { page, pageParts, type Query, ROOT } from "./address";
import { Store, useStore } from "./store";

interface Place {
  parts: string[];
  query: Partial<Record<string, string>>;
}

const here = (): Place => ({
  parts: pageParts(location.pathname),
  query: Object.fromEntries(new URLSearchParams(location.search)),
});

const place = new Store(here());

export const usePlace = () => useStore(place);

export function go(href: string, { replace = false } = {}): void {
  if (replace) history.replaceState(null, "", href);
  else history.pushState(null, "", href);
  place.set(here());
}

/** Filters and sort orders are in the address, but add no step to the history. */
export function setQuery(changes: Query): void {
  go(page(place.value.parts, { ...place.value.query, ...changes }), { replace: true });
}

export function followLinks(): void {
  addEventListener("popstate", () => place.set(here()));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (!link?.getAttribute("href")?.startsWith(ROOT)) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href, { replace: link.href === location.href });
  });
}

export function useTitle(...parts: string[]): void {
  const title = [...parts, "hostler"].join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
}
