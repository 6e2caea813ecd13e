import type { ClusterRef } from "../lib/address";
import { Store } from "../lib/store";

export interface Shell {
  id: number;
  cluster: ClusterRef;
  /** Absent for a login node. */
  node?: string;
}

/** The open terminals. They outlast the page that opened them, and no address opens one. */
export const dock = new Store<{ shells: Shell[]; front?: number }>({ shells: [] });

let lastId = 0;

export function openShell({ name, project, location }: ClusterRef, node?: string): void {
  const shell = { id: ++lastId, cluster: { name, project, location }, node };
  dock.set({ shells: [...dock.value.shells, shell], front: shell.id });
}

export function closeShell(id: number): void {
  const shells = dock.value.shells.filter((shell) => shell.id !== id);
  dock.set({ shells, front: dock.value.front === id ? shells.at(-1)?.id : dock.value.front });
}
