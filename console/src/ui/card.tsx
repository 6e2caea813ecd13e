import type { ComponentChildren } from "preact";
import { IconButton } from "./icon";
import { toast } from "./toast";

export function Card(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Code({ label, text }: { label: string; text: string }) {
  const copy = () =>
    void navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("The browser refused to copy. Select the text instead."),
    );
  return (
    <div class="code">
      <pre tabIndex={0} role="group" aria-label={label}>
        {text}
      </pre>
      <IconButton icon="copy" label={`Copy ${label}`} onClick={copy} />
    </div>
  );
}

/**
 * For a few rows, whose text may wrap. A heading that starts with # is that of numbers.
 * On a phone a table scrolls sideways, or, if its cells speak for themselves, `folds` each row into lines.
 */
export function Table(props: { label: string; headings: string[]; folds?: boolean; children: ComponentChildren }) {
  return (
    <div class={`sideways ${props.folds ? "folds" : ""}`} tabIndex={0} role="group" aria-label={props.label}>
      <table>
        <thead>
          <tr>
            {props.headings.map((heading) => (
              <th key={heading} class={heading.startsWith("#") ? "number" : undefined}>
                {heading.replace("#", "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}
