import { useState } from "preact/hooks";
import { useLive } from "../api/live";
import type { Cluster, ClusterEvent } from "../api/types";
import { clusterRoute } from "../lib/address";
import { moment } from "../lib/format";
import { usePlace } from "../lib/router";
import { matching, sortedBy } from "../lib/rows";
import { Table } from "../ui/card";
import { Filter, Segments, useChoice } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Empty, Loaded } from "../ui/states";

const LIMIT = 2000;
const PAGE = 200;
const VIEWS = [
  { value: "all", label: "All" },
  { value: "warnings", label: "Warnings" },
] as const;

export const useEvents = (cluster: Cluster) =>
  useLive<{ events?: ClusterEvent[] }>(clusterRoute(cluster, ["events"], { limit: LIMIT }), 2);

export const newestFirst = (events: ClusterEvent[]) => sortedBy(events, ({ time }) => Date.parse(time)).reverse();

export function Events({ cluster }: { cluster: Cluster }) {
  const [view, viewChoice] = useChoice("show", VIEWS);
  const [shown, setShown] = useState(PAGE);
  const { q } = usePlace().query;
  return (
    <>
      <div class="toolbar">
        <Segments label="Events to show" {...viewChoice} />
        <Filter label="Filter events" />
      </div>
      <Loaded live={useEvents(cluster)}>
        {({ events = [] }) => {
          const wanted = events.filter(({ warning }) => view.value === "all" || warning);
          const rows = newestFirst(matching(wanted, q, ({ subject, message }) => [subject, message]));
          if (!rows.length)
            return (
              <Empty title={q ? "No event matches" : `No ${view.value === "all" ? "events" : "warnings"} so far`} />
            );
          return (
            <div class="card bare">
              <Table label="Events" folds headings={["Time", "Subject", "What happened"]}>
                {rows.slice(0, shown).map(({ time, warning, subject, message }, at) => (
                  <tr key={rows.length - at}>
                    <td class="tight muted" title={time}>
                      {moment(time)}
                    </td>
                    <td class="tight">{subject}</td>
                    <td class="roomy sentence">
                      {warning && (
                        <span class="tinted warn" role="img" aria-label="Warning">
                          <Icon name="alert" />{" "}
                        </span>
                      )}
                      {message}
                    </td>
                  </tr>
                ))}
              </Table>
              {rows.length > shown && (
                <button type="button" class="button quiet" onClick={() => setShown(shown + PAGE)}>
                  Show older events
                </button>
              )}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
