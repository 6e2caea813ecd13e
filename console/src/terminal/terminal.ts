import { FitAddon } from "@xterm/addon-fit";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { API, asApiError, request, sessionKey } from "../api/client";
import { clusterRoute } from "../lib/address";
import { switchesFocus } from "../shell/shortcuts";
import type { Shell } from "./shells";

const LARGEST_FRAME = 32 * 1024;
// Of output that is yet to be drawn. Past it the shell is held, so that Ctrl-C still acts at once.
const LARGEST_BACKLOG = 512 * 1024;

const COLOURS = {
  background: "#0d1016",
  foreground: "#dde2ec",
  selectionBackground: "#34456e",
  red: "#ff8585",
  green: "#62d394",
  yellow: "#f0c062",
  blue: "#82a5ff",
  magenta: "#cf9bf5",
  cyan: "#62cfdb",
  brightBlack: "#7e8799",
};

/** An xterm.js screen, joined to a shell by a WebSocket. */
export class Terminal {
  private readonly xterm = new Xterm({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    fontSize: 13,
    lineHeight: 1.15,
    scrollback: 10_000,
    theme: COLOURS,
  });
  private readonly sizeWatch: ResizeObserver;
  private socket?: WebSocket;
  private backlog = 0;
  private paused = false;
  private closed = false;

  /** `showEnding` gets the cause when the connection ends, and nothing when a new one begins. */
  constructor(
    element: HTMLElement,
    private readonly shell: Shell,
    private readonly showEnding: (cause?: string) => void,
  ) {
    const fit = new FitAddon();
    this.xterm.loadAddon(fit);
    this.xterm.open(element);
    fit.fit();
    this.sizeWatch = new ResizeObserver(() => {
      if (element.clientHeight) fit.fit();
    });
    this.sizeWatch.observe(element);
    this.xterm.onResize(() => this.sendSize());
    this.xterm.onData((text) => this.type(new TextEncoder().encode(text)));
    this.xterm.onBinary((text) => this.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    this.xterm.attachCustomKeyEventHandler((event) => !this.isForBrowser(event));
    void this.connect();
  }

  async connect(): Promise<void> {
    const { cluster, node } = this.shell;
    this.showEnding();
    this.focus();
    try {
      // A browser does not say why a WebSocket was refused. This route has the same conditions, and does.
      await request("GET", clusterRoute(cluster, ["ssh"], { node }));
    } catch (error) {
      const { message, hint } = asApiError(error);
      this.showEnding(hint ? `${message}. ${hint}` : message);
      return;
    }
    if (this.closed) return;
    const route = clusterRoute(cluster, ["terminal"], { node, cols: this.xterm.cols, rows: this.xterm.rows });
    this.socket = new WebSocket(location.origin.replace("http", "ws") + API + route, [
      "hostler.terminal",
      `key.${sessionKey.get()}`,
    ]);
    this.paused = false;
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => this.sendSize();
    this.socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => this.draw(new Uint8Array(data));
    this.socket.onclose = ({ reason }) => this.showEnding(reason || "The connection was lost.");
  }

  focus(): void {
    this.xterm.focus();
  }

  close(): void {
    this.closed = true;
    this.socket?.close();
    this.sizeWatch.disconnect();
    this.xterm.dispose();
  }

  /** Ctrl-V pastes, and Ctrl-C copies while text is selected. */
  private isForBrowser(event: KeyboardEvent): boolean {
    const copies = event.code === "KeyC" && this.xterm.hasSelection();
    if (event.ctrlKey && copies) setTimeout(() => this.xterm.clearSelection());
    return switchesFocus(event) || (event.ctrlKey && !event.altKey && (copies || event.code === "KeyV"));
  }

  private send(frame: string | Uint8Array): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(frame);
  }

  private sendSize(): void {
    this.send(JSON.stringify({ cols: this.xterm.cols, rows: this.xterm.rows }));
  }

  private type(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += LARGEST_FRAME) this.send(bytes.subarray(at, at + LARGEST_FRAME));
  }

  private draw(bytes: Uint8Array): void {
    this.backlog += bytes.length;
    if (this.backlog > LARGEST_BACKLOG) this.pause(true);
    this.xterm.write(bytes, () => {
      this.backlog -= bytes.length;
      if (this.backlog < LARGEST_BACKLOG / 4) this.pause(false);
    });
  }

  private pause(paused: boolean): void {
    if (paused !== this.paused) this.send(JSON.stringify({ paused }));
    this.paused = paused;
  }
}
