// Changes to a cluster that touch more than one of its keys.
import {
  append,
  expand,
  get,
  type Json,
  type JsonObject,
  keysAt,
  listAt,
  objectAt,
  type Path,
  renameKey,
  set,
  textAt,
  textsAt,
} from "../lib/json";

export const SLURM = ["orchestrator", "slurm"] as const;
export const NODE_SETS = [...SLURM, "nodeSets"] as const;
export const PARTITIONS = [...SLURM, "partitions"] as const;
export const LOGIN = [...SLURM, "loginNodes"] as const;

/** For each kind of name, the places that refer to one. */
export const USES = {
  nodeSet: [[...PARTITIONS, "*", "nodeSetIds", "*"]],
  partition: [
    [...SLURM, "defaultPartition"],
    ["users", "*", "partitions", "*"],
  ],
  storage: [[...NODE_SETS, "*"], LOGIN, ["controller"]].map((group) => [...group, "storageConfigs", "*", "id"]),
  account: [
    ["users", "*", "accounts", "*"],
    ["users", "*", "defaultAccount"],
    ["accounting", "accounts", "*", "parent"],
    [...PARTITIONS, "*", "allowAccounts", "*"],
  ],
  qos: [
    ...[["users"], ["accounting", "accounts"]].flatMap((list) => [
      [...list, "*", "qos", "*"],
      [...list, "*", "defaultQos"],
    ]),
    ["accounting", "qos", "*", "preempt", "*"],
    [...PARTITIONS, "*", "allowQos", "*"],
    [...PARTITIONS, "*", "qos"],
  ],
} satisfies Record<string, Path[]>;

export const usesOf = (spec: JsonObject, uses: Path[], name: string) =>
  uses.flatMap((pattern) => expand(spec, pattern)).filter((path) => textAt(spec, path) === name);

/** Without `to`, the references go: the last first, so that the others keep their indices. */
export const repoint = (spec: JsonObject, uses: Path[], from: string, to?: string) =>
  usesOf(spec, uses, from).reduceRight((next, path) => set(next, path, to), spec);

export const namesAt = (spec: JsonObject, list: Path, key: string) =>
  listAt(spec, list).map((item) => textAt(item, [key]));

export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}${number}`;
  return name;
}

// Other empty objects mean something, as `accounting: {}` does.
const GONE_WHEN_EMPTY = new Set<Path[number] | undefined>([
  "bootDisk",
  "computeInstance",
  "controller",
  "labels",
  "local",
  "loginNodes",
]);

/** As `set`, but an emptied field leaves no trace. */
export function fill(spec: JsonObject, path: Path, value: Json | undefined): JsonObject {
  const empty = value === undefined || value === "" || (Array.isArray(value) && !value.length);
  if (!empty) return set(spec, path, value);
  const next = set(spec, path, undefined);
  const parent = path.slice(0, -1);
  return GONE_WHEN_EMPTY.has(parent.at(-1)) && !keysAt(next, parent).length ? fill(next, parent, undefined) : next;
}

export const onHosts = (spec: JsonObject) => textAt(spec, ["provider"]).toLowerCase() === "hosts";

/** The new node set joins the default partition, and mounts what the first one does. */
export function addNodeSet(spec: JsonObject): JsonObject {
  const id = freeName("cpu", [...namesAt(spec, NODE_SETS, "id"), ...keysAt(spec, ["computeResources"])]);
  const storageConfigs = get(spec, [...NODE_SETS, 0, "storageConfigs"]);
  const machines = onHosts(spec) ? {} : { computeId: id, maxDynamicNodeCount: "4" };
  let next = append(spec, NODE_SETS, { id, ...machines, ...(storageConfigs && { storageConfigs }) });
  if (!onHosts(spec)) {
    next = set(next, ["computeResources", id, "config", "newOnDemandInstances"], { machineType: "n2-standard-2" });
  }
  const partition = Math.max(0, namesAt(spec, PARTITIONS, "id").indexOf(textAt(spec, [...SLURM, "defaultPartition"])));
  const members = [...PARTITIONS, partition, "nodeSetIds"];
  return get(next, members) ? append(next, members, id) : next;
}

export function removeNodeSet(spec: JsonObject, index: number): JsonObject {
  const computeId = textAt(spec, [...NODE_SETS, index, "computeId"]);
  const id = textAt(spec, [...NODE_SETS, index, "id"]);
  const next = repoint(set(spec, [...NODE_SETS, index], undefined), USES.nodeSet, id);
  const shared = namesAt(next, NODE_SETS, "computeId").includes(computeId);
  return shared ? next : set(next, ["computeResources", computeId], undefined);
}

/** A cluster that lists no partition has one of all node sets, so the first that is listed is that one. */
export function addPartition(spec: JsonObject): JsonObject {
  const taken = namesAt(spec, PARTITIONS, "id");
  const added = { id: freeName(taken.length ? "batch" : "main", taken), nodeSetIds: namesAt(spec, NODE_SETS, "id") };
  const chosen = textAt(spec, [...SLURM, "defaultPartition"]) || taken[0];
  return fill(append(spec, PARTITIONS, added), [...SLURM, "defaultPartition"], chosen);
}

const PURCHASE_KEYS: Partial<Record<string, string[]>> = {
  newSpotInstances: ["terminationAction"],
  newFlexStartInstances: ["maxDuration"],
  newReservedInstances: ["reservation", "reservationBlock", "reservationSubBlock"],
};

/** Keeps what both ways to buy have in common. */
export function buyAs(spec: JsonObject, config: Path, kind: string): JsonObject {
  const [old = ""] = keysAt(spec, config);
  const dropped = [...(PURCHASE_KEYS[old] ?? []), ...(kind === "newReservedInstances" ? ["zone"] : [])];
  const kept = Object.entries(objectAt(spec, [...config, old])).filter(([key]) => !dropped.includes(key));
  const needed = kind === "newFlexStartInstances" ? { maxDuration: "7d" } : {};
  return set(spec, config, { [kind]: { ...Object.fromEntries(kept), ...needed } });
}

export interface Reserved {
  reservation: string;
  block: string;
  subBlock: string;
}

export function reservedAt(spec: JsonObject, path: Path): Reserved {
  const given = (key: string) => textAt(spec, [...path, key]);
  const whole = given("reservationSubBlock") || given("reservationBlock") || given("reservation");
  const [rest = "", subBlock = ""] = whole.split("/reservationSubBlocks/");
  const [reservation = "", block = ""] = rest.split("/reservationBlocks/");
  return { reservation, block, subBlock };
}

/** The file has full names, and only the narrowest one. */
export function reserve(spec: JsonObject, path: Path, { reservation, block, subBlock }: Reserved): JsonObject {
  const inBlock = `${reservation}/reservationBlocks/${block}`;
  const names = {
    reservation: block ? "" : reservation,
    reservationBlock: block && !subBlock ? inBlock : "",
    reservationSubBlock: block && subBlock && `${inBlock}/reservationSubBlocks/${subBlock}`,
  };
  return Object.entries(names).reduce((next, [key, name]) => fill(next, [...path, key], name), spec);
}

export const mountsOf = (spec: JsonObject, id: string) =>
  usesOf(spec, USES.storage, id).map((path) => path.slice(0, -1));

export const mountPoint = (spec: JsonObject, id: string) =>
  mountsOf(spec, id).map((path) => textAt(spec, [...path, "localMount"]))[0];

/** Machines that mount the storage somewhere else keep it there. */
export function moveMounts(spec: JsonObject, id: string, to: string): JsonObject {
  const from = mountPoint(spec, id);
  return mountsOf(spec, id)
    .map((path) => [...path, "localMount"])
    .filter((path) => textAt(spec, path) === from)
    .reduce((next, path) => fill(next, path, to), spec);
}

export function mountOn(spec: JsonObject, group: Path, id: string, wanted: boolean): JsonObject {
  const list = [...group, "storageConfigs"];
  const others = listAt(spec, list).filter((mount) => textAt(mount, ["id"]) !== id);
  return fill(spec, list, wanted ? [...others, { id, localMount: mountPoint(spec, id) ?? `/${id}` }] : others);
}

/** Login nodes that list no mounts have those of all node sets. */
export function mountingGroups(spec: JsonObject): { title: string; path: Path }[] {
  const sets = namesAt(spec, NODE_SETS, "id").map((title, index) => ({ title, path: [...NODE_SETS, index] }));
  const ownLogin = listAt(spec, [...LOGIN, "storageConfigs"]).length > 0 || !sets.length;
  return ownLogin ? [...sets, { title: "login nodes", path: LOGIN }] : sets;
}

export function addStorage(spec: JsonObject, id: string, config: JsonObject): JsonObject {
  return mountingGroups(spec).reduce(
    (next, { path }) => mountOn(next, path, id, true),
    set(spec, ["storageResources", id], { config }),
  );
}

export const renameStorage = (spec: JsonObject, from: string, to: string) =>
  repoint(renameKey(spec, ["storageResources"], from, to), USES.storage, from, to);

export const removeStorage = (spec: JsonObject, id: string) =>
  mountsOf(spec, id).reduceRight(
    (next, path) => set(next, path, undefined),
    set(spec, ["storageResources", id], undefined),
  );

export function toggled(spec: JsonObject, path: Path, item: string, wanted: boolean): JsonObject {
  const others = textsAt(spec, path).filter((each) => each !== item);
  return fill(spec, path, wanted ? [...others, item] : others);
}
