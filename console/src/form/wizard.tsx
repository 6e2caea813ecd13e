import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Draft, DraftFault } from "../api/types";
import type { ClusterRef } from "../lib/address";
import { plural } from "../lib/format";
import type { JsonObject } from "../lib/json";
import { useTitle } from "../lib/router";
import { DeadEnd, Failure, Notice } from "../ui/states";
import { Basics } from "./basics";
import { Compute, MachineTypeList } from "./compute";
import { FormContext, useAnswer, type Work } from "./draft";
import { stepOf, type StepId, STEPS } from "./faults";
import { showsFault } from "./fields";
import { Network } from "./network";
import { Review } from "./review";
import { Slurm } from "./slurm";
import { Storage } from "./storage";
import { Users } from "./users";

const PAGES = { basics: Basics, compute: Compute, network: Network, storage: Storage, slurm: Slurm, users: Users };
const NO_FAULTS: DraftFault[] = [];

interface Props {
  title: string;
  step: string;
  stepPage: (step: StepId) => string;
  work: Work;
  /** Without work, it has been deployed. */
  save: (work: Work | undefined) => void;
  cluster?: ClusterRef;
  actions: ComponentChildren;
  children?: ComponentChildren;
}

/** A step's fields, under those of its faults that no field shows. */
function Fields({ step, faults }: { step: keyof typeof PAGES; faults: DraftFault[] }) {
  const sheet = useRef<HTMLDivElement>(null);
  const [strays, setStrays] = useState(NO_FAULTS);
  const Page = PAGES[step];
  useLayoutEffect(
    () => setStrays(faults.filter((fault) => stepOf(fault) === step && !showsFault(sheet.current, fault))),
    [faults, step],
  );
  return (
    <div class="stack" ref={sheet}>
      <Page />
      {strays.length > 0 && (
        <Notice tone="bad">
          {strays.map(({ path, message }, at) => (
            <p key={at}>
              {path && <code>{path}</code>} {message}
            </p>
          ))}
        </Notice>
      )}
    </div>
  );
}

export function Wizard({ title, step, stepPage, work, save, cluster, actions, children }: Props) {
  const checked = useAnswer<Draft>("drafts", { cluster: work.spec });
  const faults = checked.data?.faults ?? NO_FAULTS;
  const index = STEPS.findIndex(({ id }) => id === step);
  const [previous, current, next] = [STEPS[index - 1], STEPS[index], STEPS[index + 1]];
  useTitle(current?.title ?? "", title);

  // Leaving a name and pressing a button are two changes before the next drawing.
  const latest = useRef(work);
  latest.current = work;
  function change(edit: (spec: JsonObject) => JsonObject): void {
    save((latest.current = { ...latest.current, spec: edit(latest.current.spec) }));
  }

  const steps = useRef<HTMLElement>(null);
  useEffect(() => {
    steps.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    document.querySelector("main")?.scrollTo(0, 0);
  }, [step]);

  if (!current) return <DeadEnd title="There is no such page" />;
  return (
    <div class="page wizard">
      <div class="heading">
        <h1>{title}</h1>
        <div class="row">{actions}</div>
      </div>
      <nav aria-label="Steps" ref={steps}>
        {STEPS.map(({ id, title: name }, at) => {
          const faulty = faults.filter((fault) => stepOf(fault) === id).length;
          return (
            <a key={id} href={stepPage(id)} aria-current={id === step ? "step" : undefined}>
              <span class={`step-number ${faulty ? "bad" : ""}`} aria-hidden="true">
                {faulty ? "!" : at + 1}
              </span>
              {name}
              {faulty > 0 && <span class="unseen">, {plural(faulty, "fault")}</span>}
            </a>
          );
        })}
      </nav>
      <div class="stack">
        <h2 class="unseen">{current.title}</h2>
        {children}
        <Failure error={checked.error} />
        <FormContext.Provider value={{ spec: work.spec, change, faults, exists: Boolean(cluster) }}>
          {current.id === "review" ? (
            <Review {...{ work, checked, cluster, stepPage }} onDeployed={() => save(undefined)} />
          ) : (
            <Fields key={step} step={current.id} faults={faults} />
          )}
        </FormContext.Provider>
        <MachineTypeList />
        {next && (
          <div class="row onward">
            {previous && (
              <a class="button" href={stepPage(previous.id)}>
                Back
              </a>
            )}
            <span class="spreads" />
            {next.id !== "review" && (
              <a class="button quiet" href={stepPage("review")}>
                Skip to the plan
              </a>
            )}
            <a class="button primary" href={stepPage(next.id)}>
              Next: {next.title}
            </a>
          </div>
        )}
      </div>
    </div>
  );
}
