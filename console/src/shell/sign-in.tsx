import { useState } from "preact/hooks";
import { useAction } from "../api/action";
import type { ApiError } from "../api/client";
import { signIn } from "../api/session";
import type { Session } from "../api/types";
import { useTitle } from "../lib/router";
import { Code } from "../ui/card";
import { Failure } from "../ui/states";

function TokenForm() {
  const [token, setToken] = useState("");
  const action = useAction();
  function submit(event: Event): void {
    event.preventDefault();
    action.run(() => signIn({ token: token.trim() }));
  }
  return (
    <form class="stack" onSubmit={submit}>
      <p class="muted">
        An admin of this director makes a token with <code>hostler token create</code>.
      </p>
      <label class="field">
        <span>Token</span>
        <input
          type="password"
          required
          autoFocus
          autoComplete="current-password"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
      </label>
      <Failure error={action.error} />
      <button class="button primary" aria-busy={action.busy}>
        Sign in
      </button>
    </form>
  );
}

export function SignIn({ method, refusal }: { method: Session["method"]; refusal?: ApiError }) {
  useTitle("Sign in");
  return (
    <div class="sign-in card">
      <h1>Sign in</h1>
      <Failure error={refusal} />
      {method === "TOKEN" ? (
        <TokenForm />
      ) : (
        <>
          <p class="muted">Run this command, and open the link that it prints. Each link works once.</p>
          <Code label="the command" text="hostler console" />
        </>
      )}
    </div>
  );
}
