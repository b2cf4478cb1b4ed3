// The page is always live, and never takes anything from the person using it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, getTask, logIn, lookThenPress, press, region, row, staffedRing } from "./browser.js";
import { call, url } from "./chorus.js";

test("in a busy ring, text, focus, a selection and an open section all stay while news arrives", async () => {
  const { ring, ask, end, start, work } = await staffedRing();
  await ask("tables");
  await end("stuck", "gave_up");
  const { run_id } = await start("busy");
  const page = await logIn(`ring=${ring}`);
  const question = row(page, "What about tables?");
  await question.getByLabel("Your answer").fill("The new");
  await question.getByText("Reject…").click();
  await lookThenPress(row(page, "stuck"), "Retry");
  await region(page, "Ready").getByText("stuck").waitFor();

  await question.getByLabel("Your answer").press("End");
  await ask("views");
  await row(page, "What about views?").waitFor();
  await page.keyboard.type(" one");
  assert.equal(await question.getByLabel("Your answer").inputValue(), "The new one");

  await button(page, "Filter").focus();
  await question.getByText("What about tables?").evaluate((text) => getSelection()?.selectAllChildren(text));
  await work("runs.heartbeat", { run_id, note: "Reading the schema" });
  await region(page, "In flight").getByText("Reading the schema").waitFor();
  const kept = await page.evaluate(() => [document.activeElement?.textContent, getSelection()?.toString().trim()]);
  assert.deepEqual(kept, ["Filter", "What about tables?"]);
  assert(await button(question, "Reject it").isVisible());
});

test("two tabs that edit one body get a conflict that keeps both texts", async () => {
  const { create } = await staffedRing();
  const task_id = await create("Shared", { body: "old" });
  const first = await logIn(`task=${task_id}`);
  const second = await first.context().newPage();
  await second.goto(first.url());
  for (const [page, text] of [[first, "\nfirst's\ntext"], [second, "second's text"]] as const) {
    await page.getByText("Edit", { exact: true }).click();
    await page.getByLabel("Body").fill(text);
  }
  await call("tasks.update", { task_id, priority: 4 });
  await press(first, "Save");
  await second.locator("#summary").getByText("first's").waitFor();
  await press(second, "Save");
  assert.match(await second.getByRole("alert").innerText(), /Their body:\s+first's\ntext/);
  assert.equal(await second.getByLabel("Body").inputValue(), "second's text");
  assert.partialDeepStrictEqual(await getTask(task_id), { body: "\nfirst's\ntext", priority: 4 });

  await press(second, "Save");
  await first.locator("#summary p").getByText("second's text").waitFor();
});

test("a poll that hangs says so, and the page then recovers", async () => {
  const { ring, create } = await staffedRing();
  const page = await logIn(`ring=${ring}`);
  await page.route(/seen=/, () => undefined);
  await page.getByText("Reconnecting…").waitFor();
  await create("made meanwhile");
  await page.unrouteAll();
  await region(page, "Ready").getByText("made meanwhile").waitFor();
  await page.getByText("Reconnecting…").waitFor({ state: "hidden" });
});

test("a running task shows its transcript and cost as they come, and the fleet its runners and spend", async () => {
  const { ring, start, create, work } = await staffedRing();
  const { task_id, run_id } = await start("Refactor");
  const page = await logIn(`task=${task_id}`);
  await work("runs.logs.append", { run_id, text: "Reading\n\u001b[31mRunning pytest\u001b[0m\n" });
  await work("runs.heartbeat", { run_id, usage: { input_tokens: 1200, output_tokens: 34, cost_usd: 0.25 } });
  await page.getByRole("log").getByText("Running pytest").waitFor();
  await page.locator("#transcript h2").getByText("$0.25").waitFor();
  await page.getByRole("link", { name: "Board", exact: true }).click();
  assert.equal(await page.locator(".doing").innerText(), "Running pytest");

  const presence = { agents: "claude", repos: ["acme/shop"], needs_repo: true, jobs: 2, working: 0 };
  const pause = { subject: "claude", excuse: "provider_limit", detail: "out of quota", until: new Date(Date.now() + 600000).toISOString() };
  await work("runners.report", { ring, runner: "laptop", presence, pauses: [pause] });
  await work("runners.report", { ring, runner: "server", presence: { ...presence, working: 1 } });
  await page.getByRole("link", { name: "Fleet" }).click();
  assert.match(await region(page, "Runners").innerText(), /Paused\s+laptop[^]*out of quota[^]*Working\s+server/);
  assert.match(await region(page, "Spent today").innerText(), /Total.*\$0\.25/);
  await page.goto(`${url}/board?task=${await create("Elsewhere", { base_repo: "acme/other" })}`);
  assert.match(await page.locator("#reasons").innerText(), /no runner serves the repository acme\/other/);
});

test("the browser is told of a new question, and not of the old ones", async () => {
  const { ring, ask } = await staffedRing();
  await ask("old");
  const page = await logIn(`ring=${ring}&view=fleet`, { permissions: ["notifications"] });
  // A headless browser has nowhere to show one, so each is logged as it is made.
  await page.evaluate("window.Notification = class extends Notification { constructor(title, options) { super(title, options); console.info(options.body); } }");
  const told = page.waitForEvent("console", (message) => message.type() === "info");
  const firstLook = page.waitForResponse(/view=needs/);
  await page.locator("#account summary").click();
  await press(page, "Notify me in this browser");
  await firstLook;
  await ask("new");
  assert.equal((await told).text(), "new");
});
