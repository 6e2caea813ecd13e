import { Store, useStore } from "../lib/store";

const SHOWN_MS = 6000;
const message = new Store("");
let timer: number | undefined;

export function toast(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => message.set(""), SHOWN_MS);
}

export function Toast() {
  const text = useStore(message);
  return <div role="status">{text && <p class="toast">{text}</p>}</div>;
}
