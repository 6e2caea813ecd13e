// The word and the colour for each state.
import type { Cluster, Job, Node, Shape } from "../api/types";
import { count, decimal, joined, moment, plural, words } from "../lib/format";
import type { Look } from "../ui/marks";

export function clusterLook({ state }: Cluster): Look {
  if (state === "STOPPED") return { label: words(state), tone: "off" };
  return { label: words(state), tone: state === "READY" ? "good" : state === "FAILED" ? "bad" : "moving" };
}

const inSlurm = (node: Node, ...states: string[]) => node.slurmStates?.some((state) => states.includes(state)) ?? false;

export const computes = (node: Node) => node.role === "COMPUTE" || (node.otherRoles?.includes("COMPUTE") ?? false);
export const hasMachine = (node: Node) => node.state !== "UNPROVISIONED";
export const isOutOfService = (node: Node) => inSlurm(node, "DRAIN", "DOWN", "FAIL");
export const nodeDetail = (node: Node) =>
  node.stateMessage ??
  node.slurmReason ??
  (node.maintenanceTime ? `maintenance at ${moment(node.maintenanceTime)}` : "");

export function nodeLook(node: Node): Look {
  if (node.unreachable) return { label: "Unreachable", tone: "bad" };
  // One that has its way of purchase is in the provider's queue, as with Flex-start.
  if (node.awaitsCapacity && node.capacity) return { label: "Queued", tone: "moving" };
  if (node.awaitsCapacity) return { label: "No capacity", tone: node.dynamic ? "warn" : "bad" };
  if (node.state === "FAILED" || node.state === "REPAIRING") return { label: words(node.state), tone: "bad" };
  if (node.state === "CREATING" && inSlurm(node, "DOWN")) return { label: "Replacing", tone: "bad" };
  if (node.state === "CREATING" || node.state === "DELETING") return { label: words(node.state), tone: "moving" };
  if (node.health === "UNHEALTHY") return { label: "Unhealthy", tone: "bad" };
  if (inSlurm(node, "DOWN", "FAIL")) return { label: "Down", tone: "bad" };
  const busy = Boolean(node.allocatedCpus) || inSlurm(node, "ALLOCATED", "MIXED", "COMPLETING");
  if (inSlurm(node, "DRAIN")) return { label: busy ? "Draining" : "Drained", tone: "warn" };
  if (!hasMachine(node)) return { label: "Off", tone: "off" };
  if (!computes(node)) return { label: "Up", tone: "good" };
  return busy ? { label: "Busy", tone: "busy" } : { label: "Idle", tone: "good" };
}

export function healthLook({ health }: Node): Look | undefined {
  return (
    health && { label: words(health), tone: ({ HEALTHY: "good", SUSPECT: "warn", UNHEALTHY: "bad" } as const)[health] }
  );
}

export function needsAttention(node: Node): boolean {
  const { tone } = nodeLook(node);
  return tone === "bad" || tone === "warn" || node.health === "SUSPECT";
}

export function jobLook({ phase, state = "" }: Job): Look {
  const label = words(state);
  if (phase === "RUNNING") return { label, tone: "busy" };
  if (phase === "WAITING") return { label, tone: "warn" };
  return {
    label,
    tone: state === "COMPLETED" ? "good" : /^(CANCELLED|PREEMPTED|REQUEUED)/.test(state) ? "plain" : "bad",
  };
}

export function shapeInWords({ cpus, memoryMib, gpuCount, gpuType = "" }: Shape = {}): string {
  return joined(
    cpus && plural(cpus, "vCPU"),
    memoryMib && `${decimal(memoryMib / 1024)} GiB`,
    gpuCount && `${count(gpuCount)} × ${gpuType.toUpperCase() || "GPU"}`,
  );
}

export const PURCHASES: Partial<Record<string, string>> = {
  ON_DEMAND: "On demand",
  SPOT: "Spot",
  FLEX_START: "Flex-start",
  RESERVATION_BOUND: "Reservation",
};
