import { useEffect, useRef, useState } from "preact/hooks";
import { asApiError } from "../api/client";
import { useStore } from "../lib/store";
import { Icon, IconButton } from "../ui/icon";
import type { Terminal } from "./terminal";
import { closeShell, dock, type Shell } from "./shells";

function Screen({ shell, shown }: { shell: Shell; shown: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<Terminal>();
  const [ending, setEnding] = useState<string>();

  useEffect(() => {
    // xterm.js is most of the console's code, so it is fetched for the first terminal.
    const opening = import("./terminal").then(
      ({ Terminal }) => element.current && new Terminal(element.current, shell, setEnding),
    );
    opening.then(
      (opened) => setTerminal(opened ?? undefined),
      (error: unknown) => setEnding(asApiError(error).message),
    );
    return () => void opening.then((opened) => opened?.close()).catch(() => undefined);
  }, [shell]);

  useEffect(() => {
    if (shown) terminal?.focus();
  }, [shown, terminal]);

  return (
    <div class="screen" hidden={!shown}>
      <div class="glass" ref={element} />
      {ending && (
        <div class="row ending" role="status">
          <p class="sentence">{ending}</p>
          {terminal && (
            <button type="button" class="button" onClick={() => void terminal.connect()}>
              Connect again
            </button>
          )}
        </div>
      )}
    </div>
  );
}

const warnOfLeaving = (event: Event) => event.preventDefault();

export function Dock() {
  const { shells, front } = useStore(dock);
  const [size, setSize] = useState<"low" | "half" | "full">("half");
  const any = shells.length > 0;

  useEffect(() => setSize((old) => (old === "low" ? "half" : old)), [front]);
  useEffect(() => {
    if (any) addEventListener("beforeunload", warnOfLeaving);
    return () => removeEventListener("beforeunload", warnOfLeaving);
  }, [any]);
  // Signing out ends the shells, and signing in again must not open new ones.
  useEffect(() => () => dock.set({ shells: [] }), []);

  if (!any) return null;
  return (
    <section class={`dock ${size}`} aria-label="Terminal">
      <header>
        <ul>
          {shells.map(({ id, cluster, node }) => (
            <li key={id} aria-current={id === front}>
              <button type="button" class="button quiet" onClick={() => dock.set({ shells, front: id })}>
                <Icon name="terminal" /> {node ?? cluster.name}
              </button>
              <IconButton
                icon="close"
                label={`Close the terminal on ${node ?? cluster.name}`}
                onClick={() => closeShell(id)}
              />
            </li>
          ))}
        </ul>
        <span class="muted wide-only">
          <kbd>Ctrl</kbd> <kbd>`</kbd> moves between page and terminal
        </span>
        <IconButton
          icon={size === "low" ? "up" : "down"}
          label={size === "low" ? "Show the terminal" : "Hide the terminal"}
          onClick={() => setSize(size === "low" ? "half" : "low")}
        />
        <IconButton
          icon="expand"
          label={size === "full" ? "Shrink the terminal" : "Enlarge the terminal"}
          onClick={() => setSize(size === "full" ? "half" : "full")}
        />
      </header>
      {shells.map((shell) => (
        <Screen key={shell.id} shell={shell} shown={shell.id === front && size !== "low"} />
      ))}
    </section>
  );
}
