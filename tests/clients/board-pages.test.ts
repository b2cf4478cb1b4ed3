// What each page says is true, and enough to act on.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import axe from "axe-core";
import { type Task, button, getTask, logIn, lookThenPress, patchOf, press, region, row, staffedRing } from "./browser.js";
import { call, url } from "./chorus.js";

const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

test("a task is created with blockers, a start time and a gate, and a mistake keeps the form", async () => {
  const { ring, create } = await staffedRing();
  const blocker = await create("Comes first");
  const page = await logIn(`ring=${ring}&view=new`, { timezoneId: "Asia/Tokyo" });
  const fields = { Title: "From the board", Repository: "acme/shop ", Capabilities: "r".repeat(200), "Not before": "2099-01-01T09:00" };
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label).fill(text);
  await page.getByLabel("Title").press("Enter");
  await page.getByLabel("Done when").selectOption("Approved");
  await page.getByLabel("Comes first").check();
  await press(page, "Create task");
  assert.match(await page.getByRole("alert").innerText(), /capabilities.* must be/);
  await page.getByLabel("Capabilities").fill("rust, sql");
  await lookThenPress(page.locator("main"), "Create task", 2);
  await region(page, "Blocked").getByText("From the board").click();

  const { tasks } = await call<{ tasks: Task[] }>("tasks.list", { ring });
  assert.equal(tasks.length, 2);
  const expected = { base_repo: "acme/shop", capabilities: ["rust", "sql"], done_when: "approved", blocked_by: [blocker] };
  assert.partialDeepStrictEqual(tasks[1], expected);
  assert.equal(Date.parse(String(tasks[1].not_before)), Date.UTC(2099, 0, 1));
  await page.getByText("Stop waiting…").click();
  await press(page, "Remove the dependency");
  await page.locator("#controls").getByText("ready").waitFor();
  await press(page, "Start now");
  await button(page, "Start now").waitFor({ state: "hidden" });
  assert.partialDeepStrictEqual(await getTask(tasks[1].id), { state: "ready", not_before: null });
});

test("new work goes to the runners' repository, and has to be merged if there is a lander", async () => {
  const { ring, work } = await staffedRing();
  await work("runners.report", { ring, runner: "laptop", presence: { agents: "claude", repos: ["acme/shop"], needs_repo: true, jobs: 1, working: 0 } });
  await work("landing.report", { ring, lander: "laptop", repos: ["acme/shop"] });
  const page = await logIn(`ring=${ring}&view=new`);
  await page.getByLabel("Title").fill("alone");
  await press(page, "Create task");
  await region(page, "Ready").getByText("alone").waitFor();
  await page.goto(`${url}/board?ring=${ring}&view=plan`);
  await page.getByLabel("The plan").fill("name: p\ntasks: [{key: a, title: planned}]");
  await press(page, "Apply plan");
  await page.locator("#picture").waitFor();
  const suited = { base_repo: "acme/shop", done_when: "merged" };
  assert.partialDeepStrictEqual((await call<{ tasks: Task[] }>("tasks.list", { ring })).tasks, [suited, suited]);
});

test("the example plan's graph has an arrow for each dependency, and none runs behind a task", async () => {
  const { ring, create } = await staffedRing();
  await create("パスキーによるサインインの設計を書いて、登録と復旧の手順をすべて説明する".repeat(2));
  const page = await logIn(`ring=${ring}&view=plan`);
  await page.getByLabel("The plan").fill(readFileSync("plan.yaml", "utf8"));
  await press(page, "Apply plan");
  await page.locator("#picture").waitFor();
  const { links, crossed, overflowing } = await page.evaluate(() => {
    const boxes = [...document.querySelectorAll("foreignObject")];
    const at = (x: number, y: number) =>
      boxes.find((box) => {
        const frame = box.getBBox();
        return x > frame.x && x < frame.x + frame.width && y > frame.y && y < frame.y + frame.height;
      })?.querySelector(".title")?.textContent;
    const edges = [...document.querySelectorAll<SVGPathElement>(".edge[marker-end]")].map((edge) =>
      Array.from({ length: 201 }, (_, step) => edge.getPointAtLength((edge.getTotalLength() * step) / 200)),
    );
    return {
      links: edges.map((points) => `${at(points[0].x - 3, points[0].y)} > ${at(points[200].x + 3, points[200].y)}`),
      crossed: edges.flatMap((points) => points.slice(1, -1)).filter(({ x, y }) => at(x, y)).length,
      overflowing: boxes.filter((box) => box.children[0].getBoundingClientRect().bottom > box.getBoundingClientRect().bottom + 1).length,
    };
  });
  assert.deepEqual([links.length, crossed, overflowing], [11, 0, 0]);
  const beforeRollOut = links.filter((link) => link.includes("> Turn passkeys on")).map((link) => link.split(" >")[0]);
  assert.deepEqual(beforeRollOut.sort(), ["Test both flows with a virtual authenticator", "Write the help page on passkeys", "jira SEC-412"]);
});

test("a graph with too many long arrows is drawn in part, and says so", async () => {
  const { ring } = await staffedRing();
  const tasks = Array.from({ length: 120 }, (_, step) => ({ key: `k${step}`, title: `step ${step}`, blocked_by: ["k0", `k${step - 1}`].slice(0, step) }));
  await call("plans.apply", { ring, name: "chain", tasks });
  const page = await logIn(`ring=${ring}&view=graph`);
  await page.getByText("this is 96 of its tasks").waitFor();
  await page.getByRole("link", { name: "step 0" }).click();
  await page.locator("#neighbours").waitFor();
  assert.equal(await page.locator(".edge").count(), 119);
});

test("counts, lists and searches stay true behind a large plan, on a phone too", async () => {
  const { ring, end, ask, create, submit } = await staffedRing();
  await end("finished early", "completed");
  const cancelled = await create("needle, cancelled");
  await call("tasks.cancel", { task_id: cancelled, transition_id: cancelled });
  await call("identities.create", { name: `${ring}-other`, type: "human", rings: [ring] });
  for (const number of [1, 2, 3, 4, 5]) await ask(`other ${number}`, { to_identity: `${ring}-other` });
  await ask("mine", { to_identity: "admin" });
  await submit(await create("Open PR", { done_when: "merged" }), { kind: "pr", pr: { repo: "acme/shop", number: 7 } });
  await call("plans.apply", { ring, name: "large", tasks: Array.from({ length: 40 }, (_, number) => ({ key: `k${number}`, title: `filler ${number}` })) });

  const page = await logIn(`ring=${ring}`, PHONE);
  assert.equal(await page.locator("#needs-you h2 .count").innerText(), "7");
  assert.match(await page.locator("#needs > li").first().innerText(), /What about mine/);
  assert.match(await region(page, "Done").innerText(), /finished early/);
  assert.equal(await region(page, "Ready").locator("h2 .count").innerText(), "40");
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await region(page, "Ready").getByRole("link", { name: "See all" }).tap();
  await page.getByText("filler 39").waitFor();
  assert.equal(await page.locator(".card:visible").count(), 40);

  for (const [search, found] of [["needle", "needle, cancelled"], [`@${ring}`, "finished early"]]) {
    await page.goto(`${url}/board?${new URLSearchParams({ ring, search })}`);
    assert.equal(await page.locator("#results").getByText(found).count(), 1, search);
  }
  await page.goto(`${url}/board?ring=${ring}&assignee=@${ring}`);
  await page.locator("#results").getByText("finished early").waitFor();
  await page.goto(`${url}/board?ring=${ring}&assignee=No+One`);
  await page.getByText("No task matches.").waitFor();
  await page.goto(`${url}/board?ring=${ring}`);
  await row(page, "Open PR").getByRole("link").last().tap();
  await page.getByText("acme/shop#7").waitFor();
});

test("the inbox shows a hand-off's next steps, and takes a reply", async () => {
  const { ring, work, workersKey } = await staffedRing();
  const { api_key } = await call<{ api_key: string }>("identities.create", { name: `${ring}-lead`, type: "human", rings: [ring] });
  const handoff = { summary: "Half done", next_steps: ["Run the migration"], from_role: "agent", to_identity: `${ring}-lead` };
  const { id } = await work("workflow.create_handoff", handoff);
  const page = await logIn("view=inbox", { as: api_key });
  await row(page, "Run the migration").getByText("Reply…").click();
  await row(page, "Half done").getByLabel("Your reply").fill("Taking it over");
  await lookThenPress(row(page, "Half done"), "Send reply");
  await page.getByText("Send reply: done").waitFor();
  assert.match(JSON.stringify(await call("signals.thread", { signal_id: id }, workersKey)), /Taking it over/);
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`markup stays text on every page, and axe finds nothing serious: ${colorScheme}`, async () => {
    const { ring, work, create, end, submit } = await staffedRing();
    const markup = `"></title></textarea><img id=injected src=x><script id=injected></script>`;
    const markdown = `${markup}\n\n![far](http://127.0.0.1:9/x.png) [run](javascript:alert(1))`;
    const task_id = await create(markup, { body: markdown, done_when: "approved" });
    const content = { artifact_refs: [markup], summary: markdown, checks: [{ name: markup, status: "passed" }] };
    const diff = { files: [patchOf(markup, [markup])] };
    const delivery = await submit(task_id, { kind: "pr", pr: { url: "javascript://x/%0aalert(1)" }, commits: ["abc"], diff, ...content });
    await work("tasks.comment", { task_id, text: markup });
    await work("signals.emit.approval_request", { content: markup, from_role: "agent", to_identity: "admin", resources: ["data:text/html,x"] });
    await end("held", "gave_up");
    await create("waits", { blocked_by: [task_id] });

    const page = await logIn(`ring=${ring}`, { colorScheme });
    const ofRing = ["", "graph", "inbox", "new", "fleet"].map((view) => `ring=${ring}&view=${view}`);
    for (const query of [...ofRing, `task=${task_id}`, `task=${task_id}&view=cancel`, `review=${delivery}`]) {
      await page.goto(`${url}/board?${query}`);
      assert.equal(await page.locator("#injected, main img, [href^=javascript], [href^=data]").count(), 0);
      assert.equal((await page.locator("main").textContent())?.includes(markup), !query.includes("fleet"), query);
      const { violations } = await page.evaluate<axe.AxeResults>(`${axe.source}; axe.run()`);
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], query);
    }
  });
}
