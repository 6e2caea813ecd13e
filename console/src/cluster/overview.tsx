import type { ComponentChildren } from "preact";
import { useLive } from "../api/live";
import type { Cluster, Sample } from "../api/types";
import { clusterPage, clusterRoute } from "../lib/address";
import { count, joined, moment, percent } from "../lib/format";
import { Card, Table } from "../ui/card";
import { Chart, type Series } from "../ui/chart";
import { Segments, useChoice } from "../ui/controls";
import { Chips, Facts, Meter } from "../ui/marks";
import { Loaded } from "../ui/states";
import { PURCHASES, shapeInWords } from "./looks";

const RANGES = [
  { value: "1h", label: "1 hour", seconds: 3600 },
  { value: "6h", label: "6 hours", seconds: 6 * 3600 },
  { value: "1d", label: "Day", seconds: 86400 },
  { value: "7d", label: "Week", seconds: 7 * 86400 },
  { value: "30d", label: "Month", seconds: 30 * 86400 },
] as const;

const NODES: Series[] = [
  { label: "Busy", tone: "busy", value: (sample) => sample.busyNodes },
  { label: "Idle", tone: "good", value: (sample) => sample.idleNodes },
  { label: "Starting", tone: "moving", value: (sample) => sample.startingNodes },
  { label: "Drained", tone: "warn", value: (sample) => sample.drainedNodes },
  { label: "Faulty", tone: "bad", value: (sample) => sample.faultyNodes },
];
const QUEUE: Series[] = [
  { label: "Running", tone: "busy", value: (sample) => sample.runningJobs },
  { label: "Waiting", tone: "warn", value: (sample) => sample.waitingJobs },
];
const share = (used = 0, of = 0) => (of ? used / of : 0);
const GPUS: Series[] = [
  { label: "Allocated", tone: "busy", value: (sample) => 100 * share(sample.allocatedGpus, sample.gpus) },
  { label: "Computing", tone: "good", value: (sample) => sample.gpuUse },
];
const CPUS: Series[] = [
  { label: "Allocated", tone: "busy", value: (sample) => 100 * share(sample.allocatedCpus, sample.cpus) },
];

function Figure(props: { label: string; value: string; href: string; children: ComponentChildren }) {
  return (
    <a class="card figure" href={props.href}>
      <span class="muted">{props.label}</span>
      <b>{props.value}</b>
      <span class="row muted">{props.children}</span>
    </a>
  );
}

function Figures({ cluster }: { cluster: Cluster }) {
  // A chart's last point is a mean, over hours in the longer ranges.
  const now = useLive<{ samples?: Sample[] }>(
    clusterRoute(cluster, ["samples"], { seconds: 30, points: 30 }),
    2,
  ).data?.samples?.at(-1);
  const { nodes = {} } = cluster;
  const load = (label: string, used?: number, of?: number) => (
    <Figure
      label={label}
      value={of ? percent(share(used, of)) : "–"}
      href={clusterPage(cluster, ["topology"], { colour: "use" })}
    >
      {of ? <Meter share={share(used, of)} /> : null}
      {of ? `${count(used)} of ${count(of)}` : "There are none in service"}
    </Figure>
  );
  return (
    <div class="figures">
      <Figure label="Nodes up" value={count(nodes.active)} href={clusterPage(cluster, ["nodes"])}>
        {count(nodes.staticNodes)} static, up to {count(nodes.dynamicNodes)} dynamic
      </Figure>
      <Figure label="Jobs running" value={now ? count(now.runningJobs) : "–"} href={clusterPage(cluster, ["jobs"])}>
        {now && `${count(now.waitingJobs)} waiting`}
      </Figure>
      {load("CPUs in use", nodes.allocatedCpus, nodes.cpus)}
      {load("GPUs in use", nodes.allocatedGpus, nodes.gpus)}
    </div>
  );
}

function NodeSets({ cluster }: { cluster: Cluster }) {
  const { nodeSets = [], partitions = [] } = cluster.resolved ?? {};
  if (!nodeSets.length) return <p class="muted">The cluster has no compute nodes.</p>;
  return (
    <Table label="Node sets" headings={["Node set", "Machine", "#Static", "#Dynamic", "Partitions"]}>
      {nodeSets.map(({ id, machineType, shape, provisioningModel = "", staticCount, dynamicCount }) => (
        <tr key={id}>
          <td>
            <a href={clusterPage(cluster, ["nodes"], { set: id })}>{id}</a>
          </td>
          <td class="roomy">
            {joined(machineType, PURCHASES[provisioningModel])}
            <p class="hint">{shapeInWords(shape)}</p>
          </td>
          <td class="number">{count(staticCount)}</td>
          <td class="number">{count(dynamicCount)}</td>
          <td>
            <Chips items={partitions.filter(({ nodeSetIds }) => nodeSetIds?.includes(id)).map((each) => each.id)} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function Overview({ cluster }: { cluster: Cluster }) {
  const [range, rangeChoice] = useChoice("range", RANGES);
  const live = useLive<{ stepSeconds?: number; samples?: Sample[] }>(
    clusterRoute(cluster, ["samples"], { seconds: range.seconds, points: 360 }),
    5,
  );
  const hasGpus = Boolean(cluster.nodes?.gpus) || cluster.resolved?.nodeSets?.some(({ shape }) => shape?.gpuCount);
  const labels = Object.entries(cluster.spec?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return (
    <>
      <Figures cluster={cluster} />
      <div class="toolbar">
        <Segments label="Time range" {...rangeChoice} />
      </div>
      <Loaded live={live}>
        {({ samples = [], stepSeconds = 5 }) => (
          <div class="charts">
            <Chart title="Nodes" series={NODES} {...{ samples, stepSeconds }} />
            <Chart title="Queue" series={QUEUE} {...{ samples, stepSeconds }} />
            <Chart
              title={hasGpus ? "GPU use" : "CPU use"}
              series={hasGpus ? GPUS : CPUS}
              shares
              {...{ samples, stepSeconds }}
            />
          </div>
        )}
      </Loaded>
      <div class="two-to-one">
        <Card title="Node sets">
          <NodeSets cluster={cluster} />
        </Card>
        <Card title="Details">
          <Facts
            facts={{
              Description: cluster.spec?.description,
              Provider: cluster.provider,
              Project: cluster.project,
              Location: cluster.location,
              Slurm: cluster.slurmRelease,
              Login: cluster.login,
              Created: moment(cluster.createTime),
              Changed: cluster.generation !== "1" && moment(cluster.updateTime),
              Labels: labels.length > 0 && <Chips items={labels.sort()} />,
            }}
          />
        </Card>
      </div>
    </>
  );
}
