import { useLive } from "../api/live";
import type { Cluster, Explanation } from "../api/types";
import { clusterRoute } from "../lib/address";
import { Code } from "../ui/card";
import { Said } from "../ui/said";
import { Loaded } from "../ui/states";

/** What `hostler why` says of a job or a node. */
export function Why({ cluster, subject }: { cluster: Cluster; subject: string }) {
  return (
    <Loaded live={useLive<Explanation>(clusterRoute(cluster, ["why"], { subject }), 3)}>
      {({ summary, details = [], bootLog, remedy }) => (
        <section class="why" aria-label="Why">
          <p class="sentence">{summary}</p>
          {details.map((detail) => (
            <p key={detail} class="hint">
              {detail}
            </p>
          ))}
          {bootLog && <Code label="the boot log" text={bootLog} />}
          {remedy && (
            <p>
              <b>What to do:</b> <Said text={remedy} />
            </p>
          )}
        </section>
      )}
    </Loaded>
  );
}
