import { append, listAt, type Path, set, textAt } from "../lib/json";
import { IconButton } from "../ui/icon";
import { Counts, MachineType } from "./compute";
import { useForm } from "./draft";
import { addPartition, LOGIN, namesAt, NODE_SETS, onHosts, PARTITIONS, repoint, SLURM, USES } from "./edits";
import { Add, asOptions, Group, Lines, More, Name, Picks, Script, Select, Text, Toggle } from "./fields";

function Disk({ at }: { at: Path }) {
  return (
    <>
      <Text label="Boot disk type" path={[...at, "bootDisk", "type"]} placeholder="As suits the machine" />
      <Text label="Boot disk size in GB" path={[...at, "bootDisk", "sizeGb"]} numeric placeholder="The default" />
      <Text
        label="Image"
        path={[...at, "bootDisk", "image"]}
        wide
        placeholder="Google’s Slurm image for the machine type"
      />
    </>
  );
}

const StartupScript = ({ at }: { at: Path }) => (
  <Script label="Start-up script" path={[...at, "startupScript"]} hint="Runs as root before the node joins." />
);

function LoginNodes() {
  const hosts = onHosts(useForm().spec);
  return (
    <Group title="Login nodes">
      {hosts ? (
        <Lines label="Hosts" path={[...LOGIN, "hosts"]} placeholder="The controller" hint="One a line." />
      ) : (
        <>
          <Text label="Count" path={[...LOGIN, "count"]} numeric placeholder="1" />
          <MachineType path={[...LOGIN, "machineType"]} usual="n2-standard-2" />
        </>
      )}
      <More title={hosts ? "Start-up script" : "Image, boot disk and start-up script"}>
        {!hosts && <Disk at={LOGIN} />}
        <StartupScript at={LOGIN} />
      </More>
    </Group>
  );
}

function NodeSet({ at }: { at: Path }) {
  const { spec } = useForm();
  const instance = [...at, "computeInstance"];
  return (
    <Group title={`Node set ${textAt(spec, [...at, "id"])}`}>
      {!onHosts(spec) && (
        <>
          <Counts at={at} />
          <Disk at={instance} />
          <Text
            label="Idle time"
            path={[...at, "suspendTime"]}
            placeholder="5m"
            hint="After which a dynamic node goes."
          />
        </>
      )}
      <StartupScript at={instance} />
    </Group>
  );
}

function Partitions() {
  const { spec, change } = useForm();
  const ids = namesAt(spec, PARTITIONS, "id");
  return (
    <>
      <h2>Partitions</h2>
      {!ids.length && <p class="muted">The cluster has one partition, main, of all its nodes.</p>}
      {ids.map((id, index) => {
        const at = [...PARTITIONS, index];
        return (
          <Group
            key={index}
            title={`Partition ${id}`}
            onRemove={() => change((old) => repoint(set(old, at, undefined), USES.partition, id))}
          >
            <Name
              label="Name"
              path={[...at, "id"]}
              value={id}
              taken={ids}
              rename={(old, to) => repoint(set(old, [...at, "id"], to), USES.partition, id, to)}
            />
            <Picks label="Node sets" path={[...at, "nodeSetIds"]} names={namesAt(spec, NODE_SETS, "id")} />
            <Picks
              label="Only these accounts"
              path={[...at, "allowAccounts"]}
              names={namesAt(spec, ["accounting", "accounts"], "name")}
            />
            <Toggle label="Each job gets whole nodes" path={[...at, "exclusive"]} />
          </Group>
        );
      })}
      {ids.length > 1 && (
        <div class="fields">
          <Select label="Default partition" path={[...SLURM, "defaultPartition"]} options={asOptions(ids)} />
        </div>
      )}
      <div>
        <Add edit={addPartition}>Add a partition</Add>
      </div>
    </>
  );
}

function Hooks({ label, field }: { label: string; field: string }) {
  const { spec, change } = useForm();
  const list = [...SLURM, field];
  return (
    <>
      {listAt(spec, list).map((_, index) => (
        <div key={index} class="pair wide">
          <Script
            label={`${label} ${index + 1}`}
            path={[...list, index]}
            write={(old, text) => set(old, [...list, index], text)}
          />
          <IconButton
            icon="trash"
            label={`Remove ${label.toLowerCase()} ${index + 1}`}
            onClick={() => change((old) => set(old, [...list, index], undefined))}
          />
        </div>
      ))}
    </>
  );
}

export function Slurm() {
  const { spec } = useForm();
  const addHook = (field: string) => (old: typeof spec) => append(old, [...SLURM, field], "#!/bin/bash\n");
  return (
    <>
      <LoginNodes />
      {listAt(spec, NODE_SETS).map((_, index) => (
        <NodeSet key={index} at={[...NODE_SETS, index]} />
      ))}
      <Group title="Prolog and epilog">
        <p class="muted wide">These run as root on a job’s nodes, before and after it.</p>
        <Hooks label="Prolog" field="prologBashScripts" />
        <Hooks label="Epilog" field="epilogBashScripts" />
        <div class="row wide">
          <Add edit={addHook("prologBashScripts")}>Add a prolog</Add>
          <Add edit={addHook("epilogBashScripts")}>Add an epilog</Add>
        </div>
      </Group>
      <Partitions />
    </>
  );
}
