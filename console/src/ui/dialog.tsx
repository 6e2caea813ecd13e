import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../api/action";
import { refresh } from "../api/live";
import { Failure } from "./states";

interface Props {
  title: string;
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  act: () => Promise<void>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before a change, and stays open with the cause if the change is refused. */
export function Confirm({ title, verb, danger, disabled, act, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const action = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();

  function submit(event: Event): void {
    event.preventDefault();
    action.run(async () => {
      await act();
      refresh();
      close();
    });
  }

  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        {children}
        <Failure error={action.error} />
        <div class="row end">
          <button type="button" class="button" onClick={close}>
            Go back
          </button>
          <button class={`button ${danger ? "danger" : "primary"}`} disabled={disabled} aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
