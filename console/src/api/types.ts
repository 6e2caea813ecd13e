// The fields of proto/*.proto that the console reads. Protobuf's JSON leaves out what is zero, false or empty.
import type { ClusterRef } from "../lib/address";
import type { JsonObject } from "../lib/json";

export interface Session {
  method?: "CODE" | "TOKEN";
  caller?: { name?: string; role?: "VIEWER" | "EDITOR" | "ADMIN"; project?: string };
  provider?: string;
  key?: string;
}

export interface Status {
  code?: number;
  message?: string;
  hint?: string;
}

export interface Cluster extends ClusterRef {
  uid: string;
  provider: string;
  state: "CREATING" | "READY" | "STARTING" | "FAILED" | "DELETING" | "UPDATING" | "STOPPING" | "STOPPED";
  stateMessage?: string;
  createTime?: string;
  updateTime?: string;
  generation?: string;
  login?: string;
  slurmRelease?: string;
  nodes?: Partial<
    Record<
      "active" | "staticNodes" | "dynamicNodes" | "unhealthy" | "cpus" | "allocatedCpus" | "gpus" | "allocatedGpus",
      number
    >
  >;
  storage?: { id: string; existing?: boolean; mounts?: string[]; location?: string }[];
  spec?: JsonObject & { description?: string; labels?: Record<string, string> };
  resolved?: {
    nodeSets?: MachineGroup[];
    partitions?: { id: string; nodeSetIds?: string[] }[];
    defaultPartition?: string;
    storage?: { id: string; kind?: string; resource?: string; deletionProtection?: boolean }[];
    hostMounts?: { hostPath: string; path: string; readOnly?: boolean }[];
  };
}

export interface Shape {
  cpus?: number;
  memoryMib?: number;
  gpuType?: string;
  gpuCount?: number;
}

export interface MachineGroup {
  id: string;
  machineType?: string;
  shape?: Shape;
  provisioningModel?: string;
  staticCount?: number;
  dynamicCount?: number;
}

export interface Node {
  name: string;
  role?: "CONTROLLER" | "LOGIN" | "COMPUTE";
  otherRoles?: string[];
  nodeSet?: string;
  dynamic?: boolean;
  machineType?: string;
  hardware?: string;
  address?: string;
  state?: "CREATING" | "ACTIVE" | "REPAIRING" | "FAILED" | "DELETING" | "UNPROVISIONED";
  stateMessage?: string;
  slurmStates?: string[];
  slurmReason?: string;
  createTime?: string;
  unreachable?: boolean;
  capacity?: string;
  awaitsCapacity?: boolean;
  health?: "HEALTHY" | "SUSPECT" | "UNHEALTHY";
  checks?: { name: string; outcome?: string; message?: string }[];
  place?: { block?: string; subBlock?: string; host?: string };
  maintenanceTime?: string;
  cpus?: number;
  allocatedCpus?: number;
  gpus?: number;
  allocatedGpus?: number;
  gpuUse?: number;
}

export interface NodeList {
  nodes?: Node[];
  updateWaitsUntil?: string;
  problem?: string;
}

export interface Fault {
  time: string;
  node?: string;
  host?: string;
  kind?: string;
  message?: string;
  jobs?: string[];
}

export interface ClusterEvent {
  time: string;
  warning?: boolean;
  subject?: string;
  message?: string;
}

export interface Explanation {
  summary?: string;
  details?: string[];
  bootLog?: string;
  remedy?: string;
}

export interface Job {
  id: string;
  name?: string;
  user?: string;
  account?: string;
  partition?: string;
  phase?: "WAITING" | "RUNNING" | "PAST";
  state?: string;
  reason?: string;
  nodes?: string;
  nodeCount?: number;
  cpus?: number;
  gpus?: number;
  submitTime?: string;
  startTime?: string;
  endTime?: string;
  rawId?: string;
  /** Of an array, that this row stands for. */
  tasks?: number;
  timeLimitSeconds?: number;
  exitCode?: string;
}

export interface JobTable {
  jobs?: Job[];
  truncated?: boolean;
  problem?: string;
}

export interface Limit {
  key: string;
  value?: string;
}

export type Use = Partial<Record<"jobs" | "cpuHours" | "gpuHours" | "cost", number>>;

export interface Account {
  name: string;
  parent?: string;
  limits?: Limit[];
  members?: { user: string; limits?: Limit[]; usage?: Use }[];
  budget?: { amount?: number; spent?: number; period?: string; periodEnd?: string; exhausted?: boolean };
  usage?: Use;
}

export type Measure =
  | `${"busy" | "idle" | "starting" | "faulty" | "drained"}Nodes`
  | `${"running" | "waiting"}Jobs`
  | "cpus"
  | "allocatedCpus"
  | "gpus"
  | "allocatedGpus"
  | "gpuUse";

export type Sample = { time: string } & Partial<Record<Measure, number>>;

export interface Operation {
  id: string;
  cluster: string;
  project?: string;
  location?: string;
  verb?: string;
  done?: boolean;
  error?: Status;
  steps?: { id: string; title?: string; state?: string; detail?: string; seconds?: number }[];
  notes?: string[];
}

export interface Price {
  staticPerHour?: number;
  mostPerHour?: number;
}

export interface Plan {
  cluster: string;
  provider?: string;
  project?: string;
  location?: string;
  action?: "CREATE" | "KEEP" | "UPDATE";
  changes?: { action: "ADD" | "CHANGE" | "REBUILD" | "REMOVE"; kind?: string; name?: string; detail?: string }[];
  notes?: string[];
  warnings?: string[];
  jobs?: { id: string; user?: string; kind?: string; cause?: string }[];
  restarts?: string[];
  deletesData?: boolean;
  priceBefore?: Price;
  priceAfter?: Price;
  waitsUntil?: string;
  billed?: string[];
  base?: string;
}

export interface Template {
  name: string;
  title?: string;
  machineType?: string;
  provisioningModel?: string;
  nodeCount?: number;
  dynamicNodeCount?: number;
  gpuType?: string;
  gpuCount?: number;
  lustreGb?: number | string;
  filestoreGb?: number | string;
}

export interface DraftFault {
  path?: string;
  message?: string;
  line?: number;
}

export interface Draft {
  cluster?: JsonObject;
  faults?: DraftFault[];
  notes?: string[];
  warnings?: string[];
  file?: string;
  fileName?: string;
  command?: string;
  skipScripts?: boolean;
}
