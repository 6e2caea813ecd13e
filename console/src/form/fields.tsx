import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { DraftFault } from "../api/types";
import { get, type JsonObject, type Path, textAt, textsAt } from "../lib/json";
import { Check } from "../ui/controls";
import { Icon, IconButton } from "../ui/icon";
import { useForm } from "./draft";
import { fill, toggled } from "./edits";
import { isWithin, keyOf } from "./faults";

interface Described {
  label: string;
  /** The director's faults at or below it show beside the field. */
  path: Path;
  /** Only those at it do, as other fields show those below. */
  exact?: boolean;
  hint?: ComponentChildren;
  wide?: boolean;
}

interface Aria {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

export function showsFault(sheet: HTMLElement | null, fault: DraftFault): boolean {
  const fields = [...(sheet?.querySelectorAll<HTMLElement>("[data-path]") ?? [])];
  return fields.some(({ dataset }) => isWithin(fault, dataset.path ?? "", dataset.exact === "true"));
}

function useFaults(path: Path, exact = false): string[] {
  return useForm()
    .faults.filter((fault) => isWithin(fault, keyOf(path), exact))
    .map(({ message = "" }) => message);
}

function Remarks({ id, faults, hint }: { id?: string; faults: string[]; hint?: ComponentChildren }) {
  return (
    <div id={id} class="remarks" aria-live="polite">
      {[...new Set(faults)].map((message) => (
        <p key={message} class="fault sentence">
          {message.replace(/^[a-z]/, (first) => first.toUpperCase())}
        </p>
      ))}
      {hint && !faults.length && <p class="hint">{hint}</p>}
    </div>
  );
}

function Field(props: Described & { fault?: string; children: (aria: Aria) => ComponentChildren }) {
  const id = useId();
  const found = useFaults(props.path, props.exact);
  const faults = props.fault ? [props.fault] : found;
  return (
    <div class={`field ${props.wide ? "wide" : ""}`} data-path={keyOf(props.path)} data-exact={props.exact}>
      <label for={id}>{props.label}</label>
      {props.children({ id, "aria-invalid": faults.length > 0, "aria-describedby": `${id}-remarks` })}
      <Remarks id={`${id}-remarks`} faults={faults} hint={props.hint} />
    </div>
  );
}

const VERBATIM = { autoComplete: "off", autoCapitalize: "off", spellcheck: false } as const;

interface TextProps extends Described {
  placeholder?: string;
  numeric?: boolean;
  fixed?: boolean;
  /** The id of a datalist. */
  list?: string;
  /** For a field that is not the text at its path. */
  value?: string;
  write?: (spec: JsonObject, text: string) => JsonObject;
}

/** Numbers and durations stay text too: the director reads them as it would in a file. */
export function Text({ placeholder, numeric, fixed, list, value, write, ...described }: TextProps) {
  const { spec, change } = useForm();
  const { path } = described;
  return (
    <Field {...described}>
      {(aria) => (
        <input
          {...aria}
          {...VERBATIM}
          {...{ placeholder, list }}
          readOnly={fixed}
          inputMode={numeric ? "decimal" : undefined}
          value={value ?? textAt(spec, path)}
          onInput={({ currentTarget: { value: text } }) => change((old) => write?.(old, text) ?? fill(old, path, text))}
        />
      )}
    </Field>
  );
}

interface LinesProps extends Described {
  placeholder?: string;
  value?: string;
  write?: (spec: JsonObject, text: string) => JsonObject;
}

export function Script({ placeholder, value, write, ...described }: LinesProps) {
  const { spec, change } = useForm();
  const { path } = described;
  const shown = value ?? textAt(spec, path);
  return (
    <Field wide {...described}>
      {(aria) => (
        <textarea
          {...aria}
          {...VERBATIM}
          rows={Math.min(12, Math.max(2, shown.split("\n").length))}
          placeholder={placeholder}
          value={shown}
          onInput={({ currentTarget: { value: text } }) => change((old) => write?.(old, text) ?? fill(old, path, text))}
        />
      )}
    </Field>
  );
}

/** A list, with an item a line. */
export function Lines(props: LinesProps) {
  const items = textsAt(useForm().spec, props.path);
  const [typed, setTyped] = useState("");
  const read = (text: string) => text.match(/\S(.*\S)?/g) ?? [];
  function write(spec: JsonObject, text: string): JsonObject {
    setTyped(text);
    return fill(spec, props.path, read(text));
  }
  // Blanks and empty lines that were just typed are not in the list.
  const value = read(typed).join("\n") === items.join("\n") ? typed : items.join("\n");
  return <Script {...props} value={value} write={write} />;
}

interface NameProps extends Described {
  value: string;
  taken: string[];
  rename: (spec: JsonObject, to: string) => JsonObject;
}

/** A name that others refer to. It changes when the field is left, since half a name may be another's. */
export function Name({ value, taken, rename, ...described }: NameProps) {
  const { change } = useForm();
  const [typed, setTyped] = useState<{ of: string; text: string }>();
  const text = typed?.of === value ? typed.text : value;
  const name = text.trim();
  const fault = name === value ? undefined : !name ? "is required" : taken.includes(name) ? "is taken" : undefined;
  function commit(): void {
    if (!fault && name !== value) change((spec) => rename(spec, name));
    setTyped(undefined);
  }
  return (
    <Field {...described} fault={fault}>
      {(aria) => (
        <input
          {...aria}
          {...VERBATIM}
          value={text}
          onInput={(event) => setTyped({ of: value, text: event.currentTarget.value })}
          onChange={commit}
        />
      )}
    </Field>
  );
}

interface SelectProps extends Described {
  /** Labels by value. That of "" leaves the key out. */
  options: Record<string, string>;
  fixed?: boolean;
  value?: string;
  write?: (spec: JsonObject, value: string) => JsonObject;
}

export function Select({ options, fixed, value, write, ...described }: SelectProps) {
  const { spec, change } = useForm();
  const { path } = described;
  const chosen = value ?? textAt(spec, path);
  return (
    <Field {...described}>
      {(aria) => (
        <select
          {...aria}
          value={chosen}
          disabled={fixed}
          onChange={({ currentTarget: { value: next } }) =>
            change((old) => write?.(old, next) ?? fill(old, path, next))
          }
        >
          {!Object.hasOwn(options, chosen) && <option value={chosen}>{chosen || "Choose…"}</option>}
          {Object.entries(options).map(([each, label]) => (
            <option key={each} value={each}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export const asOptions = (names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

export function Toggle({ label, path, hint }: Described) {
  const { spec, change } = useForm();
  return (
    <div class="field wide" data-path={keyOf(path)}>
      <Check checked={get(spec, path) === true} onChange={(on) => change((old) => fill(old, path, on || undefined))}>
        {label}
      </Check>
      <Remarks faults={useFaults(path)} hint={hint} />
    </div>
  );
}

/** A list of some of the names. */
export function Picks({ label, path, hint, names }: Described & { names: string[] }) {
  const { spec, change } = useForm();
  const picked = textsAt(spec, path);
  const faults = useFaults(path);
  if (!names.length && !picked.length) return null;
  return (
    <fieldset class="field wide" data-path={keyOf(path)}>
      <legend>{label}</legend>
      <div class="row">
        {[...new Set([...names, ...picked])].map((name) => (
          <Check
            key={name}
            checked={picked.includes(name)}
            onChange={(on) => change((old) => toggled(old, path, name, on))}
          >
            {name}
          </Check>
        ))}
      </div>
      <Remarks faults={faults} hint={hint} />
    </fieldset>
  );
}

export function Group(props: { title: string; onRemove?: () => void; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        {props.onRemove && <IconButton icon="trash" label={`Remove ${props.title}`} onClick={props.onRemove} />}
      </header>
      <div class="fields">{props.children}</div>
    </section>
  );
}

/** Opens by itself for a fault. */
export function More({ title, children }: { title: string; children: ComponentChildren }) {
  const details = useRef<HTMLDetailsElement>(null);
  const { faults } = useForm();
  useLayoutEffect(() => {
    if (details.current?.querySelector(".fault")) details.current.open = true;
  }, [faults]);
  return (
    <details class="wide" ref={details}>
      <summary>{title}</summary>
      <div class="fields">{children}</div>
    </details>
  );
}

export function Add({ edit, children }: { edit: (spec: JsonObject) => JsonObject; children: ComponentChildren }) {
  const { change } = useForm();
  return (
    <button type="button" class="button" onClick={() => change(edit)}>
      <Icon name="plus" /> {children}
    </button>
  );
}
