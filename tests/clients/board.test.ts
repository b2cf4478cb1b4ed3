import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import axe from "axe-core";
import { type Page, chromium } from "playwright-core";
import { call, key, newRing, url } from "./chorus.js";

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await chromium.launch({ executablePath, args });
after(() => browser.close());

type Task = { id: string; state: string; title: string; body: string; priority: number; assignee: string | null };
const task = (task_id: string) => call<Task>("tasks.get", { task_id });

async function logIn(ring: string, colorScheme: "light" | "dark" = "light"): Promise<Page> {
  const page = await browser.newPage({ colorScheme });
  await page.goto(`${url}/board?ring=${ring}`);
  await page.getByLabel("API key").fill(key);
  await page.getByRole("button", { name: "Log in" }).click();
  await page.getByRole("heading", { name: "Needs you" }).waitFor();
  return page;
}

/** A ring with a worker, and a way to have it start a task and make one more call. */
async function staffedRing() {
  const ring = await newRing();
  const { api_key } = await call<{ api_key: string }>("identities.create", { name: ring, rings: [ring] });
  const work = (method: string, params: object) => call<{ run: { id: string; claim_lock: string } }>(method, { ...params, transition_id: randomUUID() }, api_key);
  const start = async (fields: object) => {
    const task_id = (await call("tasks.create", { ring, ...fields })).id;
    const { run } = await work("tasks.claim", { task_id });
    return { task_id, run_id: run.id, claim_lock: run.claim_lock };
  };
  return { ring, work, start };
}

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const column = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

test("a wrong key is refused, and logging out ends the session", async () => {
  const page = await logIn(await newRing());
  assert.equal(await page.evaluate("document.cookie"), "");
  await page.getByText("admin", { exact: true }).click();
  await press(page, "Log out");
  await page.getByLabel("API key").fill("cho_wrong");
  await press(page, "Log in");
  assert.match(await page.getByRole("alert").innerText(), /not known/);
});

test("a change shows without a reload, and spares what is being typed", async () => {
  const { ring, work, start } = await staffedRing();
  const { task_id, claim_lock } = await start({ title: "asking" });
  await work("tasks.ask", { task_id, claim_lock, question: "Which table?" });
  const page = await logIn(ring);
  await page.getByLabel("Your answer").fill("The new");
  await start({ title: "made later" });
  await column(page, "In flight").getByText(/lease 1[45]:\d\d/).waitFor();

  await page.getByLabel("Your answer").pressSequentially(" one");
  await press(page, "Answer");
  await column(page, "Ready").getByText("asking").waitFor();
  assert.equal((await call<{ answers: { reason: string }[] }>("tasks.context", { task_id })).answers[0].reason, "The new one");
});

test("a task is created, edited, commented on and cancelled", async () => {
  const page = await logIn(await newRing());
  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Title").fill("from the board");
  await page.getByLabel("Body").fill("\none\ntwo");
  await page.getByLabel("Assignee").fill("nobody");
  await press(page, "Create task");
  assert.match(await page.getByRole("alert").innerText(), /nobody/);
  await page.getByLabel("Assignee").fill("admin");
  await press(page, "Create task");
  await column(page, "Ready").getByText("from the board").click();

  await page.getByText("Edit", { exact: true }).click();
  const task_id = new URL(page.url()).searchParams.get("task") ?? "";
  await call("tasks.update", { task_id, priority: 4 });
  await page.getByLabel("Title").fill("renamed");
  await page.getByLabel("Assignee").fill("");
  await press(page, "Save");
  await page.getByRole("heading", { name: "renamed" }).waitFor();
  const { body, priority, assignee } = await task(task_id);
  assert.deepEqual([body, priority, assignee], ["\none\ntwo", 4, null]);

  await page.getByLabel("Add a comment").fill("mind the tabs");
  await press(page, "Comment");
  await page.locator("#comments").getByText("mind the tabs").waitFor();
  await press(page, "Cancel task");
  await page.getByRole("button", { name: "Reopen" }).waitFor();
  assert.equal((await task(task_id)).state, "cancelled");
});

test("work is retried, sent back and approved, and the ring is paused", async () => {
  const { ring, work, start } = await staffedRing();
  const { task_id, run_id } = await start({ title: "reviewed", done_when: "approved" });
  await work("runs.terminate", { run_id, state: "gave_up" });
  const page = await logIn(ring);
  await press(page, "Retry");
  for (const [verdict, state] of [["Request changes", "Ready"], ["Approve", "Done"]]) {
    await column(page, "Ready").getByText("reviewed").waitFor();
    const run_id = (await work("tasks.claim", { task_id })).run.id;
    await work("deliveries.create", { run_id, kind: "patch", commits: [randomUUID()] });
    await work("runs.submit", { run_id });
    await page.mouse.move(0, 0);
    await press(page, verdict);
    await column(page, state).getByText("reviewed").waitFor();
  }
  await press(page, "Pause ring");
  await page.getByRole("button", { name: "Resume ring" }).waitFor();
  assert.equal((await call<{ paused: boolean }>("rings.status", { name: ring })).paused, true);
});

for (const scheme of ["light", "dark"] as const) {
  test(`markup stays text on every page, and axe finds nothing serious: ${scheme}`, async () => {
    const { ring, work, start } = await staffedRing();
    const markup = `"></title></textarea><img id=injected src=x><script id=injected></script>`;
    const { task_id, run_id } = await start({ title: markup, body: markup, done_when: "approved" });
    const checks = [{ name: markup, status: "passed" }];
    await work("deliveries.create", { run_id, kind: "pr", pr: { url: "javascript://x/%0aalert(1)" }, artifact_refs: [markup], summary: markup, checks });
    await work("runs.submit", { run_id });
    await work("tasks.comment", { task_id, text: markup });
    await work("signals.emit.approval_request", { content: markup, from_role: "agent", to_identity: "admin", resources: ["data:text/html,x"] });
    await work("runs.terminate", { run_id: (await start({ title: "held" })).run_id, state: "gave_up" });
    await call("tasks.create", { ring, title: "waits", blocked_by: [task_id] });

    const page = await logIn(ring, scheme);
    for (const query of [`ring=${ring}`, `ring=${ring}&view=graph`, `task=${task_id}`, "view=inbox", `view=new&search=${encodeURIComponent(markup)}`]) {
      await page.goto(`${url}/board?${query}`);
      assert.equal(await page.locator("#injected, [href^=javascript], [href^=data]").count(), 0);
      assert.equal((await page.locator("main").textContent())?.includes(markup), !query.includes("view=new"), query);
      const { violations } = await page.evaluate<axe.AxeResults>(`${axe.source}; axe.run()`);
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], query);
    }
  });
}
