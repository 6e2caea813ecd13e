import { useMayEdit } from "../api/session";
import type { Cluster, Node } from "../api/types";
import { clusterPage } from "../lib/address";
import { joined, moment, words } from "../lib/format";
import { usePlace } from "../lib/router";
import { openShell } from "../terminal/shells";
import { Segments, useChoice } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Badge, Facts, Load } from "../ui/marks";
import { Panel } from "../ui/panel";
import { Empty } from "../ui/states";
import { computes, hasMachine, healthLook, nodeLook } from "./looks";
import { NodeActions } from "./node-actions";
import { NodeHistory } from "./node-history";
import { NodeLogs } from "./node-logs";
import { Why } from "./why";

const VIEWS = [
  { value: "details", label: "Details" },
  { value: "history", label: "History" },
  { value: "logs", label: "Logs" },
] as const;

function Details({ cluster, node }: { cluster: Cluster; node: Node }) {
  const { place, checks = [] } = node;
  const failed = checks.filter(({ outcome }) => outcome === "FAILED").map(({ name }) => name);
  return (
    <>
      <Why cluster={cluster} subject={node.name} />
      <Facts
        facts={{
          Role: joined(...[node.role, ...(node.otherRoles ?? [])].map(words)),
          "Node set": node.nodeSet && joined(node.nodeSet, node.dynamic ? "dynamic" : "static"),
          Health: healthLook(node)?.label,
          "Failed checks": failed.join(", "),
          Slurm: node.slurmStates?.join(" + "),
          Reason: node.slurmReason,
          Machine: node.hardware ?? node.machineType,
          Capacity: node.capacity,
          CPUs: node.cpus && <Load used={node.allocatedCpus} of={node.cpus} />,
          GPUs: node.gpus && <Load used={node.allocatedGpus} of={node.gpus} />,
          "GPU use": node.gpuUse !== undefined && `${node.gpuUse}%`,
          Address: node.address,
          Block: joined(place?.block, place?.subBlock),
          Host: place?.host,
          Maintenance: moment(node.maintenanceTime),
          Created: moment(node.createTime),
        }}
      />
    </>
  );
}

export function NodePanel(props: { cluster: Cluster; tab: string; name: string; nodes: Node[] }) {
  const { cluster, tab, name, nodes } = props;
  const node = nodes.find((each) => each.name === name);
  const [view, viewChoice] = useChoice("view", VIEWS);
  const mayEdit = useMayEdit();
  const back = clusterPage(cluster, [tab], { ...usePlace().query, view: undefined, unit: undefined });
  return (
    <Panel title={name} back={back}>
      {node ? (
        <>
          <div class="row">
            <span class="spreads">
              <Badge {...nodeLook(node)} />
            </span>
            {mayEdit && hasMachine(node) && (
              <button type="button" class="button" onClick={() => openShell(cluster, name)}>
                <Icon name="terminal" /> SSH
              </button>
            )}
            {mayEdit && computes(node) && <NodeActions cluster={cluster} nodes={[node]} />}
          </div>
          <Segments label="About the node" {...viewChoice} />
          {view.value === "details" && <Details cluster={cluster} node={node} />}
          {view.value === "history" && <NodeHistory cluster={cluster} name={name} />}
          {view.value === "logs" && <NodeLogs cluster={cluster} name={name} />}
        </>
      ) : (
        <Empty title="The cluster has no such node" />
      )}
    </Panel>
  );
}
