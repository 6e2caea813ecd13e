import { useLive } from "../api/live";
import type { Cluster, ClusterEvent, Fault } from "../api/types";
import { clusterRoute } from "../lib/address";
import { joined, moment } from "../lib/format";
import { Empty, Failure, Loaded } from "../ui/states";
import { newestFirst, useEvents } from "./events";

function asEvent({ time, node, host, kind, message, jobs }: Fault, name: string): ClusterEvent {
  const subject = joined(
    `Fault: ${kind ?? ""}`,
    host,
    node !== name && node,
    jobs && `interrupted job ${jobs.join(", ")}`,
  );
  return { time, warning: true, subject, message };
}

/** The node's events, and the faults of the node and of the physical host that it is on. */
export function NodeHistory({ cluster, name }: { cluster: Cluster; name: string }) {
  const faults = useLive<{ faults?: Fault[] }>(clusterRoute(cluster, ["faults"], { node: name }), 5);
  return (
    <Loaded live={useEvents(cluster)}>
      {({ events = [] }) => {
        const found = faults.data?.faults ?? [];
        const isFault = (event: ClusterEvent) =>
          found.some(
            ({ time, message }) =>
              message === event.message && Math.abs(Date.parse(time) - Date.parse(event.time)) < 2000,
          );
        const history = newestFirst([
          ...events
            .filter((event) => event.subject === name && !isFault(event))
            .map((event) => ({ ...event, subject: undefined })),
          ...found.map((fault) => asEvent(fault, name)),
        ]);
        return (
          <>
            <Failure error={faults.error} tone="warn" />
            {!history.length && <Empty icon="check" title="Nothing has happened to it lately" />}
            <ol class="timeline">
              {history.map(({ time, warning, subject, message }, at) => (
                <li key={history.length - at} class={warning ? "warn" : "plain"}>
                  <p class="hint">{joined(moment(time), subject)}</p>
                  <p class="sentence">{message}</p>
                </li>
              ))}
            </ol>
          </>
        );
      }}
    </Loaded>
  );
}
