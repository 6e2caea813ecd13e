import { useEffect, useState } from "preact/hooks";
import { useLive } from "../api/live";
import type { Operation } from "../api/types";
import { address, clusterPage, page } from "../lib/address";
import { duration, words } from "../lib/format";
import { useTitle } from "../lib/router";
import { Icon } from "../ui/icon";
import { Failure, Loaded, Notice } from "../ui/states";

function headline({ verb, cluster, done, error }: Operation): string {
  const [doing, infinitive, result] =
    verb === "create"
      ? ["Creating", "create", "ready"]
      : verb === "delete"
        ? ["Deleting", "delete", "deleted"]
        : ["Updating", "update", "up to date"];
  if (!done) return `${doing} ${cluster}`;
  return error ? `Could not ${infinitive} ${cluster}` : `${cluster} is ${result}`;
}

function Progress({ operation }: { operation: Operation }) {
  const { cluster, project, location, verb, done, error, steps = [], notes = [] } = operation;
  const gone = verb === "delete" && !error;
  useTitle(headline(operation));
  return (
    <>
      <h1 aria-live="polite">{headline(operation)}</h1>
      <ol class="card steps">
        {steps.map(({ id, title, state = "WAITING", detail, seconds = 0 }) => (
          <li key={id} data-state={state}>
            <span class="step-mark" role="img" aria-label={words(state)}>
              {state === "DONE" && <Icon name="check" />}
              {state === "FAILED" && <Icon name="close" />}
            </span>
            <div>
              <p class="sentence">{title}</p>
              {detail && <p class="hint">{detail}</p>}
            </div>
            {state === "DONE" && (
              <span class="muted">{seconds < 10 ? `${seconds.toFixed(1)}s` : duration(seconds)}</span>
            )}
          </li>
        ))}
        {!steps.length && <li class="muted">{done ? "There was nothing to do." : "Waiting for its turn…"}</li>}
      </ol>
      <Failure error={error} />
      {notes.map((note) => (
        <Notice key={note} tone="plain">
          {note}
        </Notice>
      ))}
      <div class="row">
        <a
          class={`button ${done ? "primary" : ""}`}
          href={gone ? page() : clusterPage({ name: cluster, project, location })}
        >
          {gone ? "All clusters" : "Open the cluster"}
        </a>
        {!done && <span class="muted">It goes on if you leave this page.</span>}
      </div>
    </>
  );
}

export function OperationPage({ id }: { id: string }) {
  const [ended, setEnded] = useState(false);
  const live = useLive<Operation>(address(["operations", id]), ended ? Infinity : 0.3);
  const done = live.data?.done ?? false;
  useEffect(() => setEnded(done), [done]);
  return (
    <div class="page narrow">
      <Loaded live={live}>{(operation) => <Progress operation={operation} />}</Loaded>
    </div>
  );
}
