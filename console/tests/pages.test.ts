// On the cluster `lab` of tests/e2e/test_console.py, under `hostler serve`.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, confirm, field, link, openSection, row, sees, seriousViolations } from "./acts";
import { hostler, launch, openAsOwner, openTab, serverUrl } from "./browser";

const MARKUP = "<img src=x onerror=alert(1)>";

let browser: Browser;
let page: Page;
let complaints: string[];
let job: string;

beforeAll(async () => {
  browser = await launch();
  ({ page, complaints } = await openAsOwner(browser));
  job = await hostler("ssh", "lab", "--", `sbatch --parsable --hold -J '${MARKUP}' --wrap true`);
});
afterEach(() => expect(complaints).toEqual([]));
afterAll(() => browser.close());

const main = (of = page) => of.getByRole("main");

test("markup in a label, a job's name and a node's reason is text", async () => {
  await page.goto("clusters/lab");
  await sees(main(), `note=${MARKUP}`);
  expect(await main().locator("img").count()).toBe(0);

  await openSection(page, "Jobs");
  await link(page, job).click();
  await sees(row(page, job), MARKUP);
  await sees(page.getByRole("region", { name: "Why" }), /held/i);
  expect(await main().locator("img").count()).toBe(0);

  await page.goto("clusters/lab/nodes/lab-gpu-0");
  await button(page, "Drain").click();
  await field(page.getByRole("dialog"), "Reason").fill(MARKUP);
  await confirm(page, "Drain");
  await sees(row(page, "lab-gpu-0"), "Drained");
  await sees(page.locator(".facts"), MARKUP);
  expect(await hostler("ssh", "lab", "--", "sinfo -h -n lab-gpu-0 -o %E")).toContain(MARKUP);
  expect(await main().locator("img").count()).toBe(0);
});

test("nodes are resumed and replaced, by keyboard too", async () => {
  const made = async () =>
    /"name": "lab-gpu-0"[^}]*"createTime": "([^"]+)"/.exec(await hostler("nodes", "lab", "--format", "json"))?.[1];
  const before = await made();
  await page.goto("clusters/lab/nodes");
  await row(page, "lab-gpu-0").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("drained");
  await expect.poll(() => page.getByRole("row").count()).toBe(2);
  await field(page, "Select all listed nodes").press("Space");
  await button(page, "Resume").press("Enter");
  await confirm(page, "Resume");
  await sees(main(), "No node matches");

  await page.goto("clusters/lab/nodes");
  await link(page, "lab-login-001").press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees(page.locator(".panel h2"), "lab-gpu-0");
  await button(page, "Replace").click();
  await confirm(page, "Replace");
  await expect.poll(made).toSatisfy((now) => Boolean(now) && now !== before);
  await sees(row(page, "lab-gpu-0"), "Idle");
  await page.getByRole("radio", { name: "Logs" }).check();
  await page.getByRole("radio", { name: "slurmd" }).check();
  await sees(page.locator(".log"), "slurmd");
  await page.keyboard.press("Escape");
  await page.locator(".panel").waitFor({ state: "detached" });
});

test("a long list and a large map draw a part, and lead to any node", async () => {
  await page.goto("clusters/lab/nodes/lab-gpu-250");
  await row(page, "lab-gpu-250").waitFor();
  expect(await page.getByRole("row").count()).toBeLessThan(60);

  await openSection(page, "Topology");
  const rack = await page.locator(".rack svg").nth(1).boundingBox();
  await page.mouse.click((rack?.x ?? 0) + 34, (rack?.y ?? 0) + 10, { delay: 50 });
  await sees(page.locator(".panel h2"), /^lab-gpu-2$/);

  await page.goto("clusters/lab/topology");
  await page.locator(".rack").first().waitFor();
  await page.getByRole("radio", { name: "Health" }).focus();
  for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"])
    await page.keyboard.press(key);
  await sees(page.locator(".panel h2"), /^lab-gpu-3$/);
});

test.each([
  ["light", 1360],
  ["dark", 390],
] as const)(
  "in the %s theme at %i pixels, every page fits and axe-core finds nothing serious",
  async (colorScheme, width) => {
    const tab = await openAsOwner(browser, { colorScheme, viewport: { width, height: 800 } });
    const steps = ["basics", "compute", "network", "storage", "slurm", "users", "review"];
    const pages = {
      "": "lab",
      new: "Starter",
      "new/file": "Paste",
      "clusters/lab": "GPU use",
      "clusters/lab/nodes": "lab-gpu-0",
      "clusters/lab/nodes/lab-gpu-0": "Node set",
      "clusters/lab/topology": "Not placed",
      [`clusters/lab/jobs/${job}`]: "Submitted",
      "clusters/lab/accounts": /physics[^]*of 500\.00/,
      "clusters/lab/storage": "/data",
      "clusters/lab/events": "create done",
      "clusters/nowhere": "There is no cluster nowhere",
      ...Object.fromEntries(steps.map((step) => [`clusters/lab/edit/${step}`, step === "review" ? "Plan" : "Next"])),
    };
    const found = [];
    for (const [address, wanted] of Object.entries(pages)) {
      // As the Back button does, which spares loading axe-core again.
      await tab.page.evaluate((to) => {
        history.pushState(null, "", `/console/${to}`);
        dispatchEvent(new PopStateEvent("popstate"));
      }, address);
      await sees(main(tab.page), wanted);
      found.push(...(await seriousViolations(tab.page)));
      if (await main(tab.page).evaluate((it) => it.scrollWidth > it.clientWidth)) found.push(`${address} is too wide`);
    }
    expect([...found, ...tab.complaints]).toEqual([]);
    await tab.page.context().close();
  },
);

test("a viewer signs in with a token, and sees no button that it may not press", async () => {
  const { page: viewer } = await openTab(browser, `${serverUrl()}/console/clusters/lab/nodes/lab-gpu-0`);
  await field(viewer, "Token").fill("wrong");
  await button(viewer, "Sign in").click();
  await sees(viewer.getByRole("alert"), "unknown");
  expect(await seriousViolations(viewer)).toEqual([]);
  await field(viewer, "Token").fill(await hostler("token", "create", "vera", "--role", "viewer"));
  await button(viewer, "Sign in").click();
  await sees(viewer.locator(".panel"), "Node set");

  const changes = (of: Page) =>
    of
      .locator("a, button")
      .filter({ hasText: /^\s*(SSH|Edit|Delete|Drain|Resume|Replace|Cancel( job)?|Create cluster)$/ })
      .count();
  for (const address of ["", "clusters/lab/nodes/lab-gpu-0", `clusters/lab/jobs/${job}`]) {
    for (const each of [page, viewer]) {
      await each.goto(address || ".");
      await each.getByRole("row").nth(1).waitFor();
    }
    expect(await changes(page)).toBeGreaterThan(0);
    expect(await changes(viewer)).toBe(0);
  }
  await viewer.goto("clusters/lab/edit");
  await sees(main(viewer), "Only an editor");

  await viewer.goto("clusters/lab");
  await hostler("token", "revoke", "vera");
  await field(viewer, "Token").waitFor();
  await viewer.context().close();
});

test("a page from another origin can neither change anything nor open the terminal", async () => {
  const elsewhere = createServer((_, reply) =>
    reply.setHeader("Content-Type", "text/html").end("<title>Elsewhere</title>"),
  );
  await once(elsewhere.listen(0, "127.0.0.1"), "listening");
  // On the same host, so the browser sends it the cookie. It is even given the key, which it could not read.
  const foreign = await page.context().newPage();
  await foreign.goto(`http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}/`);
  const target = {
    api: new URL("/hostler/v1/", page.url()).href,
    key: await page.evaluate(() => localStorage.getItem("hostler.key") ?? ""),
  };
  const attempt = (from: Page) =>
    from.evaluate(async ({ api, key }) => {
      const drain = {
        method: "POST",
        credentials: "include",
        body: '{"kind": "DRAIN", "nodes": ["gpu-0"], "reason": "by a page"}',
      } as const;
      for (const how of [{ mode: "no-cors" }, { headers: { "Hostler-Key": key } }] as const) {
        await fetch(`${api}clusters/lab/node-actions`, { ...drain, ...how }).catch(() => undefined);
      }
      const socket = new WebSocket(`${api.replace("http", "ws")}clusters/lab/terminal`, [
        "hostler.terminal",
        `key.${key}`,
      ]);
      const opened = await new Promise((resolve) => {
        socket.onopen = () => resolve(true);
        socket.onerror = () => resolve(false);
      });
      socket.close();
      return opened;
    }, target);
  const reason = () => hostler("ssh", "lab", "--", "sinfo -h -n lab-gpu-0 -o %E");

  expect(await attempt(foreign)).toBe(false);
  expect(await reason()).toBe("none");

  // The same requests do their work from the console's own page.
  expect(await attempt(page)).toBe(true);
  await expect.poll(reason).toContain("by a page");
  await foreign.close();
  elsewhere.close();
});

test("a lost connection is shown, and the page comes back with it", async () => {
  await page.goto("clusters/lab/nodes");
  await row(page, "lab-gpu-0").waitFor();
  await page.context().setOffline(true);
  await sees(page.getByRole("alert"), "Disconnected since");
  expect(await row(page, "lab-gpu-0").count()).toBe(1);

  await hostler("nodes", "resume", "lab", "gpu-0");
  await page.context().setOffline(false);

  await sees(row(page, "lab-gpu-0"), "Idle");
  expect(await page.getByRole("alert").count()).toBe(0);
});
