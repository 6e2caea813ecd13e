import { useState } from "preact/hooks";
import { type ApiError, asApiError } from "./client";

/** The state of something that a button starts. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  function run(work: () => Promise<void>): void {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: asApiError(error) }),
    );
  }
  return { ...state, run };
}
