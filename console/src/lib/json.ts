// Edits that copy along one path and share the rest, so whatever the form has no field for is kept.

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}
export type Path = readonly (string | number)[];

const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function child(value: Json | undefined, key: string | number): Json | undefined {
  if (Array.isArray(value)) return value[Number(key)];
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export const get = (root: Json | undefined, path: Path) => path.reduce(child, root);

export function textAt(root: Json | undefined, path: Path): string {
  const value = get(root, path);
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

export function listAt(root: Json | undefined, path: Path): Json[] {
  const value = get(root, path);
  return Array.isArray(value) ? value : [];
}

export const textsAt = (root: Json | undefined, path: Path) => listAt(root, path).map((item) => textAt(item, []));

export function objectAt(root: Json | undefined, path: Path): JsonObject {
  const value = get(root, path);
  return isObject(value) ? value : {};
}

export const keysAt = (root: Json | undefined, path: Path) => Object.keys(objectAt(root, path));

function replaced(node: Json | undefined, [key, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const next = replaced(child(node, key), rest, value);
  if (typeof key === "number") {
    const items = listAt(node, []);
    return [...items.slice(0, key), ...(next === undefined ? [] : [next]), ...items.slice(key + 1)];
  }
  const entries = Object.entries({ ...objectAt(node, []), [key]: next });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** `undefined` removes the key, or the item of a list. */
export function set(root: JsonObject, path: Path, value: Json | undefined): JsonObject {
  if (value === undefined && get(root, path) === undefined) return root;
  return objectAt(replaced(root, path, value), []);
}

export const append = (root: JsonObject, path: Path, item: Json) => set(root, path, [...listAt(root, path), item]);

/** Keeps the entry's place among the others. */
export function renameKey(root: JsonObject, path: Path, from: string, to: string): JsonObject {
  const entries = Object.entries(objectAt(root, path));
  return set(root, path, Object.fromEntries(entries.map(([key, value]) => [key === from ? to : key, value])));
}

/** The paths that exist and fit a pattern, in which "*" is any key or index. */
export function expand(root: Json | undefined, [key, ...rest]: Path): Path[] {
  if (root === undefined) return [];
  if (key === undefined) return [[]];
  const keys = key !== "*" ? [key] : Array.isArray(root) ? [...root.keys()] : keysAt(root, []);
  return keys.flatMap((each) => expand(child(root, each), rest).map((path) => [each, ...path]));
}

/** Protobuf writes a map's keys in another order each time. */
export function inKeyOrder(root: JsonObject): JsonObject {
  const ordered = (_: string, value: Json) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b))) : value;
  return JSON.parse(JSON.stringify(root, ordered)) as JsonObject;
}
