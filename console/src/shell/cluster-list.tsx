import { useLive } from "../api/live";
import { useMayEdit } from "../api/session";
import type { Cluster } from "../api/types";
import { clusterLook } from "../cluster/looks";
import { clusterPage, page } from "../lib/address";
import { count, moment } from "../lib/format";
import { usePlace, useTitle } from "../lib/router";
import { matching } from "../lib/rows";
import { Filter } from "../ui/controls";
import { Icon } from "../ui/icon";
import { type Column, LongTable } from "../ui/long-table";
import { Badge, Load, None } from "../ui/marks";
import { Empty, Loaded } from "../ui/states";

const size = ({ nodes }: Cluster) => (nodes?.staticNodes ?? 0) + (nodes?.dynamicNodes ?? 0);

const COLUMNS: Column<Cluster>[] = [
  {
    id: "name",
    title: "Name",
    width: 120,
    grows: true,
    sortKey: ({ name }) => name,
    cell: (cluster) => <a href={clusterPage(cluster)}>{cluster.name}</a>,
  },
  {
    id: "state",
    title: "State",
    width: 110,
    sortKey: ({ state }) => state,
    cell: (c) => <Badge {...clusterLook(c)} />,
  },
  {
    id: "nodes",
    title: "Nodes up",
    width: 110,
    sortKey: size,
    cell: (cluster) => `${count(cluster.nodes?.active)} of ${count(size(cluster))}`,
  },
  {
    id: "health",
    title: "Faults",
    width: 130,
    rank: 2,
    sortKey: ({ nodes }) => nodes?.unhealthy ?? 0,
    cell: ({ nodes }) =>
      nodes?.unhealthy ? <Badge tone="bad" label={`${count(nodes.unhealthy)} unhealthy`} /> : <None />,
  },
  {
    id: "cpus",
    title: "CPUs in use",
    width: 190,
    rank: 1,
    sortKey: ({ nodes }) => nodes?.allocatedCpus ?? 0,
    cell: ({ nodes }) => <Load used={nodes?.allocatedCpus} of={nodes?.cpus} />,
  },
  {
    id: "gpus",
    title: "GPUs in use",
    width: 170,
    rank: 3,
    sortKey: ({ nodes }) => nodes?.allocatedGpus ?? 0,
    cell: ({ nodes }) => <Load used={nodes?.allocatedGpus} of={nodes?.gpus} />,
  },
  { id: "provider", title: "Provider", width: 90, rank: 4, sortKey: (c) => c.provider, cell: (c) => c.provider },
  {
    id: "project",
    title: "Project and location",
    width: 120,
    grows: true,
    rank: 5,
    sortKey: ({ project = "" }) => project,
    cell: ({ project, location }) => [project, location].filter(Boolean).join(" / "),
  },
  {
    id: "created",
    title: "Created",
    width: 120,
    rank: 6,
    sortKey: ({ createTime = "" }) => createTime,
    cell: ({ createTime }) => moment(createTime),
  },
];

function FirstCluster() {
  if (!useMayEdit()) {
    return (
      <Empty icon="servers" title="No clusters yet">
        <p>Clusters appear here as soon as an editor creates them.</p>
      </Empty>
    );
  }
  return (
    <Empty icon="servers" title="No clusters yet">
      <p>
        The starter is a real Slurm cluster in sandboxes on the director’s machine. It is ready in seconds, and costs
        nothing.
      </p>
      <div class="row">
        <a class="button primary" href={page(["new", "review"], { template: "starter" })}>
          Use the starter cluster
        </a>
        <a class="button" href={page(["new"])}>
          Other ways to begin
        </a>
      </div>
    </Empty>
  );
}

export function ClusterList() {
  useTitle("Clusters");
  const live = useLive<{ clusters?: Cluster[] }>("clusters", 2);
  const { q } = usePlace().query;
  const mayEdit = useMayEdit();
  const any = Boolean(live.data?.clusters);
  return (
    <div class="page fills">
      <div class="heading">
        <h1>Clusters</h1>
        {any && <Filter label="Filter clusters" />}
        {any && mayEdit && (
          <a class="button primary" href={page(["new"])}>
            <Icon name="plus" /> Create cluster
          </a>
        )}
      </div>
      <Loaded live={live}>
        {({ clusters }) =>
          clusters ? (
            <LongTable
              label="Clusters"
              rows={matching(clusters, q, (c) => [c.name, c.state, c.provider, c.project, c.location])}
              columns={COLUMNS}
              rowKey={({ uid }) => uid}
              empty={<Empty title="No cluster matches" />}
            />
          ) : (
            <div class="card">
              <FirstCluster />
            </div>
          )
        }
      </Loaded>
    </div>
  );
}
