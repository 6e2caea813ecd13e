import { expect, test } from "vitest";
import { axisTop, unbrokenRuns } from "./chart-scale";

test("an axis holds its peak, wastes at most half, and has a whole middle", () => {
  for (let peak = 1; peak < 20_000; peak *= 1.07) {
    const top = axisTop(peak);
    expect([top >= peak, top <= 2 * peak, top % 2], `${peak}`).toEqual([true, true, 0]);
  }
});

test("no line crosses a time without samples", () => {
  expect(unbrokenRuns([0, 5, 10, 100, 105], 5)).toEqual([
    [0, 1, 2],
    [3, 4],
  ]);
});
