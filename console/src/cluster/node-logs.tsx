import { useLayoutEffect, useRef } from "preact/hooks";
import { useLive } from "../api/live";
import type { Cluster } from "../api/types";
import { clusterRoute } from "../lib/address";
import { setQuery, usePlace } from "../lib/router";
import { Segments } from "../ui/controls";
import { Empty, Loaded } from "../ui/states";

const LINES = 300;

/** Follows the end of the log, unless the reader has scrolled away from it. */
function Tail({ unit, text }: { unit: string; text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre
      class="log"
      ref={element}
      tabIndex={0}
      role="group"
      aria-label={`The log of ${unit}`}
      onScroll={({ currentTarget: log }) => (follows.current = log.scrollHeight - log.scrollTop - log.clientHeight < 8)}
    >
      {text}
    </pre>
  );
}

export function NodeLogs({ cluster, name }: { cluster: Cluster; name: string }) {
  const { query } = usePlace();
  const route = clusterRoute(cluster, ["logs"], { node: name, lines: LINES });
  return (
    <Loaded live={useLive<{ logs?: { unit: string; text?: string }[] }>(route, 3)}>
      {({ logs = [] }) => {
        const log = logs.find(({ unit }) => unit === query.unit) ?? logs[0];
        if (!log) return <Empty icon="file" title="It has no logs" />;
        return (
          <>
            <Segments
              label="Log"
              options={logs.map(({ unit }) => ({ value: unit, label: unit }))}
              value={log.unit}
              onChange={(unit) => setQuery({ unit })}
            />
            <Tail key={log.unit} unit={log.unit} text={log.text ?? "This log is empty."} />
          </>
        );
      }}
    </Loaded>
  );
}
