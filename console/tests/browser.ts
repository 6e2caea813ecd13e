// Chromium, and the director that tests/e2e/test_console.py or the benchmark has prepared.
import { execFile, execFileSync } from "node:child_process";
import { promisify } from "node:util";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; these run through tests/e2e/test_console.py or bench/run`);
  return value;
}

export const PATIENCE_MS = 1000 * Number(process.env.HOSTLER_TEST_PATIENCE ?? 120);

export async function hostler(...words: string[]): Promise<string> {
  const [program = "", ...lead] = JSON.parse(setting("HOSTLER_COMMAND")) as string[];
  const running = promisify(execFile)(program, [...lead, ...words], { timeout: PATIENCE_MS, maxBuffer: 2 ** 26 });
  running.child.stdin?.end();
  return (await running).stdout.trim();
}

export const serverUrl = () => setting("HOSTLER_TEST_SERVER");

export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    // Nothing leaves this machine.
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--disable-gpu"],
  });
}

export interface Tab {
  page: Page;
  /** Uncaught errors, breaches of the security policy, and requests to anywhere else. */
  complaints: string[];
}

export async function openTab(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Tab> {
  const { origin } = new URL(url);
  const context = await browser.newContext({
    baseURL: `${origin}/console/`,
    viewport: { width: 1360, height: 820 },
    // Without a GPU, animations would take most of the tests' processor time.
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.stack ?? error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && complaints.push(line.text()));
  page.on("request", (request) => new URL(request.url()).origin === origin || complaints.push(request.url()));
  await page.goto(url);
  return { page, complaints };
}

export async function openAsOwner(browser: Browser, options?: BrowserContextOptions): Promise<Tab> {
  const tab = await openTab(browser, await hostler("console", "--no-browser"), options);
  await tab.page.getByRole("button", { name: "Sign out" }).waitFor();
  return tab;
}
