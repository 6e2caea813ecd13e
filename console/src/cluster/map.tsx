import { useMemo, useRef } from "preact/hooks";
import type { Cluster, Node } from "../api/types";
import { clusterPage } from "../lib/address";
import { joined, moment, plural } from "../lib/format";
import { useDrawnStretch, useWidth } from "../lib/hooks";
import { usePlace } from "../lib/router";
import type { Colouring } from "./map-colours";
import { type Band, layOut, type MapLayout } from "./map-layout";

interface Props {
  cluster: Cluster;
  nodes: Node[];
  colouring: Colouring;
  current?: string;
}

/** The map is one stop of the Tab key. The arrow keys move within it. */
function moveBetweenCells(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  if (!event.key.startsWith("Arrow")) return;
  event.preventDefault();
  const cells = [...event.currentTarget.querySelectorAll("a")];
  const at = cells.findIndex((cell) => cell === document.activeElement);
  const from = (cells[at] ?? event.currentTarget).getBoundingClientRect();
  const nearest = (sign: number) =>
    cells
      .map((cell) => ({ cell, box: cell.getBoundingClientRect() }))
      .filter(({ box }) => sign * (box.top - from.top) > 1)
      .map(({ cell, box }) => ({ cell, distance: 1e4 * Math.abs(box.top - from.top) + Math.abs(box.left - from.left) }))
      .sort((a, b) => a.distance - b.distance)[0]?.cell;
  const next =
    at < 0 || event.key === "ArrowDown"
      ? nearest(1)
      : event.key === "ArrowUp"
        ? nearest(-1)
        : cells[at + (event.key === "ArrowLeft" ? -1 : 1)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function MapBand({
  band,
  layout,
  cluster,
  colouring,
  current,
}: Omit<Props, "nodes"> & { band: Band; layout: MapLayout }) {
  const { query } = usePlace();
  const { name, project, location } = cluster;
  // Scrolling draws the new bands alone.
  return useMemo(() => {
    const box = { top: `${band.top}px`, height: `${band.height}px` };
    if ("block" in band) {
      return (
        <h2 style={box}>
          {band.block ? `Block ${band.block}` : "Not placed"} <span class="muted">{plural(band.size, "node")}</span>
        </h2>
      );
    }
    const cell = (node: Node) => {
      const shade = colouring.shade(node);
      const label = joined(node.name, shade.label, node.place?.host, moment(node.maintenanceTime));
      return (
        <a
          key={node.name}
          class={`cell ${shade.class}`}
          href={clusterPage({ name, project, location }, ["topology", node.name], query)}
          title={label}
          aria-label={layout.named ? undefined : label}
          aria-current={node.name === current || undefined}
          tabIndex={-1}
        >
          {layout.named && (
            <>
              <b>{node.name.replace(`${name}-`, "")}</b> <span>{shade.label}</span>
            </>
          )}
        </a>
      );
    };
    return (
      <div class="band" style={box}>
        {band.racks.map((rack, at) => (
          <div key={at} class="rack" style={{ width: `${layout.rackWidth}px` }}>
            <p>{rack.title}</p>
            <div>{rack.nodes.map(cell)}</div>
          </div>
        ))}
      </div>
    );
  }, [band, layout, colouring, current, name, project, location, query]);
}

export function NodeMap({ nodes, ...rest }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const width = useWidth(sheet);
  const [from, to] = useDrawnStretch(scroller);
  const layout = useMemo(() => layOut(nodes, width), [nodes, width]);
  return (
    <div
      class={`map ${layout.named ? "named" : ""}`}
      ref={scroller}
      tabIndex={0}
      role="group"
      aria-label="Topology map. The arrow keys move between nodes."
      onKeyDown={moveBetweenCells}
    >
      <div ref={sheet} style={{ height: `${layout.height}px` }}>
        {layout.bands
          .filter(({ top, height }) => width && top + height > from && top < to)
          .map((band) => (
            <MapBand key={band.top} band={band} layout={layout} {...rest} />
          ))}
      </div>
    </div>
  );
}
