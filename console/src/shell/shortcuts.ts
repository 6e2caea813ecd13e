const find = (selector: string) => document.querySelector<HTMLElement>(selector);

/** A terminal needs Tab for itself, so this key leads out of it and back in. */
export const switchesFocus = (event: KeyboardEvent) => event.ctrlKey && event.code === "Backquote";

export function followShortcuts(): void {
  addEventListener("keydown", (event) => {
    const from = event.target instanceof Element ? event.target : document.body;
    const typing = from.closest("input:not([type=radio], [type=checkbox]), textarea, select, dialog");
    let target;
    if (switchesFocus(event)) target = find(from.closest(".screen") ? "main" : ".screen:not([hidden]) textarea");
    else if (event.key === "/" && !typing) target = find("input[type=search]");
    if (!target) return;
    event.preventDefault();
    target.focus();
  });
}
