import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { append, get, type JsonObject, objectAt, type Path, set } from "../lib/json";
import { matching } from "../lib/rows";
import { useForm } from "./draft";
import { freeName, namesAt, PARTITIONS, repoint, USES } from "./edits";
import { Add, asOptions, Group, Lines, More, Name, Picks, Select, Text, Toggle } from "./fields";

const MOST_SHOWN = 20;
const USERS = ["users"];
const ACCOUNTS = ["accounting", "accounts"];
const QOS = ["accounting", "qos"];

const RESOURCES = "As cpu=8,mem=32G,gres/gpu=2.";
const TIME = "As 12:00:00 or 7d.";
type Limit = [key: string, label: string, hint?: string];
const COMMON_LIMITS: Limit[] = [
  ["grpTres", "Resources at once", RESOURCES],
  ["maxTresPerJob", "Resources of one job", RESOURCES],
  ["maxWall", "Time of one job", TIME],
];
const MEMBER_LIMITS: Limit[] = [...COMMON_LIMITS, ["maxJobs", "Running jobs"], ["maxSubmitJobs", "Submitted jobs"]];
const QOS_LIMITS: Limit[] = [
  ...COMMON_LIMITS,
  ["maxTresPerUser", "Resources of one user", RESOURCES],
  ["maxJobsPerUser", "Running jobs of one user"],
  ["maxJobsPerAccount", "Running jobs of one account"],
];
const PERIODS = {
  DAY: "A day",
  WEEK: "A week",
  MONTH: "A month",
  QUARTER: "A quarter",
  YEAR: "A year",
  TOTAL: "All time",
};

/** Slurm enforces limits only with an accounting section. */
const enforcing = (spec: JsonObject) => (get(spec, ["accounting"]) ? spec : set(spec, ["accounting"], {}));

function Limits({ at, limits }: { at: Path; limits: Limit[] }) {
  const { spec } = useForm();
  const given = limits.filter(([key]) => get(spec, [...at, key])).length;
  return (
    <More title={given ? `Limits (${given})` : "Limits"}>
      {limits.map(([key, label, hint]) => (
        <Text
          key={key}
          label={label}
          path={[...at, key]}
          placeholder="No limit"
          hint={hint}
          write={(old, text) => set(enforcing(old), [...at, key], text || undefined)}
        />
      ))}
    </More>
  );
}

interface ListProps {
  title: string;
  noun: string;
  add: string;
  list: Path;
  uses: Path[];
  about: string;
  children: (at: Path, name: string) => ComponentChildren;
}

function NamedList({ title, noun, add, list, uses, about, children }: ListProps) {
  const { spec, change } = useForm();
  const names = namesAt(spec, list, "name");
  const [filter, setFilter] = useState("");
  // The last ones, so that one just added is among them.
  const shown = matching([...names.entries()], filter, ([, name]) => [name]).slice(-MOST_SHOWN);
  function added(old: JsonObject): JsonObject {
    setFilter("");
    return append(old, list, { name: freeName(`${noun.toLowerCase()}${names.length + 1}`, names) });
  }
  return (
    <>
      <div>
        <h2>{title}</h2>
        <p class="muted">{about}</p>
      </div>
      {(names.length > MOST_SHOWN || filter) && (
        <label class="field">
          <span>
            Showing {count(shown.length)} of {count(names.length)}. Find by name:
          </span>
          <input value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
        </label>
      )}
      {shown.map(([index, name]) => {
        const at = [...list, index];
        return (
          <Group
            key={index}
            title={`${noun} ${name}`}
            onRemove={() => change((old) => repoint(set(old, at, undefined), uses, name))}
          >
            <Name
              label="Name"
              path={[...at, "name"]}
              value={name}
              taken={names}
              rename={(old, to) => repoint(set(old, [...at, "name"], to), uses, name, to)}
            />
            {children(at, name)}
          </Group>
        );
      })}
      <div>
        <Add edit={added}>{add}</Add>
      </div>
    </>
  );
}

export function Users() {
  const { spec } = useForm();
  const accounts = namesAt(spec, ACCOUNTS, "name");
  const qos = namesAt(spec, QOS, "name");
  return (
    <>
      <NamedList
        title="Users"
        noun="User"
        add="Add a user"
        list={USERS}
        uses={[]}
        about="The cluster’s owner has a login with sudo already."
      >
        {(at) => (
          <>
            <Select
              label="Rights in Slurm"
              path={[...at, "adminLevel"]}
              options={{ "": "User", OPERATOR: "Operator", ADMINISTRATOR: "Administrator" }}
            />
            <Toggle label="May use sudo" path={[...at, "sudo"]} />
            <Picks label="Accounts" path={[...at, "accounts"]} names={accounts} />
            <Picks label="Qualities of service" path={[...at, "qos"]} names={qos} />
            <Picks label="Only these partitions" path={[...at, "partitions"]} names={namesAt(spec, PARTITIONS, "id")} />
            <Lines label="SSH keys" path={[...at, "sshKeys"]} hint="Public keys, one a line." />
            <Limits at={at} limits={MEMBER_LIMITS} />
          </>
        )}
      </NamedList>
      <NamedList
        title="Accounts"
        noun="Account"
        add="Add an account"
        list={ACCOUNTS}
        uses={USES.account}
        about="Jobs are charged to an account, which may have limits and a budget."
      >
        {(at, name) => (
          <>
            <Select
              label="Parent"
              path={[...at, "parent"]}
              options={{ "": "root", ...asOptions(accounts.filter((other) => other !== name)) }}
            />
            <Text
              label="Budget"
              path={[...at, "budget", "amount"]}
              numeric
              placeholder="None"
              write={(old, amount) =>
                set(
                  old,
                  [...at, "budget"],
                  amount ? { period: "MONTH", ...objectAt(old, [...at, "budget"]), amount } : undefined,
                )
              }
              hint="In the currency of the node sets’ prices."
            />
            {get(spec, [...at, "budget"]) && (
              <Select label="The budget is for" path={[...at, "budget", "period"]} options={PERIODS} />
            )}
            <Text label="Fair share" path={[...at, "fairshare"]} placeholder="1" />
            <Picks label="Qualities of service" path={[...at, "qos"]} names={qos} />
            <Limits at={at} limits={MEMBER_LIMITS} />
          </>
        )}
      </NamedList>
      <NamedList
        title="Qualities of service"
        noun="QOS"
        add="Add a QOS"
        list={QOS}
        uses={USES.qos}
        about="A job asks for one, and gets its priority and its limits."
      >
        {(at, name) => (
          <>
            <Text label="Priority" path={[...at, "priority"]} numeric placeholder="0" />
            <Picks label="Preempts" path={[...at, "preempt"]} names={qos.filter((other) => other !== name)} />
            <Limits at={at} limits={QOS_LIMITS} />
          </>
        )}
      </NamedList>
    </>
  );
}
