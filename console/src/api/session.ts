import { useStore } from "../lib/store";
import { request, session, sessionKey } from "./client";
import type { Session } from "./types";

export async function readSession(): Promise<void> {
  session.set(await request<Session>("GET", "session"));
}

export async function signIn(proof: { code: string } | { token: string }): Promise<void> {
  const { key = "", ...opened } = await request<Session>("POST", "session", proof);
  sessionKey.set(key);
  session.set(opened);
}

export async function signOut(): Promise<void> {
  await request("DELETE", "session");
  sessionKey.forget();
  // Nothing that this user saw or typed stays for the next.
  sessionStorage.clear();
  location.reload();
}

/** Takes the one-time code out of the address, so that it reaches neither the history nor a bookmark. */
export function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

export function useMayEdit(): boolean {
  const role = useStore(session)?.caller?.role;
  return role === "EDITOR" || role === "ADMIN";
}
