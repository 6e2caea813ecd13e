// For bench/benchmarks/console_scrolling.py: scrolls the long pages of a cluster, and prints the frames' times as JSON.
import { launch, openAsOwner } from "./browser";

const SECONDS = 8;
// As a hard flick of a touchpad.
const PIXELS_A_SECOND = 3000;
const PAGES = { nodes: ".long-table", topology: ".map", jobs: ".long-table" };

/** Runs in the page. Turns round at each end. */
async function scroll(list: Element, { seconds, speed }: { seconds: number; speed: number }): Promise<number[]> {
  const frame = () => new Promise(requestAnimationFrame);
  const range = list.scrollHeight - list.clientHeight;
  const start = await frame();
  const gaps = [];
  for (let last = start; last - start < 1000 * seconds;) {
    list.scrollTop = range - Math.abs(((((last - start) / 1000) * speed) % (2 * range)) - range);
    const now = await frame();
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}

const browser = await launch();
try {
  const { page, complaints } = await openAsOwner(browser);
  const results: Record<string, { items: number; frames: number[] }> = {};
  for (const [name, selector] of Object.entries(PAGES)) {
    await page.goto(`clusters/${process.argv[2] ?? ""}/${name}`);
    await page.locator(`${selector} :is(a, path)`).first().waitFor();
    const counts = await page.locator(name === "topology" ? ".legend b" : ".count >> nth=0").allInnerTexts();
    results[name] = {
      items: counts.reduce((sum, text) => sum + Number(text.replaceAll(",", "")), 0),
      frames: await page.locator(selector).evaluate(scroll, { seconds: SECONDS, speed: PIXELS_A_SECOND }),
    };
  }
  if (complaints.length) throw new Error(complaints.join("\n"));
  console.log(JSON.stringify(results));
} finally {
  await browser.close();
}
