import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go } from "../lib/router";
import { IconButton } from "./icon";

/** The details of one row, beside its list. It takes the focus, and gives it back. */
export function Panel({ title, back, children }: { title: string; back: string; children: ComponentChildren }) {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const element = panel.current;
    element?.focus();
    return () => {
      if (opener instanceof HTMLElement && element?.contains(document.activeElement)) {
        // At phone width the list is hidden until the panel has gone.
        queueMicrotask(() => opener.focus());
      }
    };
  }, []);

  function closeOnEscape(event: KeyboardEvent): void {
    if (event.key === "Escape" && !document.querySelector("dialog[open]")) go(back);
  }

  return (
    <section class="panel" ref={panel} tabIndex={-1} aria-label={title} onKeyDown={closeOnEscape}>
      <header>
        <h2>{title}</h2>
        <IconButton icon="close" label="Close the details" onClick={() => go(back)} />
      </header>
      <div class="stack" tabIndex={0} role="group" aria-label="Details">
        {children}
      </div>
    </section>
  );
}
