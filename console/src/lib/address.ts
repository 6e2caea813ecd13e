export type Query = Record<string, string | number | boolean | undefined>;

/** A name is unique only within its project and location. */
export interface ClusterRef {
  name: string;
  project?: string;
  location?: string;
}

export const ROOT = "/console/";

/** Leaves out the parameters that are absent, empty or false. */
export function address(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "" && value !== false);
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return parts.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

export function clusterRoute({ name, project, location }: ClusterRef, parts: string[] = [], query: Query = {}): string {
  return address(["clusters", name, ...parts], { ...query, project, location });
}

export const page = (parts: string[] = [], query: Query = {}) => ROOT + address(parts, query);

export const clusterPage = (cluster: ClusterRef, parts: string[] = [], query: Query = {}) =>
  ROOT + clusterRoute(cluster, parts, query);

export function pageParts(pathname: string): string[] {
  const parts = pathname.slice(ROOT.length).split("/").filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}
