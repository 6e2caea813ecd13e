import { expect, test } from "vitest";
import type { Node } from "../api/types";
import { layOut } from "./map-layout";

const placed = (count: number): Node[] =>
  Array.from({ length: count }, (_, at) => ({
    name: `n${at}`,
    nodeSet: "cpu",
    place: at % 7 ? { block: `b${Math.floor(at / 300)}`, subBlock: `s${Math.floor(at / 18)}` } : undefined,
  }));

test.each([1, 96, 97, 5000].flatMap((count) => [300, 1400].map((width) => [count, width] as const)))(
  "each of %i nodes is drawn once in %i pixels, in bands that fit and follow each other",
  (count, width) => {
    const nodes = placed(count);
    const { bands, height, rackWidth } = layOut(nodes, width);
    const racks = bands.map((band) => ("racks" in band ? band.racks : []));
    const drawn = racks.flat().flatMap((rack) => rack.nodes.map(({ name }) => name));
    expect(drawn.sort()).toEqual(nodes.map(({ name }) => name).sort());
    expect(Math.max(...racks.map(({ length }) => length)) * rackWidth).toBeLessThanOrEqual(width);
    expect(bands.map((band) => band.top + band.height)).toEqual([...bands.slice(1).map(({ top }) => top), height]);
  },
);

test("blocks are in the order of their numbers, and nodes without a place come last", () => {
  const blocks = layOut(placed(3400), 1000).bands.flatMap((band) => ("block" in band ? [band.block] : []));
  expect(blocks.slice(-4)).toEqual(["b9", "b10", "b11", ""]);
});
