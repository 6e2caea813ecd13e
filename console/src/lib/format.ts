const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const day = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

export const count = (value = 0) => whole.format(value);
export const decimal = (value = 0) => tenths.format(value);
/** Prices are in any one currency, so there is no symbol. */
export const money = (value = 0) => cents.format(value);
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** IN_PROGRESS becomes "In progress". */
export const words = (constant = "") =>
  constant.charAt(0).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");

/** In its two largest units. */
export function duration(seconds: number): string {
  const total = Math.max(0, Math.floor(seconds));
  const pair = (large: number, unit: string, small: number, smallUnit: string) =>
    `${Math.floor(large)}${unit}` + (small >= 1 ? ` ${Math.floor(small)}${smallUnit}` : "");
  if (total < 60) return `${total}s`;
  if (total < 3600) return pair(total / 60, "m", total % 60, "s");
  if (total < 86400) return pair(total / 3600, "h", (total % 3600) / 60, "m");
  return pair(total / 86400, "d", (total % 86400) / 3600, "h");
}

export const timeOfDay = (time: number) => clock.format(time);
export const dayOf = (time: number) => day.format(time);

/** In the browser's time zone, with the day unless that is today. */
export function moment(stamp: string | undefined): string {
  if (!stamp) return "";
  const time = new Date(stamp);
  const today = time.toDateString() === new Date().toDateString();
  return today ? clock.format(time) : `${day.format(time)}, ${clock.format(time).slice(0, 5)}`;
}

export const joined = (...parts: (string | false | 0 | undefined)[]) => parts.filter(Boolean).join(" · ");
