import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { type ApiError, asApiError, lostSince, request } from "../api/client";
import type { DraftFault } from "../api/types";
import type { JsonObject } from "../lib/json";
import { useStore } from "../lib/store";

/** A cluster that is being written. */
export interface Work {
  spec: JsonObject;
  /** What the reader of a pasted file said. */
  notes?: string[];
  skipScripts?: boolean;
  /** The last change of the cluster that an edit began from. */
  basedOn?: string;
}

export interface Form {
  spec: JsonObject;
  change: (edit: (spec: JsonObject) => JsonObject) => void;
  faults: DraftFault[];
  /** The cluster exists, so its name and place are fixed. */
  exists: boolean;
}

export const FormContext = createContext<Form>({ spec: {}, change: () => undefined, faults: [], exists: false });
export const useForm = () => useContext(FormContext);

/** Work that outlasts a reload of its tab. */
export function useSavedWork(name: string): [Work | undefined, (work: Work | undefined) => void] {
  const key = `hostler.draft.${name}`;
  const [work, setWork] = useState(
    () => (JSON.parse(sessionStorage.getItem(key) ?? "null") as Work | null) ?? undefined,
  );
  function save(next: Work | undefined): void {
    setWork(next);
    sessionStorage.removeItem(key);
    try {
      if (next) sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // It is larger than the browser stores, and lasts as long as the page.
    }
  }
  return [work, save];
}

export interface Answer<T> {
  /** May be to an earlier body, so that nothing flickers while one types. */
  data?: T;
  error?: ApiError;
  /** It is to the present body. */
  current: boolean;
}

/** Posts the body, if there is one, once it has stayed the same for a moment. Another `attempt` asks again. */
export function useAnswer<T>(route: string, body: object | undefined, { pauseMs = 250, attempt = 0 } = {}): Answer<T> {
  const text = body && JSON.stringify(body);
  const asked = text && `${attempt} ${text}`;
  const [answer, setAnswer] = useState<{ asked?: string; data?: T; error?: ApiError }>({});
  // What the director did not answer is asked again when it is back.
  const retries = !useStore(lostSince) && answer.error?.code === 0;
  const wanted = answer.asked !== asked || retries;
  useEffect(() => {
    if (!text || !wanted) return;
    const abort = new AbortController();
    const timer = setTimeout(() => {
      request<T>("POST", route, JSON.parse(text) as object, abort.signal).then(
        (data) => setAnswer({ asked, data }),
        (error: unknown) => abort.signal.aborted || setAnswer({ asked, error: asApiError(error) }),
      );
    }, pauseMs);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [route, text, asked, pauseMs, wanted]);
  return { data: answer.data, error: answer.error, current: Boolean(asked) && answer.asked === asked };
}
