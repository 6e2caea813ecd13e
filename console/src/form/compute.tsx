import { useLive } from "../api/live";
import type { Shape } from "../api/types";
import { shapeInWords } from "../cluster/looks";
import { keysAt, type Path, set, textAt } from "../lib/json";
import { useForm } from "./draft";
import {
  addNodeSet,
  buyAs,
  namesAt,
  NODE_SETS,
  onHosts,
  removeNodeSet,
  repoint,
  reserve,
  type Reserved,
  reservedAt,
  USES,
} from "./edits";
import { Add, Group, Lines, More, Name, Script, Select, Text } from "./fields";

const PURCHASES = {
  newOnDemandInstances: "On demand",
  newSpotInstances: "Spot",
  newFlexStartInstances: "Flex-start",
  newReservedInstances: "Reservation",
};
const PURCHASE_HINTS: Partial<Record<string, string>> = {
  newSpotInstances: "Cheaper, and may be taken back at any time.",
  newFlexStartInstances: "Waits for capacity, and has it for a limited time.",
};

const useMachineTypes = () =>
  useLive<{ machineTypes?: { name: string; shape?: Shape }[] }>("machine-types", Infinity).data?.machineTypes ?? [];

export function MachineTypeList() {
  return (
    <datalist id="machine-types">
      {useMachineTypes().map(({ name, shape }) => (
        <option key={name} value={name} label={shapeInWords(shape)} />
      ))}
    </datalist>
  );
}

export function MachineType({ path, usual }: { path: Path; usual?: string }) {
  const chosen = textAt(useForm().spec, path).toLowerCase() || usual;
  const shape = useMachineTypes().find(({ name }) => name === chosen)?.shape;
  return <Text label="Machine type" path={path} list="machine-types" placeholder={usual} hint={shapeInWords(shape)} />;
}

export function Counts({ at }: { at: Path }) {
  return (
    <>
      <Text label="Static nodes" path={[...at, "staticNodeCount"]} numeric placeholder="0" hint="Always there." />
      <Text
        label="Dynamic nodes"
        path={[...at, "maxDynamicNodeCount"]}
        numeric
        placeholder="0"
        hint="At most, made when jobs need them."
      />
    </>
  );
}

function Reservation({ at }: { at: Path }) {
  const now = reservedAt(useForm().spec, at);
  const part = (key: keyof Reserved, field: string) => ({
    path: [...at, field],
    value: now[key],
    write: (spec: Parameters<typeof reserve>[0], text: string) => reserve(spec, at, { ...now, [key]: text }),
  });
  return (
    <>
      <Text
        label="Reservation"
        {...part("reservation", "reservation")}
        wide
        placeholder="projects/PROJECT/zones/ZONE/reservations/NAME"
      />
      <Text label="Block" {...part("block", "reservationBlock")} placeholder="Any" />
      {now.block && <Text label="Sub-block" {...part("subBlock", "reservationSubBlock")} placeholder="Any" />}
    </>
  );
}

function Machines({ at }: { at: Path }) {
  const { spec } = useForm();
  const computeId = textAt(spec, [...at, "computeId"]);
  const config = ["computeResources", computeId, "config"];
  const [kind = "newOnDemandInstances"] = keysAt(spec, config);
  const bought = [...config, kind];
  const sharers = namesAt(spec, NODE_SETS, "id").filter(
    (_, index) => textAt(spec, [...NODE_SETS, index, "computeId"]) === computeId,
  );
  return (
    <>
      <MachineType path={[...bought, "machineType"]} />
      <Counts at={at} />
      <Select
        label="Capacity"
        path={[...at, "computeId"]}
        options={PURCHASES}
        value={kind}
        write={(old, next) => buyAs(old, config, next)}
        hint={PURCHASE_HINTS[kind]}
      />
      {kind === "newReservedInstances" ? (
        <Reservation at={bought} />
      ) : (
        <Text label="Zone" path={[...bought, "zone"]} placeholder={textAt(spec, ["zone"]) || "us-central1-a"} />
      )}
      {kind === "newSpotInstances" && (
        <Select
          label="Termination action"
          path={[...bought, "terminationAction"]}
          options={{ "": "The default", STOP: "Stop the machine", DELETE: "Delete the machine" }}
        />
      )}
      {kind === "newFlexStartInstances" && (
        <Text label="Time limit" path={[...bought, "maxDuration"]} hint="From 10m to 7d." />
      )}
      {sharers.length > 1 && (
        <p class="hint wide">The node sets {sharers.join(", ")} share their machine type and capacity.</p>
      )}
      <More title="GPUs and price">
        <Text
          label="Attached GPUs"
          path={[...at, "gpus"]}
          placeholder="None"
          hint="For a type that has none, as t4:2."
        />
        <Text
          label="Price an hour"
          path={[...at, "pricePerHour"]}
          numeric
          placeholder="0"
          hint="Of one node, for budgets."
        />
      </More>
    </>
  );
}

export function Compute() {
  const { spec, change } = useForm();
  const ids = namesAt(spec, NODE_SETS, "id");
  const hosts = onHosts(spec);
  return (
    <>
      {ids.map((id, index) => (
        <Group key={index} title={`Node set ${id}`} onRemove={() => change((old) => removeNodeSet(old, index))}>
          <Name
            label="Name"
            path={[...NODE_SETS, index, "id"]}
            value={id}
            taken={ids}
            rename={(old, to) => repoint(set(old, [...NODE_SETS, index, "id"], to), USES.nodeSet, id, to)}
          />
          {hosts ? (
            <Lines
              label="Hosts"
              path={[...NODE_SETS, index, "hosts"]}
              placeholder="admin@node[1-3]"
              hint="One a line, as ssh takes them. Ranges are allowed."
            />
          ) : (
            <Machines at={[...NODE_SETS, index]} />
          )}
        </Group>
      ))}
      <div>
        <Add edit={addNodeSet}>Add a node set</Add>
      </div>
      <Group title="Controller">
        {hosts ? (
          <Text label="Host" path={["controller", "host"]} placeholder="admin@head" />
        ) : (
          <MachineType path={["controller", "machineType"]} usual="n2-standard-4" />
        )}
        <More title="Start-up script">
          <Script
            label="Start-up script"
            path={["controller", "startupScript"]}
            hint="Runs as root before Slurm starts."
          />
        </More>
      </Group>
    </>
  );
}
