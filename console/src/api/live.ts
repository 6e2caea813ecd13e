import { useEffect, useState } from "preact/hooks";
import { Store } from "../lib/store";
import { type ApiError, asApiError, requestText, session } from "./client";

export interface Live<T> {
  /** The last good reply, which outlasts a later error. */
  data?: T;
  error?: ApiError;
}

interface Reply {
  text: string;
  data: { version?: string; unchanged?: boolean };
}

const PATIENCE_MS = 30_000;
const RETRY_MS = 2000;
const REMEMBERED_ROUTES = 24;

/** So that a page that was seen before is there at once. */
const remembered = new Map<string, Reply>();
session.subscribe(() => remembered.clear());

function remember(route: string, reply: Reply): void {
  remembered.delete(route);
  remembered.set(route, reply);
  for (const oldest of [...remembered.keys()].slice(0, -REMEMBERED_ROUTES)) remembered.delete(oldest);
}

const refreshes = new Store(0);

/** Has everything on the page read again now. */
export const refresh = () => refreshes.set(refreshes.value + 1);

async function read(route: string, last: Reply | undefined, versioned: boolean): Promise<Reply> {
  const known = versioned && last?.data.version;
  const target = known ? `${route}${route.includes("?") ? "&" : "?"}known=${encodeURIComponent(known)}` : route;
  const text = await requestText("GET", target, undefined, AbortSignal.timeout(PATIENCE_MS));
  if (text === last?.text) return last;
  const data = JSON.parse(text) as Reply["data"];
  return data.unchanged && last ? last : { text, data };
}

// Browsers allow an origin six connections across all tabs, so this polls and holds none open.
function follow(route: string, seconds: number, versioned: boolean, show: (live: Live<unknown>) => void): () => void {
  let last = remembered.get(route);
  let timer: number | undefined;
  let round = 0;

  async function poll(): Promise<void> {
    clearTimeout(timer);
    const mine = ++round;
    const began = performance.now();
    const outcome = await read(route, last, versioned).catch(asApiError);
    if (mine !== round) return;
    const failed = outcome instanceof Error;
    if (!failed) remember(route, (last = outcome));
    else if (outcome.code === 404) {
      remembered.delete(route);
      last = undefined;
    }
    show({ data: last?.data, error: failed ? outcome : undefined });
    // A director that is slow to answer is asked less often.
    const pause = failed ? RETRY_MS : Math.max(seconds * 1000, 3 * (performance.now() - began));
    if (pause < Infinity) timer = window.setTimeout(pollIfSeen, pause);
  }

  function pollIfSeen(): void {
    if (!document.hidden) void poll();
  }

  void poll();
  document.addEventListener("visibilitychange", pollIfSeen);
  const unsubscribe = refreshes.subscribe(pollIfSeen);
  return () => {
    round++;
    clearTimeout(timer);
    document.removeEventListener("visibilitychange", pollIfSeen);
    unsubscribe();
  };
}

/** A route's reply, read every so many seconds while the tab is seen. A `versioned` route takes `known`. */
export function useLive<T>(route: string, seconds: number, { versioned = false } = {}): Live<T> {
  const [shown, setShown] = useState<Live<unknown> & { route?: string }>({});
  useEffect(
    () =>
      follow(route, seconds, versioned, (next) =>
        setShown((old) =>
          old.route === route && old.data === next.data && old.error?.message === next.error?.message
            ? old
            : { route, ...next },
        ),
      ),
    [route, seconds, versioned],
  );
  return (shown.route === route ? shown : { data: remembered.get(route)?.data }) as Live<T>;
}
