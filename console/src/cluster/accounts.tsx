import { Fragment } from "preact";
import { useLive } from "../api/live";
import type { Account, Cluster, Limit, Use } from "../api/types";
import { clusterRoute } from "../lib/address";
import { count, dayOf, decimal, joined, money, percent, plural } from "../lib/format";
import { groupedBy } from "../lib/rows";
import { Card, Table } from "../ui/card";
import { Badge, Chips, Facts, Meter, None } from "../ui/marks";
import { Loaded } from "../ui/states";

interface Goodput {
  gpuHours?: number;
  wastedGpuHours?: number;
  share?: number;
  interruptedRuns?: number;
}

const NEARLY_SPENT = 0.8;
// These read Slurm's job history, which is dear.
const POLL_SECONDS = 15;

const Limits = ({ limits = [] }: { limits?: Limit[] }) => (
  <Chips items={limits.map(({ key, value = "" }) => `${key} ${value}`)} />
);

function Budget({ budget }: Pick<Account, "budget">) {
  if (!budget) return <None />;
  const { amount = 0, spent = 0, period = "", periodEnd, exhausted } = budget;
  const share = amount ? spent / amount : 1;
  return (
    <div class="budget">
      <span class="row">
        {money(spent)} of {money(amount)} {exhausted && <Badge tone="bad" label="Spent" />}
      </span>
      <Meter share={share} tone={exhausted ? "bad" : share >= NEARLY_SPENT ? "warn" : "busy"} />
      <p class="hint">{periodEnd ? joined(`This ${period}`, `renews ${dayOf(Date.parse(periodEnd))}`) : "In total"}</p>
    </div>
  );
}

function UseCells({ usage = {} }: { usage?: Use }) {
  return (
    <>
      <td class="number">{count(usage.jobs)}</td>
      <td class="number">{decimal(usage.cpuHours)}</td>
      <td class="number">{decimal(usage.gpuHours)}</td>
      <td class="number">{money(usage.cost)}</td>
    </>
  );
}

function Branch({ below, parent, depth }: { below: Map<string, Account[]>; parent: string; depth: number }) {
  const indent = (level: number) => ({ paddingLeft: `${16 + 18 * level}px` });
  return (
    <>
      {below.get(parent)?.map(({ name, limits, budget, usage, members = [] }) => (
        <Fragment key={name}>
          <tr>
            <th scope="row" style={indent(depth)}>
              {name}
            </th>
            <td>
              <Budget budget={budget} />
            </td>
            <td>
              <Limits limits={limits} />
            </td>
            <UseCells usage={usage} />
          </tr>
          {members.map((member) => (
            <tr key={member.user} class="member">
              <td style={indent(depth + 1)}>{member.user}</td>
              <td />
              <td>{member.limits && <Limits limits={member.limits} />}</td>
              <UseCells usage={member.usage} />
            </tr>
          ))}
          <Branch below={below} parent={name} depth={depth + 1} />
        </Fragment>
      ))}
    </>
  );
}

export function Accounts({ cluster }: { cluster: Cluster }) {
  const live = useLive<{ accounts?: Account[]; qos?: { name: string; limits?: Limit[] }[] }>(
    clusterRoute(cluster, ["accounts"]),
    POLL_SECONDS,
  );
  const goodput = useLive<{ goodput?: Goodput }>(clusterRoute(cluster, ["usage"]), 4 * POLL_SECONDS).data?.goodput;
  return (
    <Loaded live={live}>
      {({ accounts = [], qos }) => (
        <>
          <Card title="Accounts and their users" aside={<span class="muted">Use in the last 30 days</span>}>
            <Table
              label="Accounts"
              headings={["Name", "Budget", "Limits", "#Jobs", "#CPU hours", "#GPU hours", "#Cost"]}
            >
              <Branch below={groupedBy(accounts, ({ parent = "" }) => parent)} parent="" depth={0} />
            </Table>
          </Card>
          <div class="two-to-one">
            {qos && (
              <Card title="Qualities of service">
                <Table label="Qualities of service" headings={["QOS", "Limits"]}>
                  {qos.map(({ name, limits }) => (
                    <tr key={name}>
                      <th scope="row">{name}</th>
                      <td>
                        <Limits limits={limits} />
                      </td>
                    </tr>
                  ))}
                </Table>
              </Card>
            )}
            {goodput && (
              <Card title="Goodput" aside={<span class="muted">Since its creation</span>}>
                <Facts
                  facts={{
                    Useful: percent(goodput.share ?? 0),
                    "GPU hours": decimal(goodput.gpuHours),
                    "Lost to faults": `${decimal(goodput.wastedGpuHours)}, in ${plural(goodput.interruptedRuns ?? 0, "run")}`,
                  }}
                />
              </Card>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}
