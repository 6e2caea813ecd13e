import { useEffect } from "preact/hooks";
import { useLive } from "../api/live";
import type { Draft } from "../api/types";
import { address, page } from "../lib/address";
import { go, usePlace } from "../lib/router";
import { DeadEnd, Failure, Loading } from "../ui/states";
import { useSavedWork, type Work } from "./draft";
import { Paste } from "./paste";
import { fromScratch, Start, useDestination } from "./start";
import { Wizard } from "./wizard";

/** Starts the work, and takes out of the address what would start it again. */
function Begin({ work, save }: { work: Work; save: (work: Work) => void }) {
  const { parts } = usePlace();
  useEffect(() => {
    save(work);
    go(page(parts), { replace: true });
  });
  return null;
}

function BeginWithTemplate({ name, save }: { name: string; save: (work: Work) => void }) {
  const { provider, project, location } = useDestination();
  const { data, error } = useLive<Draft>(address(["templates", name], { project, location }), Infinity);
  if (data?.cluster)
    return (
      <Begin work={{ spec: { ...(location && { zone: `${location}-a` }), ...data.cluster, provider } }} save={save} />
    );
  if (!error && !data)
    return (
      <div class="page">
        <Loading />
      </div>
    );
  return (
    <DeadEnd title="The template could not be read">
      <Failure error={error ?? data?.faults?.[0]} />
    </DeadEnd>
  );
}

export function CreatePage({ step }: { step?: string }) {
  const [work, save] = useSavedWork("new");
  const { template, scratch } = usePlace().query;
  const destination = useDestination();
  if (template) return <BeginWithTemplate name={template} save={save} />;
  if (scratch) return <Begin work={{ spec: fromScratch(destination) }} save={save} />;
  if (step === "file") return <Paste onRead={save} />;
  if (!step || !work) return <Start work={work} />;
  return (
    <Wizard
      title="Create a cluster"
      step={step}
      stepPage={(id) => page(["new", id])}
      {...{ work, save }}
      actions={
        <a class="button" href={page()} onClick={() => save(undefined)}>
          Discard
        </a>
      }
    />
  );
}
