import type { ComponentChildren } from "preact";
import { count } from "../lib/format";

export type Tone = "good" | "busy" | "warn" | "bad" | "plain" | "off" | "moving";

export interface Look {
  label: string;
  tone: Tone;
}

export function Badge({ label, tone }: Look) {
  return <span class={`badge ${tone}`}>{label}</span>;
}

export function Meter({ share, tone = "busy" }: { share: number; tone?: Tone }) {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

export const None = () => <span class="muted">–</span>;

export function Load({ used = 0, of }: { used?: number; of?: number }) {
  if (!of) return <None />;
  return (
    <span class="load">
      <Meter share={used / of} />
      {count(used)} / {count(of)}
    </span>
  );
}

export function Chips({ items }: { items: string[] }) {
  if (!items.length) return <None />;
  return (
    <span class="chips">
      {items.map((item) => (
        <code key={item}>{item}</code>
      ))}
    </span>
  );
}

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
