import { useMemo, useState } from "preact/hooks";
import { useLive } from "../api/live";
import { useMayEdit } from "../api/session";
import type { Cluster, Job, JobTable } from "../api/types";
import { clusterPage, clusterRoute } from "../lib/address";
import { count, moment } from "../lib/format";
import { setQuery, usePlace } from "../lib/router";
import { matching } from "../lib/rows";
import { Filter, Segments, useChoice } from "../ui/controls";
import { type Column, LongTable } from "../ui/long-table";
import { Badge, None } from "../ui/marks";
import { Empty, Failure, Loaded, Notice } from "../ui/states";
import { CancelDialog, Elapsed, JobPanel, secondsRun } from "./job-panel";
import { jobLook } from "./looks";

const LIMIT = 20_000;
const inPhase = (phase: Job["phase"]) => (job: Job) => job.phase === phase;
const VIEWS = [
  { value: "all", label: "All", has: () => true },
  { value: "running", label: "Running", has: inPhase("RUNNING") },
  { value: "waiting", label: "Waiting", has: inPhase("WAITING") },
  { value: "past", label: "Past", has: inPhase("PAST") },
] as const;
const PERIODS = [
  { value: "24", label: "Last day" },
  { value: "168", label: "Last week" },
  { value: "720", label: "Last 30 days" },
] as const;

const byId = (job: Job) => job.id;
/** The id of an array's waiting tasks changes as they start. */
const lasting = (id: string) => id.replace(/\[.*/, "[");
const whereOrWhy = (job: Job) => (job.phase === "WAITING" ? job.reason : job.nodes) ?? "";

function text(id: "name" | "user" | "account" | "partition", title: string, rank: number): Column<Job> {
  const value = (job: Job) => job[id] ?? "";
  return { id, title, rank, width: 110, sortKey: value, cell: (job) => <span title={value(job)}>{value(job)}</span> };
}

function amount(id: "nodeCount" | "cpus" | "gpus", title: string, rank: number): Column<Job> {
  const value = (job: Job) => job[id] ?? 0;
  return {
    id,
    title,
    rank,
    width: 72,
    numeric: true,
    sortKey: value,
    cell: (job) => (job[id] ? count(job[id]) : <None />),
  };
}

const COLUMNS: Column<Job>[] = [
  { ...text("name", "Name", 0), width: 120, grows: true },
  {
    id: "state",
    title: "State",
    width: 130,
    sortKey: ({ state = "" }) => state,
    cell: (job) => <Badge {...jobLook(job)} />,
  },
  text("user", "User", 2),
  text("account", "Account", 9),
  text("partition", "Partition", 7),
  amount("nodeCount", "Nodes", 5),
  amount("gpus", "GPUs", 6),
  {
    id: "time",
    title: "Ran for",
    width: 90,
    rank: 4,
    numeric: true,
    sortKey: secondsRun,
    cell: (job) => <Elapsed job={job} />,
  },
  {
    id: "where",
    title: "Nodes or reason",
    width: 160,
    grows: true,
    rank: 3,
    sortKey: whereOrWhy,
    cell: (job) => <span title={whereOrWhy(job)}>{whereOrWhy(job)}</span>,
  },
  {
    id: "submitted",
    title: "Submitted",
    width: 120,
    rank: 8,
    sortKey: ({ submitTime }) => (submitTime ? Date.parse(submitTime) : 0),
    cell: ({ submitTime }) => moment(submitTime),
  },
];

function JobList(props: { cluster: Cluster; table: JobTable; item?: string; onCancel?: (job: Job) => void }) {
  const { cluster, table, item, onCancel } = props;
  const { query } = usePlace();
  const [view, viewChoice] = useChoice("show", VIEWS);
  const [period] = useChoice("hours", PERIODS);
  const found = useMemo(
    () =>
      matching(table.jobs ?? [], query.q, (job) => [
        job.id,
        job.name,
        job.user,
        job.account,
        job.partition,
        job.state,
        whereOrWhy(job),
      ]),
    [table.jobs, query.q],
  );
  const rows = useMemo(() => found.filter(view.has), [found, view]);
  const id: Column<Job> = {
    id: "id",
    title: "Job",
    width: 96,
    sortKey: byId,
    cell: (job) => (
      <a href={clusterPage(cluster, ["jobs", job.id], query)} title={job.id}>
        {job.id}
      </a>
    ),
  };
  const cancel: Column<Job> = {
    id: "cancel",
    title: <span class="unseen">Actions</span>,
    width: 84,
    rank: 1,
    cell: (job) =>
      job.phase !== "PAST" && (
        <button
          type="button"
          class="button quiet small"
          aria-label={`Cancel job ${job.id}`}
          onClick={() => onCancel?.(job)}
        >
          Cancel
        </button>
      ),
  };
  return (
    <div class="list">
      <div class="toolbar">
        <Segments
          label="Jobs to show"
          {...viewChoice}
          options={VIEWS.map((each) => ({
            ...each,
            count: found.filter(each.has).reduce((sum, { tasks = 1 }) => sum + tasks, 0),
          }))}
        />
        <select
          aria-label="Past jobs of the"
          value={period.value}
          onChange={(event) => setQuery({ hours: event.currentTarget.value })}
        >
          {PERIODS.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <Filter label="Filter jobs" />
      </div>
      {table.problem && <Failure tone="warn" error={{ message: table.problem }} />}
      {table.truncated && <Notice tone="plain">There are more jobs than these {count(table.jobs?.length)}.</Notice>}
      <LongTable
        label="Jobs"
        rows={rows}
        columns={[id, ...COLUMNS, ...(onCancel ? [cancel] : [])]}
        rowKey={byId}
        current={item}
        empty={
          table.jobs ? (
            <Empty title="No job matches" />
          ) : (
            <Empty icon="terminal" title="No jobs in this time">
              <p>
                Submit one on a login node, such as <code>srun hostname</code>.
              </p>
            </Empty>
          )
        }
      />
    </div>
  );
}

export function Jobs({ cluster, item }: { cluster: Cluster; item?: string }) {
  const [period] = useChoice("hours", PERIODS);
  const live = useLive<JobTable>(clusterRoute(cluster, ["jobs"], { hours: period.value, limit: LIMIT }), 2, {
    versioned: true,
  });
  const [doomed, setDoomed] = useState<Job>();
  const onCancel = useMayEdit() ? setDoomed : undefined;
  return (
    <Loaded live={live}>
      {(table) => (
        <div class="split">
          <JobList cluster={cluster} table={table} item={item} onCancel={onCancel} />
          {item && (
            <JobPanel
              key={item}
              cluster={cluster}
              id={item}
              job={table.jobs?.find(({ id }) => lasting(id) === lasting(item))}
              onCancel={onCancel}
            />
          )}
          {doomed && <CancelDialog cluster={cluster} job={doomed} onClose={() => setDoomed(undefined)} />}
        </div>
      )}
    </Loaded>
  );
}
