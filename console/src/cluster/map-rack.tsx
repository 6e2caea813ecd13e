import { useState } from "preact/hooks";
import type { Node } from "../api/types";
import { clusterPage, type ClusterRef } from "../lib/address";
import { joined, moment } from "../lib/format";
import { usePlace } from "../lib/router";
import { groupedBy } from "../lib/rows";
import type { Colouring } from "./map-colours";
import { type MapLayout, type Rack, SMALL_CELL } from "./map-layout";

export interface Drawing {
  cluster: ClusterRef;
  layout: MapLayout;
  colouring: Colouring;
  current?: string;
  /** Every node is to be a link, as for the keyboard. */
  linked: boolean;
}

function Links({ nodes, cluster, layout, colouring, current }: Drawing & { nodes: Node[] }) {
  const { query } = usePlace();
  const link = (node: Node) => {
    const shade = colouring.shade(node);
    const label = joined(node.name, shade.label, node.place?.host, moment(node.maintenanceTime));
    return (
      <a
        key={node.name}
        class={`cell ${shade.class}`}
        href={clusterPage(cluster, ["topology", node.name], query)}
        title={label}
        aria-label={layout.named ? undefined : label}
        aria-current={node.name === current || undefined}
        tabIndex={-1}
      >
        {layout.named && (
          <>
            <b>{node.name.replace(`${cluster.name}-`, "")}</b> <span>{shade.label}</span>
          </>
        )}
      </a>
    );
  };
  return <div>{nodes.map(link)}</div>;
}

// From a cell's corner, as styles/map.css shapes the links.
const SQUARE = "h20v20h-20z";
const OUTLINE = `${SQUARE}m1 1v18h18v-18z`;
const CIRCLE = "m0 10a10 10 0 0 0 20 0a10 10 0 0 0-20 0";

/** Looks as the links do, with one element a colour. */
function Picture({ nodes, layout: { columns }, colouring }: Drawing & { nodes: Node[] }) {
  const { width, height } = SMALL_CELL;
  const corner = (at: number) => `M${(at % columns) * width} ${Math.floor(at / columns) * height}`;
  const shades = groupedBy([...nodes.entries()], ([, node]) => colouring.shade(node).class);
  return (
    <svg width={columns * width} height={Math.ceil(nodes.length / columns) * height} aria-hidden="true">
      {[...shades].map(([shade, cells]) => {
        const shape = shade === "off" ? OUTLINE : shade === "bad" ? CIRCLE : SQUARE;
        return <path key={shade} class={shade} d={cells.map(([at]) => corner(at) + shape).join("")} />;
      })}
    </svg>
  );
}

/** Thousands of links would not scroll smoothly, so a rack is a picture until it is pointed at. */
export function MapRack({ rack: { title, nodes }, ...drawing }: Drawing & { rack: Rack }) {
  const [pointed, setPointed] = useState(false);
  const { layout, linked, current } = drawing;
  const Cells = layout.named || linked || pointed || nodes.some(({ name }) => name === current) ? Links : Picture;
  return (
    <div class="rack" style={{ width: `${layout.rackWidth}px` }} onPointerEnter={() => setPointed(true)}>
      <p>{title}</p>
      <Cells nodes={nodes} {...drawing} />
    </div>
  );
}
