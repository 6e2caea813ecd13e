import { useState } from "preact/hooks";
import { useAction } from "../api/action";
import { request } from "../api/client";
import type { Draft, Operation, Plan } from "../api/types";
import { type ClusterRef, page } from "../lib/address";
import { plural } from "../lib/format";
import { go } from "../lib/router";
import { Card, Code } from "../ui/card";
import { Check } from "../ui/controls";
import { Failure, Loading, Notice } from "../ui/states";
import { type Answer, useAnswer, type Work } from "./draft";
import { onHosts } from "./edits";
import { stepOf, type StepId } from "./faults";
import { PlanView, Remarks } from "./plan";

const CHOICES = {
  skipScripts: { flag: "--skip-scripts", label: "Leave out the start-up scripts" },
  replaceSlurm: { flag: "--replace-slurm", label: "Replace a Slurm set-up that the hosts have" },
  noDrain: { flag: "--no-drain", label: "Do not wait for running jobs" },
  ignoreWindows: { flag: "--ignore-windows", label: "Do not wait for a maintenance window" },
  deleteData: { flag: "--delete-data", label: "Delete the storage that goes, with all its data" },
};
type Choice = keyof typeof CHOICES;
const CONFLICT = 409;
const ALL_CHOICES = Object.keys(CHOICES) as Choice[];

interface Props {
  work: Work;
  checked: Answer<Draft>;
  /** The cluster that is changed. */
  cluster?: ClusterRef;
  stepPage: (step: StepId) => string;
  onDeployed: () => void;
}

function Equivalent({ draft: { file = "", fileName = "" }, command }: { draft: Draft; command: string }) {
  function download(): void {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([file], { type: "application/yaml" }));
    link.download = fileName;
    link.click();
    URL.revokeObjectURL(link.href);
  }
  return (
    <Card
      title="The same from a terminal"
      aside={
        <button type="button" class="button small" onClick={download}>
          Save {fileName}
        </button>
      }
    >
      <Code label="the command" text={command} />
      <Code label="the file" text={file} />
    </Card>
  );
}

function Approval({ work, draft, cluster, stepPage, onDeployed }: Omit<Props, "checked"> & { draft: Draft }) {
  const [chosen, setChosen] = useState<Partial<Record<Choice, boolean>>>({ skipScripts: work.skipScripts });
  const [attempt, setAttempt] = useState(0);
  const { deleteData, ...shaping } = chosen;
  const asked = { cluster: draft.cluster, project: cluster?.project, location: cluster?.location, ...shaping };
  const planned = useAnswer<{ plan: Plan }>("deployments", { ...asked, dryRun: true }, { pauseMs: 0, attempt });
  const plan = planned.data?.plan;
  const action = useAction();
  const taken = !cluster && plan && plan.action !== "CREATE";

  const offered: Record<Choice, unknown> = {
    skipScripts: /^\s*(- )?(startupScript|runners):/m.test(draft.file ?? ""),
    replaceSlurm: onHosts(work.spec),
    noDrain: plan?.jobs?.some(({ kind }) => kind === "AWAITED"),
    ignoreWindows: plan?.waitsUntil,
    deleteData: plan?.deletesData,
  };
  const scope =
    cluster?.project && cluster.project !== "local"
      ? [`--project ${cluster.project}`, `--location ${cluster.location ?? ""}`]
      : [];
  const flags = ALL_CHOICES.filter((choice) => chosen[choice]).map((choice) => CHOICES[choice].flag);

  async function deploy(): Promise<void> {
    try {
      // With the plan's base, what was not approved is refused.
      const body = { ...asked, deleteData, base: plan?.base ?? "" };
      const { operation } = await request<{ operation: Operation }>("POST", "deployments", body);
      go(page(["operations", operation.id]));
      onDeployed();
    } catch (error) {
      setAttempt(attempt + 1);
      throw error;
    }
  }

  return (
    <>
      {!plan && !planned.error && <Loading />}
      <Failure error={planned.error} />
      {taken && (
        <Notice tone="bad">
          There is a cluster {plan.cluster} already. <a href={stepPage("basics")}>Give this one another name</a>.
        </Notice>
      )}
      {plan && !taken && (
        <>
          <PlanView plan={plan} />
          <Remarks warnings={plan.warnings} notes={[...(work.notes ?? []), ...(plan.notes ?? [])]} />
        </>
      )}
      {ALL_CHOICES.filter((choice) => !taken && (chosen[choice] !== undefined || offered[choice])).map((choice) => (
        <Check key={choice} checked={chosen[choice] ?? false} onChange={(on) => setChosen({ ...chosen, [choice]: on })}>
          {CHOICES[choice].label}
        </Check>
      ))}
      <Failure
        error={
          action.error?.code === CONFLICT
            ? { message: action.error.message, hint: "The plan above is new." }
            : action.error
        }
      />
      <div class="row">
        <button
          type="button"
          class={`button ${plan?.deletesData ? "danger" : "primary"}`}
          disabled={!plan || !planned.current || Boolean(taken) || (plan.deletesData && !deleteData)}
          aria-busy={action.busy}
          onClick={() => action.run(deploy)}
        >
          {cluster ? "Apply changes" : "Create cluster"}
        </button>
        {planned.error && (
          <button type="button" class="button" aria-busy={!planned.current} onClick={() => setAttempt(attempt + 1)}>
            Plan again
          </button>
        )}
      </div>
      <Equivalent draft={draft} command={[draft.command, ...scope, ...flags].join(" ")} />
    </>
  );
}

export function Review({ checked, ...rest }: Props) {
  if (!checked.current) return <Loading />;
  if (!checked.data) return null;
  const { faults } = checked.data;
  if (!faults) return <Approval {...rest} draft={checked.data} />;
  return (
    <Notice tone="bad">
      <b>{plural(faults.length, "fault")} to mend first</b>
      {faults.map((fault, at) => (
        <p key={at}>
          <a href={rest.stepPage(stepOf(fault))}>{fault.path ?? "The cluster"}</a>: {fault.message}
        </p>
      ))}
    </Notice>
  );
}
