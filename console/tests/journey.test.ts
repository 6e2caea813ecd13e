// One cluster's life, from an empty director to an empty one. Each test goes on where the last ended.
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import {
  button,
  confirm,
  field,
  link,
  openSection,
  openStep,
  row,
  runInTerminal,
  sees,
  seriousViolations,
} from "./acts";
import { hostler, launch, openAsOwner } from "./browser";

let browser: Browser;
let page: Page;
let complaints: string[];

beforeAll(async () => {
  browser = await launch();
  ({ page, complaints } = await openAsOwner(browser, { permissions: ["clipboard-read", "clipboard-write"] }));
});
afterEach(() => expect(complaints).toEqual([]));
afterAll(() => browser.close());

const title = () => page.getByRole("heading", { level: 1 });

test("an empty list leads to a ready cluster in two clicks", async () => {
  expect(page.url()).not.toContain("code=");
  expect(await seriousViolations(page)).toEqual([]);
  await link(page, "Use the starter cluster").click();
  await sees(page.getByRole("group", { name: "the command" }), "hostler deploy starter.yaml");
  await sees(page.getByRole("group", { name: "the file" }), "machineType: n2-standard-2");
  await sees(page.getByRole("group", { name: "Changes" }), "controller");

  await button(page, "Create cluster").click();

  await sees(title(), "starter is ready");
  expect(await page.getByRole("img", { name: "Done" }).count()).toBeGreaterThan(2);
  expect(await seriousViolations(page)).toEqual([]);
  await link(page, "Open the cluster").click();
  await sees(page.locator(".title"), "Ready");
  await openSection(page, "Nodes");
  await sees(row(page, "starter-cpu-0"), "Idle");
});

test("the terminal runs srun, and has colours, a size and paste", async () => {
  await button(page, "SSH").click();
  const screen = page.locator(".xterm-rows");
  await sees(screen, "@starter-login-001");

  await runInTerminal(page, "srun hostname", /^starter-cpu-0/m);

  await runInTerminal(page, String.raw`printf '\e[31m%s\e[0m\n' SCAR''LET`, /SCARLET/);
  expect(await screen.getByText("SCARLET").evaluate((text) => getComputedStyle(text).color)).toBe("rgb(255, 133, 133)");
  const lines = () => screen.locator("> div").count();
  const before = await lines();
  await button(page, "Enlarge the terminal").click();
  await expect.poll(lines).toBeGreaterThan(before);
  await runInTerminal(page, "stty size", new RegExp(`^${await lines()}\\s\\d+`, "m"));
  await button(page, "Shrink the terminal").click();
  await page.evaluate(() => navigator.clipboard.writeText("echo $((6 * 7)) pästed"));
  await page.locator(".screen textarea").press("Control+V");
  await sees(screen, "pästed");
  await page.keyboard.press("Enter");
  await sees(screen, /^42\spästed/m);
  expect(await seriousViolations(page)).toEqual([]);
});

test("a dynamic node appears for a job, which can be cancelled", async () => {
  await sees(row(page, "starter-cpu-1"), "Off");

  await runInTerminal(page, "sbatch -J nap -w starter-cpu-1 --wrap 'sleep 1000'", /Submitted/);

  await sees(row(page, "starter-cpu-1"), "Busy");
  await page.getByRole("button", { name: "Close the terminal" }).click();
  await openSection(page, "Jobs");
  const job = page.getByRole("row").filter({ hasText: "nap" });
  await sees(job, "Running");
  await job.getByRole("button", { name: "Cancel job" }).click();
  await confirm(page, "Cancel job");
  await sees(job, "Cancelled");
});

test("a drill turns a node red, and it mends", async () => {
  await openSection(page, "Topology");
  const cell = page.getByRole("link", { name: "cpu-0" });
  const mark = () => cell.evaluate((element) => getComputedStyle(element).boxShadow);
  const [green, red] = ["rgb(46, 163, 107)", "rgb(220, 61, 67)"];
  await expect.poll(mark).toContain(green);

  // Without the stock-out it could be mended before the page has looked.
  await hostler("fault", "starter", "stockout", "cpu");
  await hostler("fault", "starter", "crash", "cpu-0");
  await expect.poll(mark).toContain(red);
  await hostler("fault", "starter", "clear", "cpu");

  // It is suspect if its new machine is on the host that failed.
  await sees(cell, /Healthy|Suspect/);
  await cell.click();
  await sees(page.locator(".panel .badge"), "Idle");
  await page.getByRole("radio", { name: "History" }).check();
  await sees(page.locator(".timeline"), "Fault: lost");
  expect(await seriousViolations(page)).toEqual([]);
});

test("an edit of a count shows its plan, and is carried out", async () => {
  await link(page, "Edit").click();
  await field(page, "Static nodes").fill("2");
  await openStep(page, "Review");
  await sees(page.getByRole("group", { name: "Changes" }), "cpu");

  await button(page, "Apply changes").click();

  await sees(title(), "starter is up to date");
  await link(page, "Open the cluster").click();
  await sees(page.locator(".figures"), "2 static, up to 3 dynamic");
  await openSection(page, "Nodes");
  await sees(row(page, "starter-cpu-4"), "Off");
  await sees(row(page, "starter-cpu-1"), "Idle");
});

test("deleting asks for the name", async () => {
  await button(page, "Delete").click();
  const name = field(page, "Type the cluster’s name to confirm");
  await name.fill("start");
  expect(await button(page, "Delete cluster").isDisabled()).toBe(true);
  await name.fill("starter");
  expect(await seriousViolations(page)).toEqual([]);

  await name.press("Enter");

  await sees(title(), "starter is deleted");
  await link(page, "All clusters").click();
  await sees(page.getByRole("main"), "No clusters yet");
  expect(await hostler("list", "--format", "json")).not.toContain("starter");
  expect(await page.evaluate(() => performance.getEntriesByType("navigation")[0]?.name)).toMatch(/\/console\/(#|$)/);
});
