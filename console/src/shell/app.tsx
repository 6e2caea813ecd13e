import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { type ApiError, asApiError, lostSince, session } from "../api/client";
import { readSession, signIn, takeCode, useMayEdit } from "../api/session";
import { ClusterPage } from "../cluster/cluster-page";
import { CreatePage } from "../form/create-page";
import { timeOfDay } from "../lib/format";
import { usePlace } from "../lib/router";
import { useStore } from "../lib/store";
import { Dock } from "../terminal/dock";
import { DeadEnd, Failure, Loading } from "../ui/states";
import { Toast } from "../ui/toast";
import { ClusterList } from "./cluster-list";
import { OperationPage } from "./operation-page";
import { SignIn } from "./sign-in";
import { TopBar } from "./top-bar";

const RETRY_MS = 2000;

/** Returns why the address's code was refused, if it was. */
function useSessionStart(): ApiError | undefined {
  const [refusal, setRefusal] = useState<ApiError>();
  useEffect(() => {
    async function start(): Promise<void> {
      const code = takeCode();
      if (code) await signIn({ code }).catch((error: unknown) => setRefusal(asApiError(error)));
      if (session.value?.caller) return;
      await readSession().catch((error: unknown) => {
        setRefusal(asApiError(error));
        setTimeout(restart, RETRY_MS);
      });
    }
    const restart = () => void start();
    restart();
    addEventListener("hashchange", restart);
    // Another tab has signed in.
    addEventListener("storage", restart);
    return session.subscribe((now) => now?.caller && setRefusal(undefined));
  }, []);
  return refusal;
}

function Page() {
  const { parts, query } = usePlace();
  const mayEdit = useMayEdit();
  const [section, name, ...rest] = parts;
  if (!section || (section === "clusters" && !name)) return <ClusterList />;
  if (!mayEdit && (section === "new" || (section === "clusters" && rest[0] === "edit"))) {
    return <DeadEnd title="Only an editor may create or change a cluster" />;
  }
  if (section === "new") return <CreatePage step={name} />;
  if (section === "operations" && name) return <OperationPage key={name} id={name} />;
  if (section !== "clusters" || !name) return <DeadEnd title="There is no such page" />;
  const { project, location } = query;
  return <ClusterPage key={[name, project, location].join("/")} at={{ name, project, location }} parts={rest} />;
}

function GuardedPage() {
  const [crash, recover] = useErrorBoundary() as [unknown, () => void];
  const place = usePlace();
  // eslint-disable-next-line react-hooks/exhaustive-deps -- Only another address is worth another try.
  useEffect(recover, [place]);
  if (!crash) return <Page />;
  return (
    <DeadEnd title="This page could not be drawn">
      <Failure error={asApiError(crash)} />
    </DeadEnd>
  );
}

function Disconnected() {
  const since = useStore(lostSince);
  const local = useStore(session)?.method === "CODE";
  if (!since) return null;
  return (
    <p class="disconnected" role="alert">
      <b>Disconnected since {timeOfDay(since)}.</b> What you see may be out of date. Trying again…{" "}
      {local && (
        <>
          If the director has stopped, run <code>hostler console</code>.
        </>
      )}
    </p>
  );
}

export function App() {
  const refusal = useSessionStart();
  const known = useStore(session);
  return (
    <>
      <button type="button" class="button skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <TopBar />
      <Disconnected />
      <main tabIndex={-1}>
        {known?.caller ? (
          <GuardedPage />
        ) : known ? (
          <SignIn method={known.method} refusal={refusal} />
        ) : (
          <div class="page">{refusal ? <Failure error={refusal} /> : <Loading />}</div>
        )}
      </main>
      {known?.caller && <Dock />}
      <Toast />
    </>
  );
}
