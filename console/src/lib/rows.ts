const natural = new Intl.Collator("en", { numeric: true });

/** Puts cpu-9 before cpu-10. */
export const compareNames = (a: string, b: string) => natural.compare(a, b);

export function sortedBy<T>(rows: T[], key: (row: T) => string | number, descending = false): T[] {
  const sign = descending ? -1 : 1;
  const compare = (a: string | number, b: string | number) =>
    typeof a === "number" && typeof b === "number" ? a - b : compareNames(String(a), String(b));
  return rows
    .map((row) => ({ row, key: key(row) }))
    .sort((a, b) => sign * compare(a.key, b.key))
    .map(({ row }) => row);
}

/** The rows that have every word of the filter in some field, in any letter case. */
export function matching<T>(rows: T[], filter: string | undefined, fields: (row: T) => (string | undefined)[]): T[] {
  const wanted = filter?.toLowerCase().match(/\S+/g);
  if (!wanted) return rows;
  return rows.filter((row) => {
    const text = fields(row).join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
}

export function groupedBy<T>(rows: T[], key: (row: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const row of rows) {
    const name = key(row);
    const group = groups.get(name);
    if (group) group.push(row);
    else groups.set(name, [row]);
  }
  return groups;
}

export function chunks<T>(rows: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, at) => rows.slice(at * size, (at + 1) * size));
}
