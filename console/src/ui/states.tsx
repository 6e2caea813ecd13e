import type { ComponentChildren } from "preact";
import type { Live } from "../api/live";
import type { Status } from "../api/types";
import { page } from "../lib/address";
import { useTitle } from "../lib/router";
import { Icon, type IconName } from "./icon";
import { Said } from "./said";

export function Notice({ tone, children }: { tone: "bad" | "warn" | "plain"; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "plain" ? "info" : "alert"} />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, tone = "bad" }: { error?: Status; tone?: "bad" | "warn" }) {
  if (!error) return null;
  return (
    <Notice tone={tone}>
      <p class="sentence">
        <Said text={error.message} />
      </p>
      {error.hint && (
        <p class="hint">
          <Said text={error.hint} />
        </p>
      )}
    </Notice>
  );
}

export function Empty(props: { icon?: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon ?? "search"} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** Shows what was last read, under a warning if it could not be read again. A lost director has its own banner. */
export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  if (!live.data) return live.error ? <Failure error={live.error} /> : <Loading />;
  return (
    <>
      {live.error?.code !== 0 && <Failure error={live.error} tone="warn" />}
      {children(live.data)}
    </>
  );
}

export function DeadEnd({ title, children }: { title: string; children?: ComponentChildren }) {
  useTitle(title);
  return (
    <div class="empty">
      <Icon name="search" />
      <h1>{title}</h1>
      {children}
      <a class="button" href={page()}>
        All clusters
      </a>
    </div>
  );
}
