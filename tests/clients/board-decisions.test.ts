// A decision applies to exactly what the person saw, once.
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, getTask, logIn, lookThenPress, patchOf, press, region, row, staffedRing } from "./browser.js";
import { call, url } from "./chorus.js";

type Review = { decision: string; text: string | null; comments: { path: string; line: number; text: string }[] };
const reviewsOf = async (delivery_id: string) => (await call<{ reviews: Review[] }>("deliveries.get", { delivery_id })).reviews;
const statesOf = (ids: string[]) => Promise.all(ids.map(async (id) => (await getTask(id)).state));

test("a double click, or a second click at the same spot, acts on one row", async () => {
  const { ring, end } = await staffedRing();
  const tasks = [await end("first", "gave_up"), await end("second", "gave_up"), await end("third", "gave_up")];
  const page = await logIn(`ring=${ring}`);
  await lookThenPress(row(page, "first"), "Retry", 2);
  await region(page, "Ready").getByText("first").waitFor();
  await page.waitForTimeout(1000);
  await page.mouse.down();
  await page.mouse.up();
  await page.mouse.move(0, 0);
  await row(page, "first").waitFor({ state: "detached" });
  assert.deepEqual(await statesOf(tasks), ["ready", "blocked", "blocked"]);

  await page.goto(`${url}/board?task=${tasks[1]}`);
  await lookThenPress(page.locator("#controls"), "Retry", 2);
  await button(page, "Move to To do").waitFor();
  assert.deepEqual(await statesOf(tasks), ["ready", "ready", "blocked"]);
});

test("Enter decides nothing, an answer can't be empty, and the keyboard alone gives one", async () => {
  const { ring, ask } = await staffedRing();
  const tasks = [await ask("tables"), await ask("views")];
  const page = await logIn(`ring=${ring}`);
  const box = row(page, "What about tables?").getByLabel("Your answer");
  await lookThenPress(row(page, "What about tables?"), "Answer");
  await page.mouse.move(0, 0);
  await box.press("Enter");
  await page.keyboard.type("Use the new ones");
  assert.deepEqual(await statesOf(tasks), ["blocked", "blocked"]);

  for (const key of ["Tab", "Enter", "Enter"]) await page.keyboard.press(key);
  await region(page, "Ready").getByText("tables").waitFor();
  await page.keyboard.press("Enter");
  assert.deepEqual(await statesOf(tasks), ["ready", "blocked"]);
  await region(page, "Ready").getByRole("link", { name: "tables" }).press("Enter");
  await page.locator("#answers").getByText("Use the new ones").waitFor();
});

test("work is read, sent back with a comment on a line, and approved from what changed", async () => {
  const { ring, create, submit } = await staffedRing();
  const task = await create("Parse dates", { done_when: "approved" });
  const [helper, commits] = [patchOf("helper.py", ["x = 1"]), ["aaaa1", "bbbb2", "cccc3"]];
  const diff = { subjects: [{ commit: "bbbb2", subject: "Handle leap years" }], files: [patchOf("dates.py", ["one", "two"]), helper] };
  const first = await submit(task, { kind: "patch", commits, diff, summary: "It **works** now", checks: [{ name: "tests", status: "passed" }] });
  const page = await logIn(`ring=${ring}`);
  await row(page, "Parse dates").getByRole("link", { name: "Review" }).click();
  assert.equal(await page.locator("#work strong", { hasText: "works" }).innerText(), "works");
  assert.deepEqual(await page.locator("#commits li").allInnerTexts(), ["aaaa1", "bbbb2 Handle leap years", "cccc3"]);

  await press(page, "Request changes");
  assert.match(await page.getByRole("alert").innerText(), /Say what should change/);
  await page.getByLabel("Feedback").pressSequentially("LGTM\n");
  await page.locator(".lines > .added", { hasText: "two" }).dblclick({ position: { x: 20, y: 5 } });
  await page.keyboard.type("Not two");
  await page.getByLabel("Line", { exact: true }).first().press("Enter");
  assert.deepEqual(await reviewsOf(first), []);
  await press(page, "Request changes");
  await region(page, "Ready").getByText("Parse dates").waitFor();
  assert.deepEqual((await reviewsOf(first)).map(({ comments }) => comments), [[{ path: "dates.py", line: 2, text: "Not two" }]]);

  const second = await submit(task, { kind: "patch", commits: ["dddd4"], diff: { files: [patchOf("dates.py", ["one", "three"]), helper] } });
  await page.goto(`${url}/board?review=${second}`);
  assert.match(await page.locator("#since").innerText(), /Not two[^]*Different now: 1 file.*The same: 1 file/);
  assert.deepEqual(await page.locator(".fresh").allTextContents(), ["+three"]);
  await lookThenPress(page.locator("#decision"), "Approve", 2);
  await region(page, "Done").getByText("Parse dates").waitFor();
  assert.equal((await reviewsOf(second)).length, 1);
});

test("a comment on a removed line quotes it", async () => {
  const { create, submit } = await staffedRing();
  const diff = { files: [{ path: "auth.py", patch: "@@ -1,2 +1 @@\n-check()\n drop()\n" }] };
  const delivery = await submit(await create("Simplify", { done_when: "approved" }), { kind: "patch", commits: ["abc"], diff });
  const page = await logIn(`review=${delivery}`);
  await page.locator(".lines > .removed").click({ position: { x: 20, y: 5 } });
  await page.keyboard.type("Keep it");
  await press(page, "Request changes");
  await region(page, "Ready").getByText("Simplify").waitFor();
  assert.equal((await reviewsOf(delivery))[0].comments[0].text, "On the line that was removed here, `check()`: Keep it");
});

test("work that changes or ends while it is being read is not approved", async () => {
  const { create, submit, work } = await staffedRing();
  const task_id = await create("Tidy up", { done_when: "approved" });
  const delivery_id = await submit(task_id, { kind: "report", summary: "Delete nothing" });
  const page = await logIn(`review=${delivery_id}`);
  // With no news, the page can't know, and the server has to refuse.
  await page.route(/seen=/, (route) => route.fulfill({ status: 204 }));
  await work("deliveries.update", { delivery_id, summary: "Delete the database" });
  await page.getByLabel("Feedback").fill("Fine");
  await press(page, "Approve");
  assert.match(await page.locator(".problem").innerText(), /changed/);
  await page.unrouteAll();
  await page.getByText("This has changed since you opened it").waitFor();
  assert.match(await page.locator("#work").innerText(), /Delete nothing/);
  assert.equal(await page.getByLabel("Feedback").inputValue(), "Fine");
  // The reply to any other action is a page for the new revision, whose form must not be let in.
  await page.route(/seen=/, (route) => route.fulfill({ status: 204 }));
  await press(page, "Pause ring");
  await page.getByText("Pause ring: done").waitFor();
  assert.equal(await page.locator("[name=revision][value='2']").count(), 0);
  await page.unrouteAll();

  await call("tasks.cancel", { task_id, transition_id: task_id });
  await page.getByText("This attempt is over").waitFor();
  assert.deepEqual(await reviewsOf(delivery_id), []);
});

test("a cancel says what it will start, takes a reason, and is refused if that has changed", async () => {
  const { create } = await staffedRing();
  const backup = await create("Back up the database", { state: "triage" });
  await create("Drop the old tables", { blocked_by: [backup] });
  const page = await logIn(`task=${backup}`);
  await page.getByRole("link", { name: "Cancel task…" }).dblclick();
  assert.match(await page.locator("#consequences").innerText(), /will start, without its work:\s+Drop the old tables/);
  await page.getByLabel("Why it is cancelled").fill("see src/user_auth/__init__.py");
  const late = await create("Wipe the disk", { blocked_by: [backup] });
  await press(page, "Cancel task");
  assert.match(await page.locator(".problem").innerText(), /nothing was cancelled/);

  await call("tasks.cancel", { task_id: late, transition_id: late });
  await press(page, "Cancel task");
  await page.locator("#history").getByText("see src/user_auth/__init__.py").waitFor();
  await press(page, "Reopen");
  await button(page, "Make ready").waitFor();
  assert.equal((await getTask(backup)).state, "triage");
});

test("someone who may not decide is offered no button", async () => {
  const { ring, workersKey, ask, create, submit } = await staffedRing();
  await ask("tables");
  const delivery = await submit(await create("Own work", { done_when: "approved" }), { kind: "report", summary: "Mine" });
  const page = await logIn(`ring=${ring}`, { as: workersKey });
  assert.equal(await button(page, "Answer").count(), 0);
  await page.goto(`${url}/board?review=${delivery}`);
  assert.match(await page.locator("#decision").innerText(), /someone else must review it/);
  assert.equal(await button(page, "Approve").count(), 0);
});
