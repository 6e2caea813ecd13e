import { useState } from "preact/hooks";
import { request } from "../api/client";
import type { Cluster, Node } from "../api/types";
import { clusterRoute } from "../lib/address";
import { plural } from "../lib/format";
import { Check } from "../ui/controls";
import { Confirm } from "../ui/dialog";
import { toast } from "../ui/toast";
import { hasMachine, isOutOfService } from "./looks";

const ACTIONS = [
  {
    kind: "DRAIN",
    verb: "Drain",
    effect: "Running jobs go on, and no new job starts until you resume.",
    suits: (node: Node) => !isOutOfService(node),
  },
  { kind: "RESUME", verb: "Resume", effect: "Slurm may start jobs there again.", suits: isOutOfService },
  {
    kind: "REPLACE",
    verb: "Replace",
    effect: "Once the running jobs have ended, the machine is deleted with its local disks, and a new one is made.",
    suits: hasMachine,
  },
] as const;

type Action = (typeof ACTIONS)[number];

interface Props {
  cluster: Cluster;
  nodes: Node[];
  onDone?: () => void;
}

function ActionDialog(props: Omit<Props, "nodes"> & { action: Action; names: string[]; onClose: () => void }) {
  const { cluster, action, names, onDone, onClose } = props;
  const [reason, setReason] = useState("");
  const [noDrain, setNoDrain] = useState(false);

  async function act(): Promise<void> {
    const { outcomes = [] } = await request<{ outcomes?: { node: string; message?: string }[] }>(
      "POST",
      clusterRoute(cluster, ["node-actions"]),
      { kind: action.kind, nodes: names, reason, noDrain },
    );
    const lines = outcomes.slice(0, 3).map(({ node, message = "" }) => `${node}: ${message}`);
    toast([...lines, ...(outcomes.length > 3 ? [`and ${plural(outcomes.length - 3, "more node")}`] : [])].join("\n"));
    onDone?.();
  }

  return (
    <Confirm
      title={`${action.verb} ${names.length === 1 ? names.join() : plural(names.length, "node")}?`}
      verb={action.verb}
      danger={action.kind === "REPLACE"}
      act={act}
      onClose={onClose}
    >
      <p>{action.effect}</p>
      {action.kind !== "RESUME" && (
        <label class="field">
          <span>Reason</span>
          <input value={reason} onInput={(event) => setReason(event.currentTarget.value)} />
        </label>
      )}
      {action.kind === "REPLACE" && (
        <Check checked={noDrain} onChange={setNoDrain}>
          Do not wait for running jobs
        </Check>
      )}
    </Confirm>
  );
}

/** Offers each action that suits some of the nodes, and applies it to those. */
export function NodeActions({ cluster, nodes, onDone }: Props) {
  const [asked, setAsked] = useState<{ action: Action; names: string[] }>();
  const offered = ACTIONS.filter(
    ({ kind, suits }) => nodes.some(suits) && (kind !== "REPLACE" || cluster.provider !== "hosts"),
  );
  return (
    <>
      {offered.map((action) => (
        <button
          key={action.kind}
          type="button"
          class="button"
          onClick={() => setAsked({ action, names: nodes.filter(action.suits).map(({ name }) => name) })}
        >
          {action.verb}
        </button>
      ))}
      {asked && <ActionDialog {...asked} cluster={cluster} onDone={onDone} onClose={() => setAsked(undefined)} />}
    </>
  );
}
