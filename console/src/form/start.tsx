import { session } from "../api/client";
import { useLive } from "../api/live";
import type { Template } from "../api/types";
import { PURCHASES } from "../cluster/looks";
import { page } from "../lib/address";
import { count, joined, plural } from "../lib/format";
import { type JsonObject, textAt } from "../lib/json";
import { setQuery, usePlace, useTitle } from "../lib/router";
import { Segments } from "../ui/controls";
import { Icon, type IconName } from "../ui/icon";
import { Loaded, Notice } from "../ui/states";
import type { Work } from "./draft";
import { addNodeSet } from "./edits";

const PLACES = [
  { value: "local", label: "This machine" },
  { value: "gce", label: "Google Cloud" },
];

/** Where a new cluster is to be: from the address, or else the director's usual place. */
export function useDestination() {
  const { query } = usePlace();
  const provider = query.provider ?? (session.value?.provider === "gce" ? "gce" : "local");
  return { provider, project: query.project ?? session.value?.caller?.project, location: query.location };
}

function Way(props: { icon: IconName; title: string; about: string; href: string }) {
  return (
    <a class="card choice" href={props.href}>
      <b class="row">
        <Icon name={props.icon} /> {props.title}
      </b>
      <span class="muted">{props.about}</span>
    </a>
  );
}

export function fromScratch({ provider, project, location }: ReturnType<typeof useDestination>): JsonObject {
  const place = { ...(project && { project }), ...(location && { zone: `${location}-a` }) };
  return addNodeSet({ name: "cluster", provider, ...place });
}

function TemplateChoice({ template, href }: { template: Template; href: string }) {
  const { title, machineType, nodeCount, dynamicNodeCount, gpuCount, gpuType = "", lustreGb, filestoreGb } = template;
  return (
    <a class="card choice" href={href}>
      <span class="row">
        <b class="spreads">{title}</b>
        <span class="tag">{PURCHASES[template.provisioningModel ?? ""]}</span>
      </span>
      <span>{joined(machineType, gpuCount && `${count(gpuCount)} × ${gpuType.toUpperCase()}`)}</span>
      <span class="hint">
        {joined(
          nodeCount && plural(nodeCount, "static node"),
          dynamicNodeCount && `up to ${count(dynamicNodeCount)} dynamic`,
          lustreGb ? "Lustre" : "",
          filestoreGb ? "Filestore" : "",
        )}
      </span>
    </a>
  );
}

export function Start({ work }: { work?: Work }) {
  useTitle("Create a cluster");
  const templates = useLive<{ templates?: Template[] }>("templates", Infinity);
  const destination = useDestination();
  const inCloud = destination.provider === "gce";
  const place = (key: "project" | "location", label: string, placeholder: string) => (
    <label class="field">
      <span>{label}</span>
      <input
        value={destination[key] ?? ""}
        placeholder={placeholder}
        autoCapitalize="off"
        spellcheck={false}
        onInput={(event) => setQuery({ [key]: event.currentTarget.value.trim() })}
      />
    </label>
  );
  return (
    <div class="page medium">
      <h1>Create a cluster</h1>
      {work && (
        <Notice tone="plain">
          You have begun {textAt(work.spec, ["name"]) || "a cluster"}.{" "}
          <a href={page(["new", "basics"])}>Go on with it</a>, or begin again below.
        </Notice>
      )}
      <div class="row destination">
        <div class="field">
          <span>Runs on</span>
          <Segments
            label="Runs on"
            options={PLACES}
            value={destination.provider}
            onChange={(provider) => setQuery({ provider })}
          />
        </div>
        {inCloud && place("project", "Project", "my-project")}
        {inCloud && place("location", "Region", "us-central1")}
      </div>
      <p class="muted">
        {inCloud
          ? "Google bills what the cluster uses. You see the plan before anything is made."
          : "Each node is a sandbox on the director’s machine, with real Slurm and a simulated shape. It costs nothing."}
      </p>
      <div class="choices">
        <Way
          icon="plus"
          title="From scratch"
          about="Begin with one node set."
          href={page(["new", "basics"], { ...destination, scratch: true })}
        />
        <Way
          icon="file"
          title="From a file"
          about="A cluster file, a blueprint or a Cluster Director request."
          href={page(["new", "file"])}
        />
        <Way
          icon="servers"
          title="On machines you own"
          about="Name hosts that the director reaches by SSH."
          href={page(["new", "basics"], { provider: "hosts", scratch: true })}
        />
      </div>
      <h2>From a template</h2>
      <Loaded live={templates}>
        {({ templates: all = [] }) =>
          inCloud && !destination.project ? (
            <p class="muted">Name the project first: a template’s network and storage are named in it.</p>
          ) : (
            <div class="choices">
              {all.map((template) => (
                <TemplateChoice
                  key={template.name}
                  template={template}
                  href={page(["new", "basics"], { ...destination, template: template.name })}
                />
              ))}
            </div>
          )
        }
      </Loaded>
    </div>
  );
}
