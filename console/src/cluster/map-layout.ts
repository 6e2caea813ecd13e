// Cuts the map into bands of known height, so that only those near the view need be drawn.
import type { Node } from "../api/types";
import { chunks, groupedBy, sortedBy } from "../lib/rows";

export interface Rack {
  title: string;
  nodes: Node[];
}

export type Band = { top: number; height: number } & ({ block: string; size: number } | { racks: Rack[] });

export interface MapLayout {
  bands: Band[];
  height: number;
  /** Few nodes get tiles with their names. */
  named: boolean;
  columns: number;
  rackWidth: number;
}

// In pixels, as in styles/map.css. A cell's pitch includes its gap.
export const SMALL_CELL = { width: 24, height: 24 };
const NAMED_CELL = { width: 116, height: 52 };
const RACK = { sides: 18, topAndBottom: 40, gap: 10 };
const BLOCK_HEIGHT = 40;

const MOST_NAMED = 96;
const MOST_COLUMNS = 18;
const MOST_LINES = 4;

function byName(nodes: Node[], key: (node: Node) => string): [string, Node[]][] {
  // Nodes without a place come last.
  const groups = sortedBy([...groupedBy(nodes, key)], ([name]) => name);
  return [...groups.filter(([name]) => name), ...groups.filter(([name]) => !name)];
}

export function layOut(nodes: Node[], width: number): MapLayout {
  const named = nodes.length <= MOST_NAMED;
  const cell = named ? NAMED_CELL : SMALL_CELL;
  const blocks = byName(nodes, ({ place }) => place?.block ?? "").map(([block, members]) => ({
    block,
    size: members.length,
    groups: byName(members, ({ place, nodeSet = "" }) => (block ? (place?.subBlock ?? "") : nodeSet)),
  }));
  const largest = (among: typeof blocks) =>
    among.flatMap(({ groups }) => groups).reduce((most, [, members]) => Math.max(most, members.length), 0);
  const wanted = largest(blocks.filter(({ block }) => block)) || largest(blocks);
  const fit = Math.floor((width - RACK.sides) / cell.width);
  const columns = Math.max(1, Math.min(Math.max(wanted, named ? 2 : 6), fit, named ? 4 : MOST_COLUMNS));
  const rackWidth = columns * cell.width + RACK.sides;
  const racksPerBand = Math.max(1, Math.floor((width + RACK.gap) / (rackWidth + RACK.gap)));

  const bands: Band[] = [];
  let top = 0;
  for (const { block, size, groups } of blocks) {
    bands.push({ top, height: BLOCK_HEIGHT, block, size });
    top += BLOCK_HEIGHT;
    const all = groups.flatMap(([title, members]) =>
      chunks(members, columns * MOST_LINES).map((part, at) => ({
        title: at ? `from ${part[0]?.name ?? ""}` : title,
        nodes: part,
      })),
    );
    for (const racks of chunks(all, racksPerBand)) {
      const lines = Math.max(...racks.map((rack) => Math.ceil(rack.nodes.length / columns)));
      const height = lines * cell.height + RACK.topAndBottom + RACK.gap;
      bands.push({ top, height, racks });
      top += height;
    }
  }
  return { bands, height: top, named, columns, rackWidth };
}
