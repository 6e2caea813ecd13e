import { useEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../api/live";
import { useMayEdit } from "../api/session";
import type { Cluster } from "../api/types";
import { EditPage } from "../form/edit-page";
import { clusterPage, type ClusterRef, clusterRoute } from "../lib/address";
import { count, words } from "../lib/format";
import { useTitle } from "../lib/router";
import { openShell } from "../terminal/shells";
import { Icon } from "../ui/icon";
import { Badge } from "../ui/marks";
import { DeadEnd, Loaded, Notice } from "../ui/states";
import { Accounts } from "./accounts";
import { DeleteDialog } from "./delete-dialog";
import { Events } from "./events";
import { Jobs } from "./jobs";
import { clusterLook } from "./looks";
import { Nodes } from "./nodes";
import { Overview } from "./overview";
import { Storage } from "./storage";
import { Topology } from "./topology";

const TABS = [
  { id: "overview", Tab: Overview },
  { id: "nodes", Tab: Nodes, fills: true },
  { id: "topology", Tab: Topology, fills: true },
  { id: "jobs", Tab: Jobs, fills: true },
  { id: "accounts", Tab: Accounts },
  { id: "storage", Tab: Storage },
  { id: "events", Tab: Events },
];

function Actions({ cluster }: { cluster: Cluster }) {
  const [deleting, setDeleting] = useState(false);
  const { state } = cluster;
  return (
    <div class="row">
      {(state === "READY" || state === "UPDATING" || state === "FAILED") && (
        <button type="button" class="button primary" onClick={() => openShell(cluster)}>
          <Icon name="terminal" /> SSH
        </button>
      )}
      {state !== "DELETING" && state !== "STOPPING" && state !== "STOPPED" && (
        <a class="button" href={clusterPage(cluster, ["edit"])}>
          <Icon name="edit" /> Edit
        </a>
      )}
      <button type="button" class="button" onClick={() => setDeleting(true)}>
        <Icon name="trash" /> Delete
      </button>
      {deleting && <DeleteDialog cluster={cluster} onClose={() => setDeleting(false)} />}
    </div>
  );
}

function Heading({ cluster, current }: { cluster: Cluster; current: string }) {
  const tabs = useRef<HTMLElement>(null);
  const unhealthy = cluster.nodes?.unhealthy;
  useTitle((unhealthy ? `(${count(unhealthy)} unhealthy) ` : "") + cluster.name, words(current));
  useEffect(() => tabs.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }), [current]);
  return (
    <>
      <div class="heading">
        <div class="row title">
          <h1>{cluster.name}</h1>
          <Badge {...clusterLook(cluster)} />
          {unhealthy && (
            <a href={clusterPage(cluster, ["nodes"], { show: "attention" })}>
              <Badge tone="bad" label={`${count(unhealthy)} unhealthy`} />
            </a>
          )}
        </div>
        {useMayEdit() && <Actions cluster={cluster} />}
      </div>
      <nav class="tabs" aria-label="Cluster" ref={tabs}>
        {TABS.map(({ id }, at) => (
          <a key={id} href={clusterPage(cluster, at ? [id] : [])} aria-current={id === current ? "page" : undefined}>
            {words(id)}
          </a>
        ))}
      </nav>
      {cluster.stateMessage && (
        <Notice tone={cluster.state === "FAILED" ? "bad" : "plain"}>
          <p class="sentence">{cluster.stateMessage}</p>
        </Notice>
      )}
    </>
  );
}

export function ClusterPage({ at, parts: [section = "overview", item] }: { at: ClusterRef; parts: string[] }) {
  const live = useLive<Cluster>(clusterRoute(at), 2);
  const tab = TABS.find(({ id }) => id === section);
  if (live.error?.code === 404) {
    return (
      <DeadEnd title={`There is no cluster ${at.name}`}>
        <p>It may have been deleted.</p>
      </DeadEnd>
    );
  }
  if (section === "edit" && live.data) return <EditPage cluster={live.data} step={item} />;
  if (!tab && section !== "edit") return <DeadEnd title="There is no such page" />;
  return (
    <div class={`page ${tab?.fills ? "fills" : ""}`}>
      <Loaded live={live}>
        {(cluster) => (
          <>
            <Heading cluster={cluster} current={section} />
            {cluster.state === "STOPPED" ? (
              <Notice tone="plain">
                <p>
                  Its queue, history and storage are kept. <code>hostler start {cluster.name}</code> brings it back.
                </p>
              </Notice>
            ) : (
              tab && <tab.Tab cluster={cluster} item={item} />
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
