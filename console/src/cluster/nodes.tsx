import { useMemo, useState } from "preact/hooks";
import { useLive } from "../api/live";
import { useMayEdit } from "../api/session";
import type { Cluster, Node, NodeList } from "../api/types";
import { clusterPage, clusterRoute } from "../lib/address";
import { count, moment, words } from "../lib/format";
import { setQuery, usePlace } from "../lib/router";
import { matching } from "../lib/rows";
import { Filter, Segments, useChoice } from "../ui/controls";
import { Icon } from "../ui/icon";
import { type Column, LongTable } from "../ui/long-table";
import { Badge, Load, None } from "../ui/marks";
import { Empty, Failure, Loaded, Notice } from "../ui/states";
import { computes, hasMachine, healthLook, needsAttention, nodeDetail, nodeLook } from "./looks";
import { NodeActions } from "./node-actions";
import { NodePanel } from "./node-panel";

const VIEWS = [
  { value: "all", label: "All", has: () => true },
  { value: "up", label: "With a machine", has: hasMachine },
  { value: "attention", label: "Need attention", has: needsAttention },
] as const;

const group = (node: Node) => node.nodeSet ?? words(node.role);
const machine = (node: Node) => node.machineType ?? node.hardware ?? "";
const byName = (node: Node) => node.name;

const COLUMNS: Column<Node>[] = [
  {
    id: "state",
    title: "State",
    width: 125,
    sortKey: (n) => nodeLook(n).label,
    cell: (n) => <Badge {...nodeLook(n)} />,
  },
  {
    id: "health",
    title: "Health",
    width: 100,
    rank: 3,
    sortKey: ({ health = "" }) => health,
    cell(node) {
      const look = healthLook(node);
      return look ? <span class={look.tone === "good" ? "muted" : `tinted ${look.tone}`}>{look.label}</span> : <None />;
    },
  },
  { id: "set", title: "Node set", width: 110, rank: 5, sortKey: group, cell: group },
  { id: "machine", title: "Machine", width: 150, rank: 6, sortKey: machine, cell: machine },
  {
    id: "cpus",
    title: "CPUs",
    width: 145,
    rank: 2,
    sortKey: (node) => node.allocatedCpus ?? 0,
    cell: (node) => <Load used={node.allocatedCpus} of={hasMachine(node) ? node.cpus : 0} />,
  },
  {
    id: "gpus",
    title: "GPUs",
    width: 120,
    rank: 4,
    sortKey: (node) => node.allocatedGpus ?? 0,
    cell: (node) => <Load used={node.allocatedGpus} of={hasMachine(node) ? node.gpus : 0} />,
  },
  {
    id: "reason",
    title: "Reason",
    width: 200,
    grows: true,
    rank: 1,
    cell: (node) => <span title={nodeDetail(node)}>{nodeDetail(node)}</span>,
  },
];

function tickColumn(rows: Node[], ticked: Set<string>, setTicked: (names: Set<string>) => void): Column<Node> {
  const box = (label: string, names: string[]) => (
    <label class="tick">
      <input
        type="checkbox"
        aria-label={label}
        checked={names.length > 0 && names.every((name) => ticked.has(name))}
        onChange={({ currentTarget: { checked } }) => {
          const next = new Set(ticked);
          for (const name of names) next[checked ? "add" : "delete"](name);
          setTicked(next);
        }}
      />
    </label>
  );
  return {
    id: "tick",
    title: box("Select all listed nodes", rows.filter(computes).map(byName)),
    width: 40,
    cell: (node) => computes(node) && box(`Select ${node.name}`, [node.name]),
  };
}

function NodeTable({ cluster, nodes, item }: { cluster: Cluster; nodes: Node[]; item?: string }) {
  const { query } = usePlace();
  const mayEdit = useMayEdit();
  const [view, viewChoice] = useChoice("show", VIEWS);
  const [ticked, setTicked] = useState(new Set<string>());
  const found = useMemo(
    () =>
      matching(query.set ? nodes.filter(({ nodeSet }) => nodeSet === query.set) : nodes, query.q, (node) => [
        node.name,
        nodeLook(node).label,
        node.health,
        machine(node),
        node.place?.host,
        nodeDetail(node),
      ]),
    [nodes, query.set, query.q],
  );
  const rows = useMemo(() => found.filter(view.has), [found, view]);
  // What a filter hides is not acted on.
  const chosen = rows.filter(({ name }) => ticked.has(name));
  const name: Column<Node> = {
    id: "name",
    title: "Name",
    width: 170,
    grows: true,
    sortKey: byName,
    cell: (node) => <a href={clusterPage(cluster, ["nodes", node.name], query)}>{node.name}</a>,
  };
  return (
    <>
      <div class="toolbar">
        <Segments
          label="Nodes to show"
          {...viewChoice}
          options={VIEWS.map((each) => ({ ...each, count: found.filter(each.has).length }))}
        />
        {query.set && (
          <button type="button" class="button" title="Show all node sets" onClick={() => setQuery({ set: undefined })}>
            Node set {query.set} <Icon name="close" />
          </button>
        )}
        {chosen.length > 0 && (
          <div class="row" role="group" aria-label="Selected nodes">
            <span class="muted">{count(chosen.length)} selected</span>
            <NodeActions cluster={cluster} nodes={chosen} onDone={() => setTicked(new Set())} />
          </div>
        )}
        <Filter label="Filter nodes" />
      </div>
      <LongTable
        label="Nodes"
        rows={rows}
        columns={[...(mayEdit ? [tickColumn(rows, ticked, setTicked)] : []), name, ...COLUMNS]}
        rowKey={byName}
        current={item}
        empty={<Empty title={view.value === "attention" && !query.q ? "No node needs attention" : "No node matches"} />}
      />
    </>
  );
}

export function Nodes({ cluster, item }: { cluster: Cluster; item?: string }) {
  return (
    <Loaded live={useLive<NodeList>(clusterRoute(cluster, ["nodes"]), 1)}>
      {({ nodes = [], problem, updateWaitsUntil }) => (
        <div class="split">
          <div class="list">
            {problem && <Failure tone="warn" error={{ message: problem }} />}
            {updateWaitsUntil && (
              <Notice tone="plain">An update waits for the maintenance window at {moment(updateWaitsUntil)}.</Notice>
            )}
            <NodeTable cluster={cluster} nodes={nodes} item={item} />
          </div>
          {item && <NodePanel key={item} cluster={cluster} tab="nodes" name={item} nodes={nodes} />}
        </div>
      )}
    </Loaded>
  );
}
