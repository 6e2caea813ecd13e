import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useDrawnStretch, useInView, useWidth } from "../lib/hooks";
import { setQuery, usePlace } from "../lib/router";
import { sortedBy } from "../lib/rows";
import { Icon } from "./icon";

export interface Column<T> {
  id: string;
  title: ComponentChildren;
  /** The least that it needs, in pixels. */
  width: number;
  /** It takes a share of the spare width. */
  grows?: boolean;
  /** Where not all fit, the columns with the highest rank go first. */
  rank?: number;
  numeric?: boolean;
  sortKey?: (row: T) => string | number;
  cell: (row: T) => ComponentChildren;
}

interface Props<T> {
  label: string;
  rows: T[];
  columns: Column<T>[];
  rowKey: (row: T) => string;
  current?: string;
  empty: ComponentChildren;
}

// As in styles/tables.css.
const ROW_HEIGHT = 36;

function fitting<T>(columns: Column<T>[], width: number): Column<T>[] {
  const last = Math.max(...columns.map(({ rank = 0 }) => rank));
  if (last === 0 || columns.reduce((sum, column) => sum + column.width, 0) <= width) return columns;
  return fitting(
    columns.filter(({ rank }) => rank !== last),
    width,
  );
}

function moveBetweenRows(event: KeyboardEvent): void {
  const row = event.target instanceof Element ? event.target.closest("tbody tr") : null;
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const link = next?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest" });
}

function openRow({ target }: MouseEvent): void {
  if (!(target instanceof Element) || target.closest("a, button, label") || getSelection()?.toString()) return;
  target.closest("tr")?.querySelector("a")?.click();
}

function Heading<T>({ column, sort }: { column: Column<T>; sort?: string }) {
  const order = sort === column.id ? "ascending" : sort === `-${column.id}` ? "descending" : undefined;
  const next = order ? order === "ascending" && `-${column.id}` : column.id;
  return (
    <th
      aria-sort={order}
      class={column.numeric ? "number" : undefined}
      style={{ width: column.grows ? "auto" : `${column.width}px` }}
    >
      {column.sortKey ? (
        <button type="button" onClick={() => setQuery({ sort: next })}>
          {column.title}
          {order && <Icon name={order === "ascending" ? "up" : "down"} />}
        </button>
      ) : (
        column.title
      )}
    </th>
  );
}

function Row<T>({ row, index, columns, current }: { row: T; index: number; columns: Column<T>[]; current: boolean }) {
  // Scrolling draws the new rows alone.
  return useMemo(
    () => (
      <tr aria-rowindex={index + 2} aria-current={current || undefined}>
        {columns.map((column) => (
          <td key={column.id} class={column.numeric ? "number" : undefined}>
            {column.cell(row)}
          </td>
        ))}
      </tr>
    ),
    [row, index, columns, current],
  );
}

/** Draws only the rows that are near the view. Its order is the `sort` of the address. */
export function LongTable<T>({ label, rows, columns, rowKey, current, empty }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [from, to] = useDrawnStretch(scroller);
  const width = useWidth(scroller);
  const shown = useMemo(() => fitting(columns, width), [columns, width]);
  const { sort } = usePlace().query;
  const sortKey = columns.find(({ id }) => id === sort?.replace("-", ""))?.sortKey;
  const sorted = useMemo(
    () => (sortKey ? sortedBy(rows, sortKey, sort?.startsWith("-")) : rows),
    [rows, sortKey, sort],
  );
  const end = Math.min(sorted.length, Math.ceil(to / ROW_HEIGHT));
  const first = Math.min(end, Math.floor(from / ROW_HEIGHT));
  useInView(scroller, current, () => {
    const index = sorted.findIndex((row) => rowKey(row) === current);
    return index < 0 ? undefined : { top: (index + 1) * ROW_HEIGHT, height: ROW_HEIGHT };
  });

  return (
    <div class="long-table" ref={scroller} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label} aria-rowcount={sorted.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {shown.map((column) => (
              <Heading key={column.id} column={column} sort={sort} />
            ))}
          </tr>
        </thead>
        <tbody onKeyDown={moveBetweenRows} onClick={openRow}>
          <tr aria-hidden="true" style={{ height: `${first * ROW_HEIGHT}px` }} />
          {sorted.slice(first, end).map((row, at) => (
            <Row key={rowKey(row)} row={row} index={first + at} columns={shown} current={rowKey(row) === current} />
          ))}
          <tr aria-hidden="true" style={{ height: `${(sorted.length - end) * ROW_HEIGHT}px` }} />
        </tbody>
      </table>
      {!rows.length && empty}
    </div>
  );
}
