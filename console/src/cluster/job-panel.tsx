import { request } from "../api/client";
import type { Cluster, Job } from "../api/types";
import { clusterPage, clusterRoute } from "../lib/address";
import { count, duration, joined, moment, plural } from "../lib/format";
import { useNow } from "../lib/hooks";
import { usePlace } from "../lib/router";
import { Confirm } from "../ui/dialog";
import { Badge, Facts, None } from "../ui/marks";
import { Panel } from "../ui/panel";
import { toast } from "../ui/toast";
import { jobLook } from "./looks";
import { Why } from "./why";

export function secondsRun({ phase, startTime, endTime }: Job): number {
  if (!startTime || phase === "WAITING") return 0;
  return ((endTime ? Date.parse(endTime) : Date.now()) - Date.parse(startTime)) / 1000;
}

function Stopwatch({ job }: { job: Job }) {
  useNow();
  return <>{duration(secondsRun(job))}</>;
}

export function Elapsed({ job }: { job: Job }) {
  if (job.phase === "RUNNING") return <Stopwatch job={job} />;
  return job.phase === "PAST" && job.startTime ? <>{duration(secondsRun(job))}</> : <None />;
}

export function CancelDialog({ cluster, job, onClose }: { cluster: Cluster; job: Job; onClose: () => void }) {
  async function cancel(): Promise<void> {
    await request("DELETE", clusterRoute(cluster, ["jobs", job.id]));
    toast(`Job ${job.id} is cancelled.`);
  }
  return (
    <Confirm title={`Cancel job ${job.id}?`} verb="Cancel job" danger act={cancel} onClose={onClose}>
      <p>
        <b>{job.name}</b>, of {job.user}, {job.phase === "RUNNING" ? "is ended at once" : "leaves the queue"}.
      </p>
    </Confirm>
  );
}

export function JobPanel(props: { cluster: Cluster; id: string; job?: Job; onCancel?: (job: Job) => void }) {
  const { cluster, id, job, onCancel } = props;
  return (
    <Panel title={`Job ${job?.id ?? id}`} back={clusterPage(cluster, ["jobs"], usePlace().query)}>
      {job && (
        <div class="row">
          <span class="spreads">
            <Badge {...jobLook(job)} />
          </span>
          {onCancel && job.phase !== "PAST" && (
            <button type="button" class="button" onClick={() => onCancel(job)}>
              Cancel job
            </button>
          )}
        </div>
      )}
      <Why cluster={cluster} subject={job?.rawId ?? id.replace(/_\[.*/, "")} />
      {job && (
        <Facts
          facts={{
            Name: job.name,
            Tasks: job.tasks && job.tasks > 1 && count(job.tasks),
            User: job.user,
            Account: job.account,
            Partition: job.partition,
            Size: joined(
              job.nodeCount && plural(job.nodeCount, "node"),
              job.cpus && plural(job.cpus, "CPU"),
              job.gpus && plural(job.gpus, "GPU"),
            ),
            Nodes: job.nodes,
            Reason: job.reason,
            Submitted: moment(job.submitTime),
            Started: moment(job.startTime),
            Ended: moment(job.endTime),
            "Ran for": job.startTime && <Elapsed job={job} />,
            "Time limit": job.timeLimitSeconds && duration(job.timeLimitSeconds),
            "Exit code": job.exitCode,
          }}
        />
      )}
    </Panel>
  );
}
