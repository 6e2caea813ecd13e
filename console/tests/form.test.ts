// The form, beside the cluster `lab` of tests/e2e/test_console.py. Every cluster here is a local one.
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, field, group, link, openStep, sees } from "./acts";
import { hostler, launch, openAsOwner } from "./browser";

let browser: Browser;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  browser = await launch();
  ({ page, complaints } = await openAsOwner(browser));
});
afterEach(() => expect(complaints).toEqual([]));
afterAll(() => browser.close());

const faultBeside = (label: string) => page.locator(".field", { has: field(page, label) }).locator(".fault");

async function savedFile(): Promise<string> {
  await openStep(page, "Review");
  await sees(page.getByRole("group", { name: "Changes" }), "controller");
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: /^Save / }).click();
  return (await download).path();
}

const expanded = async (file: string): Promise<unknown> =>
  JSON.parse(await hostler("expand", file, "--format", "json"));

test("the director's faults show beside their fields, outlast a reload, and hold back the plan", async () => {
  await page.goto("new");
  await page.getByRole("link", { name: "From scratch" }).click();
  await field(page, "Name").fill("My Lab");
  await sees(faultBeside("Name"), 'did you mean "my-lab"');
  await openStep(page, "Compute");
  await field(page, "Static nodes").fill("two");
  await page.reload();
  await sees(faultBeside("Static nodes"), "not a whole number");

  await openStep(page, "Review");
  await sees(page.getByRole("alert"), "2 faults to mend first");
  expect(await button(page, "Create cluster").count()).toBe(0);

  await openStep(page, "Compute");
  await field(page, "Static nodes").fill("2");
  await openStep(page, "Basics");
  await field(page, "Name").fill("lab");
  await openStep(page, "Review");
  await sees(page.getByRole("alert"), "There is a cluster lab already");
  expect(await button(page, "Create cluster").isDisabled()).toBe(true);
});

test("every step reaches the file", async () => {
  const reservation = "projects/p/zones/us-central1-a/reservations/r";
  const fill = async (title: string, values: Record<string, string>) => {
    for (const [label, value] of Object.entries(values)) {
      const control = field(group(page, title), label);
      if (await control.evaluate(({ tagName }) => tagName === "SELECT")) await control.selectOption(value);
      else await control.fill(value);
    }
  };
  await page.goto("new/basics?scratch=true");
  await fill("The cluster", { Name: "made" });
  await link(page, "Next: Compute").click();
  await fill("Node set cpu", { Capacity: "Spot", "Termination action": "Stop the machine", Name: "spot" });
  await button(page, "Add a node set").click();
  await button(page, "Add a node set").click();
  await fill("Node set cpu2", { Capacity: "Flex-start", "Machine type": "a3-highgpu-8g", "Time limit": "2h" });
  await fill("Node set cpu3", { Capacity: "Reservation", Reservation: reservation, Block: "b" });
  await link(page, "Next: Network").click();
  await page.getByRole("radio", { name: "Shared VPC" }).check();
  await fill("The cluster’s network", { "Host project": "host", Network: "wide", Subnetwork: "part" });
  await link(page, "Next: Storage").click();
  await button(page, "Add storage").click();
  await fill("Storage data", { Kind: "New Managed Lustre", "Mounted at": "/scratch" });
  await link(page, "Next: Slurm").click();
  await fill("Login nodes", { Count: "2" });
  await fill("Node set spot", { Image: "my-image", "Boot disk size in GB": "80" });
  await button(page, "Add a prolog").click();
  await fill("Prolog and epilog", { "Prolog 1": "echo before" });
  await button(page, "Add a partition").click();
  await field(group(page, "Partition main"), "cpu2").uncheck();
  await link(page, "Next: Users and limits").click();
  await button(page, "Add an account").click();
  await fill("Account account1", { Budget: "90", "The budget is for": "A week" });
  await button(page, "Add a user").click();
  await field(group(page, "User user1"), "account1").check();
  await group(page, "User user1").getByText("Limits").click();
  await fill("User user1", { "Running jobs": "3" });
  await field(group(page, "Account account1"), "Name").fill("physics");

  expect(await expanded(await savedFile())).toMatchObject({
    name: "made",
    computeResources: {
      cpu: { config: { newSpotInstances: { terminationAction: "STOP" } } },
      cpu2: { config: { newFlexStartInstances: { machineType: "a3-highgpu-8g", maxDuration: "7200s" } } },
      cpu3: { config: { newReservedInstances: { reservationBlock: `${reservation}/reservationBlocks/b` } } },
    },
    networkResources: {
      net: { config: { existingNetwork: { subnetwork: "projects/host/regions/us-central1/subnetworks/part" } } },
    },
    storageResources: { data: { config: { newLustre: { lustre: "made-data" } } } },
    orchestrator: {
      slurm: {
        loginNodes: { count: "2" },
        nodeSets: [
          { id: "spot", computeInstance: { bootDisk: { image: "my-image", sizeGb: "80" } } },
          { id: "cpu2", storageConfigs: [{ id: "data", localMount: "/scratch" }] },
          { id: "cpu3" },
        ],
        partitions: [{ id: "main", nodeSetIds: ["spot", "cpu3"] }],
        prologBashScripts: ["echo before"],
      },
    },
    accounting: { accounts: [{ name: "physics", budget: { amount: 90, period: "WEEK" } }] },
    users: [{ name: "user1", accounts: ["physics"], maxJobs: "3" }],
  });
});

test("a pasted file's faults name their lines, and a sound one comes out as it went in", async () => {
  const example = new URL("../../examples/campus.yaml", import.meta.url).pathname;
  await page.goto("new/file");
  await field(page, "The file’s text").fill("name: x\nnodeSets:\n  - {id: a, machinType: n2-standard-2}\n");
  await sees(page.getByRole("alert"), /Line 3.*machineType/);
  expect(await button(page, "Open in the form").isDisabled()).toBe(true);

  await field(page, "The file’s text").fill(readFileSync(example, "utf8"));
  await button(page, "Open in the form").click();

  expect(await expanded(await savedFile())).toEqual(await expanded(example));
});

test("an edit keeps what the form does not show, and the scripts stay skipped", async () => {
  const spec = async () => (JSON.parse(await hostler("describe", "lab", "--format", "json")) as { spec: object }).spec;
  const before = await spec();
  expect(before).toHaveProperty("orchestrator.slurm.config.MinJobAge");
  await page.goto("clusters/lab/edit/basics");
  await field(page, "Description").fill("Edited");
  await openStep(page, "Review");
  await sees(page.getByRole("group", { name: "the command" }), "--skip-scripts");

  await button(page, "Apply changes").click();

  await sees(page.getByRole("heading", { level: 1 }), "lab is up to date");
  expect(await spec()).toEqual({ ...before, description: "Edited" });
});

test("storage goes only with consent, and never by a plan that has gone stale", async () => {
  await page.goto("clusters/lab/edit/storage");
  await button(page, "Remove Storage data").click();
  await openStep(page, "Review");
  await sees(page.getByRole("group", { name: "Changes" }), /Remove\s+storage/);
  expect(await button(page, "Apply changes").isDisabled()).toBe(true);
  await page.getByRole("checkbox", { name: "Delete the storage" }).check();

  const other = await page.context().newPage();
  await other.goto("clusters/lab/edit");
  await field(other, "Dynamic nodes").fill("301");
  await openStep(other, "Review");
  await button(other, "Apply changes").click();
  await sees(other.getByRole("heading", { level: 1 }), "lab is up to date");
  await button(page, "Apply changes").click();

  await sees(page.getByRole("alert"), "changed since");
  await sees(page.getByRole("main"), "after this edit began");
  await sees(page.getByRole("group", { name: "Changes" }), "lab-gpu-301");
  expect(await hostler("describe", "lab", "--format", "json")).toContain("lab-data");
});
