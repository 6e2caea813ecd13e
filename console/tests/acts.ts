// What the tests do on a page, as a user would name it.
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

type Within = Page | Locator;

export const button = (within: Within, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Within, name: string) => within.getByRole("link", { name, exact: true });
export const field = (within: Within, name: string) => within.getByLabel(name, { exact: true });
export const group = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const row = (page: Page, name: string) => page.getByRole("row").filter({ has: link(page, name) });

export const openSection = (page: Page, name: string) =>
  link(page.getByRole("navigation", { name: "Cluster" }), name).click();
export const openStep = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Steps" }).getByRole("link", { name }).click();
export const confirm = (page: Page, verb: string) => button(page.getByRole("dialog"), verb).click();

/** A failure shows what was there instead. */
export async function sees(where: Locator, wanted: string | RegExp): Promise<void> {
  await expect.poll(async () => (await where.allInnerTexts()).join("\n")).toMatch(wanted);
}

export async function runInTerminal(page: Page, command: string, wanted: RegExp): Promise<void> {
  await page.locator(".screen:not([hidden]) textarea").focus();
  await page.keyboard.type(`clear; ${command}\n`);
  await sees(page.locator(".screen:not([hidden]) .xterm-rows"), wanted);
}

export async function seriousViolations(page: Page): Promise<string[]> {
  await page.locator(".loading").first().waitFor({ state: "detached" });
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] }),
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary = "" }) => `${page.url()}: ${id}: ${html}: ${failureSummary}`),
    );
}
