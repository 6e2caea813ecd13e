import type { Plan } from "../api/types";
import { joined, moment, money, plural } from "../lib/format";
import { Card, Table } from "../ui/card";
import { Badge, Facts, type Look } from "../ui/marks";
import { Said } from "../ui/said";
import { Notice } from "../ui/states";

const ACTIONS: Record<string, Look> = {
  ADD: { label: "Add", tone: "good" },
  CHANGE: { label: "Change", tone: "busy" },
  REBUILD: { label: "Rebuild", tone: "warn" },
  REMOVE: { label: "Remove", tone: "bad" },
};
const JOB_EFFECTS = {
  AWAITED: "Running jobs that the change waits for",
  INTERRUPTED: "Running jobs that are requeued or ended",
  DROPPED: "Waiting jobs that will fail or never start",
};
const MOST_JOBS = 12;
const WARNING = "warning: ";

function price(of: Plan["priceAfter"]): string {
  const { staticPerHour = 0, mostPerHour = 0 } = of ?? {};
  return staticPerHour === mostPerHour ? money(mostPerHour) : `${money(staticPerHour)} to ${money(mostPerHour)}`;
}

export function Remarks({ warnings = [], notes = [] }: { warnings?: string[]; notes?: string[] }) {
  const marked = notes.filter((note) => note.startsWith(WARNING)).map((note) => note.slice(WARNING.length));
  const lines = (tone: "warn" | "plain", texts: string[]) =>
    texts.length > 0 && (
      <Notice tone={tone}>
        {[...new Set(texts)].map((text) => (
          <p key={text} class="sentence">
            <Said text={text} />
          </p>
        ))}
      </Notice>
    );
  return (
    <>
      {lines("warn", [...warnings, ...marked])}
      {lines(
        "plain",
        notes.filter((note) => !note.startsWith(WARNING)),
      )}
    </>
  );
}

export function PlanView({ plan }: { plan: Plan }) {
  const { changes = [], jobs = [], priceBefore, priceAfter } = plan;
  const was = priceBefore && price(priceBefore) !== price(priceAfter) ? ` (was ${price(priceBefore)})` : "";
  return (
    <>
      <Card
        title="Plan"
        aside={
          <span class="muted">
            {joined(plan.provider, plan.project !== plan.provider && plan.project, plan.location)}
          </span>
        }
      >
        {changes.length ? (
          <Table label="Changes" folds headings={["Action", "What", "Name", "Detail"]}>
            {changes.map(({ action, kind, name, detail }, at) => (
              <tr key={at}>
                <td class="tight">
                  <Badge {...(ACTIONS[action] ?? { label: action, tone: "plain" })} />
                </td>
                <td class="tight">{kind}</td>
                <td class="tight">{name}</td>
                <td class="roomy">{detail}</td>
              </tr>
            ))}
          </Table>
        ) : (
          <p class="muted">No machine and nothing of Slurm changes.</p>
        )}
        <Facts
          facts={{
            Restarts: plan.restarts && `${plan.restarts.join(", ")}. Running jobs go on.`,
            "Price an hour": priceAfter && price(priceAfter) + was,
            "Billed by Google": plan.billed?.map((item) => <p key={item}>{item}</p>),
            "Waits until": plan.waitsUntil && `${moment(plan.waitsUntil)}, the next maintenance window`,
          }}
        />
      </Card>
      {Object.entries(JOB_EFFECTS).map(([kind, heading]) => {
        const affected = jobs.filter((job) => job.kind === kind);
        return (
          affected.length > 0 && (
            <Notice key={kind} tone={kind === "AWAITED" ? "plain" : "warn"}>
              <b>{heading}</b>
              {affected.slice(0, MOST_JOBS).map(({ id, user, cause }) => (
                <p key={id}>{joined(`Job ${id}`, user, cause)}</p>
              ))}
              {affected.length > MOST_JOBS && <p>and {plural(affected.length - MOST_JOBS, "more job")}</p>}
            </Notice>
          )
        );
      })}
    </>
  );
}
