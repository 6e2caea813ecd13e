import { useRef, useState } from "preact/hooks";
import { useAction } from "../api/action";
import { ApiError } from "../api/client";
import type { Draft } from "../api/types";
import { page } from "../lib/address";
import { go, useTitle } from "../lib/router";
import { Check } from "../ui/controls";
import { Failure, Notice } from "../ui/states";
import { useAnswer, type Work } from "./draft";
import { Remarks } from "./plan";

const LARGEST_FILE = 10_000_000;

function selectLine(area: HTMLTextAreaElement | null, line: number): void {
  if (!area) return;
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (area.scrollHeight * (line - 4)) / lines.length;
}

/** A text with faults goes no further: the form would lack whatever could not be read. */
export function Paste({ onRead }: { onRead: (work: Work) => void }) {
  useTitle("Create a cluster from a file");
  const area = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState("");
  const [name, setName] = useState("");
  const [vars, setVars] = useState("");
  const [ignoreUnsupported, setIgnoreUnsupported] = useState(false);
  const opening = useAction();
  const body = { text, name: name.trim(), vars: vars.match(/\S(.*\S)?/g) ?? [], ignoreUnsupported };
  const read = useAnswer<Draft>("drafts", text.trim() ? body : undefined);
  const draft = text.trim() ? read.data : undefined;
  const spec = read.current && !draft?.faults ? draft?.cluster : undefined;

  function open(file: File | undefined): void {
    if (!file) return;
    opening.run(async () => {
      if (file.size > LARGEST_FILE)
        throw new ApiError(`${file.name} is larger than 10 MB, the limit of a cluster file.`);
      setText(await file.text());
    });
  }

  function proceed(): void {
    if (!spec) return;
    onRead({ spec, notes: draft?.notes });
    go(page(["new", "basics"]));
  }

  return (
    <div class="page narrow">
      <h1>Create a cluster from a file</h1>
      <p class="muted">
        Paste a cluster file, a Cluster Director request, a Toolkit blueprint or a Deployment Manager file.
      </p>
      <label class="field">
        <span>The file’s text</span>
        <textarea
          ref={area}
          rows={16}
          wrap="off"
          spellcheck={false}
          autoFocus
          aria-invalid={Boolean(draft?.faults)}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <input type="file" aria-label="Open a file" onChange={(event) => open(event.currentTarget.files?.[0])} />
      <Failure error={opening.error ?? read.error} />
      {draft?.faults && (
        <Notice tone="bad">
          {draft.faults.map(({ line, path, message }, at) => (
            <p key={at}>
              {line && (
                <button type="button" class="link" onClick={() => selectLine(area.current, line)}>
                  Line {line}
                </button>
              )}{" "}
              {path && <code>{path.split(".").findLast(Boolean)}</code>} {message}
            </p>
          ))}
        </Notice>
      )}
      <Remarks warnings={draft?.warnings} notes={draft?.notes} />
      <details open={text.includes("blueprint_name")}>
        <summary>Name and a blueprint’s variables</summary>
        <div class="fields">
          <label class="field">
            <span>Name</span>
            <input
              value={name}
              placeholder="The file’s"
              spellcheck={false}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
          <label class="field wide">
            <span>Variables, one a line</span>
            <textarea
              rows={2}
              value={vars}
              placeholder="project_id=my-project"
              spellcheck={false}
              onInput={(event) => setVars(event.currentTarget.value)}
            />
          </label>
          <div class="wide">
            <Check checked={ignoreUnsupported} onChange={setIgnoreUnsupported}>
              Leave out what hostler does not support
            </Check>
          </div>
        </div>
      </details>
      <div class="row onward">
        <a class="button" href={page(["new"])}>
          Back
        </a>
        <span class="spreads" />
        <button type="button" class="button primary" disabled={!spec} onClick={proceed}>
          Open in the form
        </button>
      </div>
    </div>
  );
}
