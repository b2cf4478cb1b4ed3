import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { type TestContext, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { authorization, call, newRing, url } from "./chorus.js";

type Run = { summary: string; termination_reason: string };
type Delivery = { id: string };

const examples = "../../examples";
const options = { concurrency: true, timeout: 60_000 };

function start(t: TestContext, [program, ...args]: string[], env: object = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  t.after(() => child.kill());
  const lines = (stream: NodeJS.ReadableStream) => {
    const all: string[] = [];
    createInterface(stream).on("line", (line) => all.push(line));
    return all;
  };
  const [out, err] = [lines(child.stdout), lines(child.stderr)];
  return { out, err, status: once(child, "close").then(([status]) => status) };
}

async function until<Value>(t: TestContext, look: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  for (;;) {
    const value = await look();
    if (value) return value;
    await sleep(50, null, { signal: t.signal });
  }
}

const create = async (ring: string, title: string, fields = {}) => (await call("tasks.create", { ring, title, ...fields })).id;
const runsOf = async (task_id: string) => (await call<{ runs: Run[] }>("runs.list", { task_id })).runs;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

// Does what its task's title says.
const agent = `
  const { title } = JSON.parse(fs.readFileSync(0)).task;
  if (title === "fail") process.exit(3);
  if (title === "hang") console.error("pid", process.pid);
  setTimeout(() => console.log("did", title), { slow: 4000, hang: 60000 }[title] ?? 0);`;

// With -S, Python sees no installed package.
for (const worker of [["python3", "-S", `${examples}/worker.py`], ["node", `${examples}/worker.ts`]]) {
  const work = (t: TestContext, ring: string, flags: string[], env = {}) =>
    start(t, [...worker, "--ring", ring, ...flags, "--", "node", "--eval", agent], env);

  describe(worker.at(-1), options, () => {
    test("ends each run as its work went, and exits when idle", async (t) => {
      const ring = await newRing();
      const good = await create(ring, "good", { priority: 4, body: "x".repeat(65_000) });
      const bad = await create(ring, "fail", { priority: 3 });
      const gated = await create(ring, "gated", { priority: 2, done_when: "approved" });
      const beyond = await create(ring, "wants a patch", { priority: 1, expects: "patch" });
      const { out, err, status } = work(t, ring, ["--until-idle"]);
      assert.equal(await status, 0, err.join("\n"));
      assert.deepEqual(out, [`${good} completed`, `${bad} crashed`, `${gated} awaiting_report`, `${beyond} crashed`]);
      assert.equal((await runsOf(good))[0].summary, "did good");
      assert.match((await runsOf(bad))[0].termination_reason, /node ended with 3/);
      assert.match((await runsOf(beyond))[0].termination_reason, /RUN_COMPLETION_NOT_READY/);
    });

    test("reports a command that can't start", async (t) => {
      const ring = await newRing();
      const task = await create(ring, "good");
      const { out, status } = start(t, [...worker, "--ring", ring, "--until-idle", "--", "./missing"]);
      assert.deepEqual([await status, out], [0, [`${task} crashed`]]);
    });

    test("keeps its lease through work that outlasts it", async (t) => {
      const ring = await newRing();
      const task = await create(ring, "slow");
      const { out, status } = work(t, ring, ["--until-idle", "--lease-seconds", "3"]);
      assert.deepEqual([await status, out], [0, [`${task} completed`]]);
    });

    test("stops the work when its lease is lost, and waits for the next task", async (t) => {
      const ring = await newRing();
      const task_id = await create(ring, "hang");
      const { out, err } = work(t, ring, ["--lease-seconds", "3"]);
      const pid = Number((await until(t, () => err.join("\n").match(/^pid (\d+)$/m)))[1]);
      await call("tasks.cancel", { task_id, transition_id: task_id });
      await until(t, () => out.length === 1 && !isAlive(pid));
      const next = await create(ring, "good");
      await until(t, () => out.length === 2);
      assert.deepEqual(out, [`${task_id} lease lost`, `${next} completed`]);
    });

    test("sends a write again under its id after a lost reply and a 503", async (t) => {
      const tries = new Map<string, number>();
      const proxy = createServer(async (request, response) => {
        const body = await text(request);
        const id = JSON.parse(body).transition_id;
        const count = (tries.get(id) ?? 0) + 1;
        tries.set(id, count);
        if (count === 2) return response.writeHead(503).end("Service Unavailable");
        const headers = { ...authorization, "Content-Type": "application/json" };
        const reply = await fetch(url + request.url, { method: "POST", headers, body });
        const answer = await reply.text();
        return count === 1 ? response.destroy() : response.writeHead(reply.status).end(answer);
      });
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      t.after(() => proxy.close());

      const ring = await newRing();
      const task = await create(ring, "good");
      const { out, status } = work(t, ring, ["--until-idle"], { CHORUS_URL: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` });
      assert.deepEqual([await status, out], [0, [`${task} completed`]]);
      // The claim, the submit, and the claim that found nothing.
      assert.deepEqual([...tries.values()], [3, 3, 3]);
      assert.equal((await runsOf(task)).length, 1);
    });

    test("exits on a refusal", async (t) => {
      const { err, status } = work(t, "dev", [], { CHORUS_API_KEY: "cho_wrong" });
      assert.equal(await status, 1);
      assert.match(err.join("\n"), /AUTH_INVALID_KEY/);
    });
  });
}

test("the receiver prints a signed event once, and refuses the rest", options, async (t) => {
  const ring = await newRing();
  // The receiver needs the secret to start, and only then has a port.
  const subscription = { url, rings: [ring], kinds: ["task.created"], enabled: false };
  const { id: webhook_id, secret } = await call<{ id: string; secret: string }>("webhooks.create", subscription);
  const { out, err } = start(t, ["python3", `${examples}/receiver.py`, "--port", "0"], { CHORUS_WEBHOOK_SECRET: secret });
  const address = (await until(t, () => out.shift())).replace("Listening on ", "");
  await call("webhooks.update", { webhook_id, url: address, enabled: true });
  const accepted = (count: number) => until(t, () => err.filter((line) => line.includes('" 204 ')).length === count);

  const first = await create(ring, "first");
  const delivered = async () => (await call<{ deliveries: Delivery[] }>("webhooks.deliveries.list", { webhook_id, status: "delivered" })).deliveries[0];
  await call("webhooks.replay", { webhook_id, delivery_id: (await until(t, delivered)).id });
  await accepted(2);

  for (const signature of [`v1,${btoa("x".repeat(32))}`, "malformed", ""]) {
    const headers = { "webhook-id": "new", "webhook-timestamp": `${Math.floor(Date.now() / 1000)}`, "webhook-signature": signature };
    assert.equal((await fetch(address, { method: "POST", headers, body: "{}" })).status, 400);
  }

  const second = await create(ring, "second");
  await until(t, () => out.at(-1)?.includes(second));
  assert.deepEqual(out.map((line) => JSON.parse(line).data.task_id), [first, second]);
});
