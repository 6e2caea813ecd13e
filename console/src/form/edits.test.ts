import { expect, test } from "vitest";
import { get, type JsonObject } from "../lib/json";
import * as edits from "./edits";
import { isWithin, stepOf } from "./faults";

const { NODE_SETS, PARTITIONS, SLURM, USES } = edits;

const lab = (): JsonObject => ({
  name: "lab",
  maintenancePolicy: { windows: [{ day: "MONDAY" }] },
  computeResources: {
    one: {
      config: {
        newSpotInstances: { machineType: "n2-standard-2", zone: "z", terminationAction: "STOP", networkTags: ["t"] },
      },
    },
  },
  storageResources: { data: { config: { newBucket: { bucket: "b" } } } },
  orchestrator: {
    slurm: {
      nodeSets: [
        { id: "a", computeId: "one", storageConfigs: [{ id: "data", localMount: "/data", mountOptions: "ro" }] },
        { id: "b", computeId: "one", storageConfigs: [{ id: "data", localMount: "/other" }] },
      ],
      partitions: [{ id: "p", nodeSetIds: ["a", "b"] }],
    },
  },
});

test("filling a field and emptying it leaves the cluster as it was", () => {
  const path = [...NODE_SETS, 0, "computeInstance", "bootDisk", "sizeGb"];
  const filled = edits.fill(lab(), path, "50");
  expect(get(filled, path)).toBe("50");
  expect(edits.fill(filled, path, "")).toEqual(lab());
});

test("adding a node set and removing it leaves the cluster as it was", () => {
  const added = edits.addNodeSet(lab());
  expect(get(added, [...PARTITIONS, 0, "nodeSetIds"])).toEqual(["a", "b", "cpu"]);
  expect(edits.removeNodeSet(added, 2)).toEqual(lab());
});

test("a compute resource goes with the last node set that uses it", () => {
  const one = edits.removeNodeSet(lab(), 0);
  expect(one.computeResources).toEqual(lab().computeResources);
  expect(edits.removeNodeSet(one, 0).computeResources).toEqual({});
});

test("a second partition leaves the first as the default", () => {
  expect(get(edits.addPartition(lab()), [...SLURM, "defaultPartition"])).toBe("p");
});

test("every reference goes with its name", () => {
  const spec = { users: [{ accounts: ["x", "y", "x"], defaultAccount: "x" }] };
  expect(edits.repoint(spec, USES.account, "x")).toEqual({ users: [{ accounts: ["y"] }] });
  expect(edits.repoint(spec, USES.account, "x", "z")).toEqual({
    users: [{ accounts: ["z", "y", "z"], defaultAccount: "z" }],
  });
});

test("another way to buy keeps what the two share", () => {
  const config = ["computeResources", "one", "config"];
  expect(get(edits.buyAs(lab(), config, "newReservedInstances"), config)).toEqual({
    newReservedInstances: { machineType: "n2-standard-2", networkTags: ["t"] },
  });
});

test("a reservation's block is kept by its full name, and read back in parts", () => {
  const parts = { reservation: "projects/p/zones/z/reservations/r", block: "b", subBlock: "" };
  const spec = edits.reserve({ at: { reservation: "old" } }, ["at"], parts);
  expect(spec).toEqual({ at: { reservationBlock: "projects/p/zones/z/reservations/r/reservationBlocks/b" } });
  expect(edits.reservedAt(spec, ["at"])).toEqual(parts);
});

test("moving and renaming storage keeps mount options and other mount points", () => {
  const spec = edits.renameStorage(edits.moveMounts(lab(), "data", "/new"), "data", "big");
  expect(edits.mountsOf(spec, "big").map((path) => get(spec, path))).toEqual([
    { id: "big", localMount: "/new", mountOptions: "ro" },
    { id: "big", localMount: "/other" },
  ]);
  expect(JSON.stringify(edits.removeStorage(spec, "big"))).not.toContain("big");
});

test.each([
  ["name", "basics"],
  ["computeResources[a].config.newSpotInstances.machineType", "compute"],
  ["orchestrator.slurm.nodeSets[1].staticNodeCount", "compute"],
  ["orchestrator.slurm.nodeSets[1].storageConfigs[0].localMount", "storage"],
  ["orchestrator.slurm.nodeSets[1].computeInstance.bootDisk.sizeGb", "slurm"],
  ["accounting.qos[0].maxWall", "users"],
])("a fault at %s belongs to the step %s", (path, step) => {
  expect(stepOf({ path })).toBe(step);
});

test("a field does not take the faults of one whose name begins as its own", () => {
  expect(isWithin({ path: "users[1].name" }, "users.1")).toBe(true);
  expect(isWithin({ path: "users[10].name" }, "users.1")).toBe(false);
});
