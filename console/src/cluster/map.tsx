import { useMemo, useRef, useState } from "preact/hooks";
import type { Cluster, Node } from "../api/types";
import { plural } from "../lib/format";
import { useDrawnStretch, useInView, useWidth } from "../lib/hooks";
import type { Colouring } from "./map-colours";
import { type Band, layOut } from "./map-layout";
import { type Drawing, MapRack } from "./map-rack";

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

function MapBand({ band, drawing }: { band: Band; drawing: Drawing }) {
  // Scrolling draws the new bands alone.
  return useMemo(() => {
    const box = { top: `${band.top}px`, height: `${band.height}px` };
    return "block" in band ? (
      <h2 style={box}>
        {band.block ? `Block ${band.block}` : "Not placed"} <span class="muted">{plural(band.size, "node")}</span>
      </h2>
    ) : (
      <div class="band" style={box}>
        {band.racks.map((rack, at) => (
          <MapRack key={at} rack={rack} {...drawing} />
        ))}
      </div>
    );
  }, [band, drawing]);
}

export function NodeMap({ nodes, cluster: { name, project, location }, colouring, current }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const width = useWidth(sheet);
  const [from, to] = useDrawnStretch(scroller);
  const [linked, setLinked] = useState(false);
  const layout = useMemo(() => layOut(nodes, width), [nodes, width]);
  const drawing = useMemo(
    () => ({ cluster: { name, project, location }, layout, colouring, current, linked }),
    [name, project, location, layout, colouring, current, linked],
  );
  const hasCurrent = (band: Band) =>
    "racks" in band && band.racks.some((rack) => rack.nodes.some((node) => node.name === current));
  useInView(scroller, current, () => layout.bands.find(hasCurrent), width);
  return (
    <div
      class={`map ${layout.named ? "named" : ""}`}
      ref={scroller}
      tabIndex={0}
      role="group"
      aria-label="Topology map. The arrow keys move between nodes."
      onFocus={(event) => setLinked(event.currentTarget.matches(":focus-visible"))}
      onKeyDown={(event) => {
        setLinked(true);
        moveBetweenCells(event);
      }}
      onWheel={() => setLinked(false)}
    >
      <div ref={sheet} style={{ height: `${layout.height}px` }}>
        {layout.bands
          .filter(({ top, height }) => width && top + height > from && top < to)
          .map((band) => (
            <MapBand key={band.top} band={band} drawing={drawing} />
          ))}
      </div>
    </div>
  );
}
