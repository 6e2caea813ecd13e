import { type JsonObject, keysAt, renameKey, set, textAt } from "../lib/json";
import { IconButton } from "../ui/icon";
import { useForm } from "./draft";
import { fill, freeName, onHosts } from "./edits";
import { Add, Group, Name, Select, Text, Toggle } from "./fields";

export const PROVIDERS = { local: "This machine, in sandboxes", gce: "Google Cloud" };

function Labels() {
  const { spec, change } = useForm();
  const keys = keysAt(spec, ["labels"]);
  const write = (key: string) => (old: JsonObject, text: string) => set(old, ["labels", key], text);
  return (
    <Group title="Labels">
      {keys.map((key, at) => (
        <div key={at} class="pair wide">
          <Name
            label="Key"
            path={["labels", key]}
            value={key}
            taken={keys}
            rename={(old, to) => renameKey(old, ["labels"], key, to)}
          />
          <Text
            label="Value"
            path={["labels", key, "value"]}
            value={textAt(spec, ["labels", key])}
            write={write(key)}
          />
          <IconButton
            icon="trash"
            label={`Remove the label ${key}`}
            onClick={() => change((old) => fill(old, ["labels", key], undefined))}
          />
        </div>
      ))}
      <div class="wide">
        <Add edit={(old) => write(freeName("team", keys))(old, "")}>Add a label</Add>
      </div>
    </Group>
  );
}

export function Basics() {
  const { spec, exists } = useForm();
  const provider = textAt(spec, ["provider"]).toLowerCase() || "local";
  const hosts = onHosts(spec);
  return (
    <>
      <Group title="The cluster">
        <Text label="Name" path={["name"]} fixed={exists} hint={!exists && "Lowercase letters, digits and hyphens."} />
        <Select
          label="Runs on"
          path={["provider"]}
          value={provider}
          options={hosts ? { hosts: "Machines you own" } : PROVIDERS}
          fixed={exists || hosts}
          hint={!exists && provider === "gce" && "Google bills what the cluster uses."}
        />
        <Text label="Project" path={["project"]} fixed={exists} placeholder={provider === "gce" ? "" : "None"} />
        {!hosts && <Text label="Zone" path={["zone"]} placeholder="us-central1-a" hint="Of machines that name none." />}
        <Text label="Description" path={["description"]} wide />
        {provider === "local" && (
          <Toggle label="Let its machines reach the outside network" path={["local", "internet"]} />
        )}
      </Group>
      <Labels />
    </>
  );
}
