// Where each of the director's faults belongs in the form.
import type { DraftFault } from "../api/types";
import type { Path } from "../lib/json";

export const STEPS = [
  { id: "basics", title: "Basics" },
  { id: "compute", title: "Compute" },
  { id: "network", title: "Network" },
  { id: "storage", title: "Storage" },
  { id: "slurm", title: "Slurm" },
  { id: "users", title: "Users and limits" },
  { id: "review", title: "Review" },
] as const;

export type StepId = (typeof STEPS)[number]["id"];

export const keyOf = (path: Path) => path.join(".");

/** The director writes `a[0].b` and `a[key].b`. */
const dotted = ({ path = "" }: DraftFault) => path.replace(/\[([^\]]*)\]/g, ".$1");

export const isWithin = (fault: DraftFault, key: string, exact = false) =>
  exact ? dotted(fault) === key : `${dotted(fault)}.`.startsWith(`${key}.`);

const HOMES: [RegExp, StepId][] = [
  [/^storageResources|\.storageConfigs/, "storage"],
  [/^(networkResources|hostNetwork)/, "network"],
  [/^(users|accounting)/, "users"],
  [/^(computeResources|controller)/, "compute"],
  [/\.nodeSets(\.\d+(\.(id|computeId|hosts|gpus|pricePerHour|staticNodeCount|maxDynamicNodeCount)\b.*)?)?$/, "compute"],
  [/^orchestrator/, "slurm"],
];

export const stepOf = (fault: DraftFault) => HOMES.find(([pattern]) => pattern.test(dotted(fault)))?.[1] ?? "basics";
