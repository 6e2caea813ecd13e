import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { count } from "../lib/format";
import { setQuery, usePlace } from "../lib/router";
import { Icon } from "./icon";

export interface Option<T extends string> {
  value: T;
  label: string;
  count?: number;
}

interface SegmentsProps<T extends string> {
  label: string;
  options: readonly Option<T>[];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
          {option.count !== undefined && <span class="count">{count(option.count)}</span>}
        </label>
      ))}
    </div>
  );
}

/** A choice that lives in the address. The first option is the default. */
export function useChoice<T extends readonly [Option<string>, ...Option<string>[]]>(key: string, options: T) {
  const { query } = usePlace();
  const chosen: T[number] = options.find(({ value }) => value === query[key]) ?? options[0];
  const onChange = (value: string) => setQuery({ [key]: value !== options[0].value && value });
  return [chosen, { options, value: chosen.value, onChange }] as const;
}

export function Filter({ label }: { label: string }) {
  return (
    <label class="filter">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        value={usePlace().query.q ?? ""}
        onInput={(event) => setQuery({ q: event.currentTarget.value })}
      />
    </label>
  );
}

export function Check(props: { checked: boolean; onChange: (checked: boolean) => void; children: ComponentChildren }) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      <span>{props.children}</span>
    </label>
  );
}
