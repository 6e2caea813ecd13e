import { useState } from "preact/hooks";
import { get, type JsonObject, keysAt, type Path, set, textAt } from "../lib/json";
import { Segments } from "../ui/controls";
import { Notice } from "../ui/states";
import { useForm } from "./draft";
import { onHosts } from "./edits";
import { Group, Text } from "./fields";

const KINDS = [
  { value: "new", label: "New" },
  { value: "existing", label: "Existing" },
  { value: "shared", label: "Shared VPC" },
] as const;
type Kind = (typeof KINDS)[number]["value"];

const NETWORK = /^projects\/([^/]*)\/global\/networks\/(.*)$/;
const SUBNETWORK = /^projects\/[^/]*\/regions\/([^/]*)\/subnetworks\/(.*)$/;

const regionOf = (spec: JsonObject) => (textAt(spec, ["zone"]) || "us-central1-a").replace(/-[^-]*$/, "");

function SharedNetwork({ at }: { at: Path }) {
  const { spec } = useForm();
  const [, host = "", network = ""] = NETWORK.exec(textAt(spec, [...at, "network"])) ?? [];
  const [, region = regionOf(spec), subnetwork = ""] = SUBNETWORK.exec(textAt(spec, [...at, "subnetwork"])) ?? [];
  const now = { host, network, region, subnetwork };
  const part = (key: keyof typeof now) => ({
    path: [...at, key],
    value: now[key],
    write(old: JsonObject, text: string) {
      const next = { ...now, [key]: text.split("/").at(-1) ?? "" };
      return set(old, at, {
        network: `projects/${next.host}/global/networks/${next.network}`,
        subnetwork: `projects/${next.host}/regions/${next.region}/subnetworks/${next.subnetwork}`,
      });
    },
  });
  return (
    <>
      <Text label="Host project" {...part("host")} hint="The project that owns the network." />
      <Text label="Network" {...part("network")} />
      <Text label="Region" {...part("region")} />
      <Text label="Subnetwork" {...part("subnetwork")} />
    </>
  );
}

function OneNetwork({ id, title }: { id: string; title: string }) {
  const { spec, change } = useForm();
  const config = ["networkResources", id, "config"];
  const existing = [...config, "existingNetwork"];
  const owner = NETWORK.exec(textAt(spec, [...existing, "network"]))?.[1];
  const [shared, setShared] = useState(owner !== undefined && owner !== textAt(spec, ["project"]));
  const kind: Kind = !get(spec, existing) ? "new" : shared ? "shared" : "existing";
  const named = [...config, "newNetwork", "network"];

  function choose(next: Kind): void {
    setShared(next === "shared");
    const fresh = { newNetwork: { network: `${textAt(spec, ["name"])}-net` } };
    change((old) => set(old, config, next === "new" ? fresh : { existingNetwork: {} }));
  }

  return (
    <Group title={title}>
      <div class="wide">
        <Segments label="Kind of network" options={KINDS} value={kind} onChange={choose} />
      </div>
      {kind === "new" && (
        <Text
          label="Network"
          path={named}
          wide
          placeholder="Named after the cluster"
          hint="It is made with the cluster, and deleted with it."
        />
      )}
      {kind === "existing" && (
        <>
          <Text
            label="Network"
            path={[...existing, "network"]}
            wide
            placeholder="projects/PROJECT/global/networks/NAME"
          />
          <Text
            label="Subnetwork"
            path={[...existing, "subnetwork"]}
            wide
            placeholder="projects/PROJECT/regions/REGION/subnetworks/NAME"
          />
        </>
      )}
      {kind === "shared" && <SharedNetwork at={existing} />}
    </Group>
  );
}

export function Network() {
  const { spec } = useForm();
  const ids = keysAt(spec, ["networkResources"]);
  if (onHosts(spec)) {
    return (
      <Group title="The hosts’ network">
        <Text
          label="Address range"
          path={["hostNetwork"]}
          placeholder="10.0.0.0/24"
          hint="By default, the controller’s network that most hosts are on."
        />
      </Group>
    );
  }
  return (
    <>
      {textAt(spec, ["provider"]).toLowerCase() !== "gce" && (
        <Notice tone="plain">
          A cluster on this machine has a private network. These settings are kept for Google Cloud.
        </Notice>
      )}
      {(ids.length ? ids : ["net"]).map((id) => (
        <OneNetwork key={id} id={id} title={ids.length > 1 ? `Network ${id}` : "The cluster’s network"} />
      ))}
    </>
  );
}
