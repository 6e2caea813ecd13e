import { Store } from "../lib/store";
import type { Session, Status } from "./types";

export const API = "/hostler/v1/";
const SAVED_KEY = "hostler.key";

export class ApiError extends Error {
  /** The code is the HTTP status, or 0 where there was no reply. */
  constructor(
    message: string,
    readonly code = 0,
    readonly hint = "",
  ) {
    super(message);
  }
}

export const asApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(error instanceof Error ? error.message : String(error));

/** Undefined until the director has answered. */
export const session = new Store<Session | undefined>(undefined);
/** Since when the director has not answered. */
export const lostSince = new Store<number | undefined>(undefined);

/** Browsers send a cookie to every port of its host. The key stays with this origin, and the director wants both. */
export const sessionKey = {
  get: () => localStorage.getItem(SAVED_KEY) ?? "",
  set: (key: string) => localStorage.setItem(SAVED_KEY, key),
  forget: () => localStorage.removeItem(SAVED_KEY),
};

function refusal(code: number, text: string): ApiError {
  try {
    const { error } = JSON.parse(text) as { error: Status };
    return new ApiError(error.message ?? "", code, error.hint);
  } catch {
    return new ApiError(`The server answered with status ${code}.`, code);
  }
}

export async function requestText(method: string, route: string, body?: object, signal?: AbortSignal): Promise<string> {
  const key = sessionKey.get();
  let response, text;
  try {
    response = await fetch(API + route, {
      method,
      signal,
      cache: "no-store",
      headers: { ...(key && { "Hostler-Key": key }), ...(body && { "Content-Type": "application/json" }) },
      body: body && JSON.stringify(body),
    });
    text = await response.text();
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
    lostSince.set(lostSince.value ?? Date.now());
    throw new ApiError("The director does not answer.");
  }
  lostSince.set(undefined);
  if (response.ok) return text;
  // A refusal of an earlier key says nothing of a session that has begun since.
  const signedOut = response.status === 401 && route !== "session" && key === sessionKey.get();
  if (signedOut) session.set({ ...session.value, caller: undefined });
  throw refusal(response.status, text);
}

export async function request<T>(method: string, route: string, body?: object, signal?: AbortSignal): Promise<T> {
  return JSON.parse(await requestText(method, route, body, signal)) as T;
}
