import { useMemo } from "preact/hooks";
import { useLive } from "../api/live";
import type { Cluster, Node, NodeList } from "../api/types";
import { clusterRoute } from "../lib/address";
import { count } from "../lib/format";
import { groupedBy } from "../lib/rows";
import { Segments, useChoice } from "../ui/controls";
import { Empty, Loaded } from "../ui/states";
import { computes } from "./looks";
import { NodeMap } from "./map";
import { type Colouring, COLOURINGS } from "./map-colours";
import { NodePanel } from "./node-panel";

function Legend({ nodes, colouring }: { nodes: Node[]; colouring: Colouring }) {
  const groups = groupedBy(nodes, (node) => colouring.shade(node).label);
  return (
    <ul class="legend">
      {colouring.legend.map((shade) => (
        <li key={shade.label}>
          <span class={`cell ${shade.class}`} />
          {shade.label} <b>{count(groups.get(shade.label)?.length)}</b>
        </li>
      ))}
    </ul>
  );
}

export function Topology({ cluster, item }: { cluster: Cluster; item?: string }) {
  const live = useLive<NodeList>(clusterRoute(cluster, ["nodes"]), 1);
  const [colouring, colourChoice] = useChoice("colour", COLOURINGS);
  const nodes = useMemo(() => live.data?.nodes?.filter(computes) ?? [], [live.data]);
  return (
    <Loaded live={live}>
      {() =>
        nodes.length ? (
          <div class="split">
            <div class="list">
              <div class="toolbar">
                <Segments label="Colour by" {...colourChoice} />
                <Legend nodes={nodes} colouring={colouring} />
              </div>
              <NodeMap cluster={cluster} nodes={nodes} colouring={colouring} current={item} />
            </div>
            {item && <NodePanel key={item} cluster={cluster} tab="topology" name={item} nodes={nodes} />}
          </div>
        ) : (
          <Empty icon="servers" title="The cluster has no compute nodes" />
        )
      }
    </Loaded>
  );
}
