import type { Node } from "../api/types";
import { hasMachine, nodeLook } from "./looks";

/** The class is a tone, or a step of the scale of use. */
export interface Shade {
  label: string;
  class: string;
}

export interface Colouring {
  value: string;
  label: string;
  legend: Shade[];
  shade: (node: Node) => Shade;
}

const OFF = { label: "No machine", class: "off" };

const HEALTH = {
  healthy: { label: "Healthy", class: "good" },
  suspect: { label: "Suspect", class: "warn" },
  unhealthy: { label: "Unhealthy", class: "bad" },
  drained: { label: "Drained", class: "plain" },
  changing: { label: "Coming or going", class: "moving" },
};

function byHealth(node: Node): Shade {
  const { tone } = nodeLook(node);
  if (tone === "bad" || node.health === "UNHEALTHY") return HEALTH.unhealthy;
  if (!hasMachine(node)) return OFF;
  if (tone === "moving") return HEALTH.changing;
  if (node.health === "SUSPECT") return HEALTH.suspect;
  return tone === "warn" ? HEALTH.drained : HEALTH.healthy;
}

const USE = ["Idle", "Up to 25%", "Up to 50%", "Up to 75%", "Over 75%"].map((label, step) => ({
  label,
  class: `use-${step}`,
}));

/** The larger of the shares of its CPUs and of its GPUs that jobs have. */
function byUse(node: Node): Shade {
  const share = (used = 0, of = 0) => (of ? Math.min(1, used / of) : 0);
  const most = Math.max(share(node.allocatedCpus, node.cpus), share(node.allocatedGpus, node.gpus));
  return (hasMachine(node) ? USE[Math.ceil(most * 4)] : undefined) ?? OFF;
}

const MAINTENANCE = {
  none: { label: "None", class: "use-0" },
  later: { label: "Announced", class: "busy" },
  soon: { label: "Within a day", class: "warn" },
  due: { label: "Under way", class: "bad" },
};
const DAY_MS = 86_400_000;

function byMaintenance(node: Node): Shade {
  if (!node.maintenanceTime) return hasMachine(node) ? MAINTENANCE.none : OFF;
  const left = Date.parse(node.maintenanceTime) - Date.now();
  return left <= 0 ? MAINTENANCE.due : left < DAY_MS ? MAINTENANCE.soon : MAINTENANCE.later;
}

export const COLOURINGS: [Colouring, Colouring, Colouring] = [
  { value: "health", label: "Health", legend: [...Object.values(HEALTH), OFF], shade: byHealth },
  { value: "use", label: "Use", legend: [...USE, OFF], shade: byUse },
  { value: "maintenance", label: "Maintenance", legend: [...Object.values(MAINTENANCE), OFF], shade: byMaintenance },
];
