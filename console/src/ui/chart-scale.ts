/** The least round number that holds the peak and has a whole half. */
export function axisTop(peak: number): number {
  if (peak <= 2) return 2;
  const unit = 10 ** Math.floor(Math.log10(peak));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => Math.round(step * unit));
  return tops.find((top) => top >= peak && top % 2 === 0) ?? peak;
}

/** Splits a series of times where samples are missing, so that no line is drawn over a time that nobody measured. */
export function unbrokenRuns(times: number[], step: number): number[][] {
  const runs: number[][] = [];
  let previous = -Infinity;
  times.forEach((time, index) => {
    if (time - previous > 3 * step) runs.push([]);
    runs.at(-1)?.push(index);
    previous = time;
  });
  return runs;
}
