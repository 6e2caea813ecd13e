const STROKES = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3m0 2v.01",
  check: "m3 8.5 3.2 3.2L13 4.5",
  close: "m4 4 8 8m0-8-8 8",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  down: "m4 6 4 4 4-4",
  edit: "m10.5 2.5 3 3-8 8h-3v-3zM9 4l3 3",
  expand: "M9.5 2.5h4v4m-7 7h-4v-4m11-7L9.5 6.5m-7 7 4-4",
  file: "M3.5 1.5h6l3 3v10h-9zM6 8h4m-4 3h4",
  info: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.5V11m0-6v.01",
  moon: "M13.5 9.5a5.75 5.75 0 0 1-7-7 5.75 5.75 0 1 0 7 7",
  plus: "M8 3v10M3 8h10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.3 7.8 3.2 3.2",
  servers: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.01m0 6.5h.01",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5M8 1v1.5m0 11V15M1 8h1.5m11 0H15M3 3l1 1m8 8 1 1M3 13l1-1m8-8 1-1",
  terminal: "m3 4.5 3.5 3.5L3 11.5m5.5.5H13",
  trash: "M2.5 4h11M6 4V2h4v2M4 4l.5 10h7L12 4M6.75 7v4m2.5-4v4",
  up: "m4 10 4-4 4 4",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button type="button" class="button quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
