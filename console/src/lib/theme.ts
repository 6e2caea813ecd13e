import { Store } from "./store";

export type Theme = "light" | "dark";

const SAVED = "hostler.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemIsDark.matches ? "dark" : "light");

export const theme = new Store<Theme>("light");

function apply(): void {
  const saved = localStorage.getItem(SAVED);
  theme.set(saved === "light" || saved === "dark" ? saved : systemTheme());
  document.documentElement.dataset.theme = theme.value;
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(SAVED);
  else localStorage.setItem(SAVED, next);
  apply();
}

export function followTheme(): void {
  apply();
  systemIsDark.addEventListener("change", apply);
  addEventListener("storage", apply);
}
