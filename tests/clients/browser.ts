// A browser, and a ring with a worker in it, for the board's tests.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { after, afterEach } from "node:test";
import { type BrowserContextOptions, type Locator, type Page, chromium } from "playwright-core";
import { call, key, newRing, url } from "./chorus.js";

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await chromium.launch({ executablePath, args });
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
after(() => browser.close());

// The board ignores a click on a button that came under the pointer in the last 600 ms.
const LOOKING_MILLIS = 700;

export type Task = { id: string; state: string; title: string; body: string; priority: number; assignee: string | null; [field: string]: unknown };
export const getTask = (task_id: string) => call<Task>("tasks.get", { task_id });

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const row = (page: Page, text: string) => page.locator("[data-rows] > li").filter({ hasText: text });

export async function lookThenPress(within: Locator, name: string, clickCount = 1) {
  await button(within, name).hover();
  await within.page().waitForTimeout(LOOKING_MILLIS);
  await button(within, name).click({ clickCount, delay: 60 });
}
export const press = (page: Page, name: string) => lookThenPress(page.locator("body"), name);

export async function logIn(query: string, options: BrowserContextOptions & { as?: string; at?: string } = {}): Promise<Page> {
  const { as = key, at = url, ...settings } = options;
  const page = await (await browser.newContext(settings)).newPage();
  await page.goto(`${at}/board?${query}`);
  await page.getByLabel("API key").fill(as);
  await button(page, "Log in").click();
  await page.locator("#page").waitFor();
  return page;
}

/** Adds one file with these lines. */
export function patchOf(path: string, lines: string[]) {
  const patch = `@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
  return { path, added: lines.length, removed: 0, patch };
}

export async function staffedRing() {
  const ring = await newRing();
  const { api_key } = await call<{ api_key: string }>("identities.create", { name: ring, rings: [ring] });
  const work = <Result = { id: string }>(method: string, params: object) => call<Result>(method, { ...params, transition_id: randomUUID() }, api_key);
  const create = async (title: string, fields: object = {}) => (await call("tasks.create", { ring, title, ...fields })).id;
  const claim = async (task_id: string) => {
    const { run } = await work<{ run: { id: string; claim_lock: string } }>("tasks.claim", { task_id });
    return { task_id, run_id: run.id, claim_lock: run.claim_lock };
  };
  const start = async (title: string, fields: object = {}) => claim(await create(title, fields));
  const ask = async (title: string, fields: object = {}) => {
    const { task_id, claim_lock } = await start(title);
    await work("tasks.ask", { task_id, claim_lock, question: `What about ${title}?`, ...fields });
    return task_id;
  };
  const end = async (title: string, state: string) => {
    const { task_id, run_id } = await start(title);
    await work("runs.terminate", { run_id, state, summary: "over" });
    return task_id;
  };
  const submit = async (task_id: string, delivery: object) => {
    const { run_id } = await claim(task_id);
    const { id } = await work("deliveries.create", { run_id, ...delivery });
    await work("runs.submit", { run_id });
    return id;
  };
  return { ring, workersKey: api_key, work, create, start, ask, end, submit };
}
