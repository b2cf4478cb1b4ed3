import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { test } from "node:test";
import { call, newRing, url } from "./chorus.js";

type Payload = { action?: string; check_run?: { conclusion: string | null }; pull_request?: object; review?: object };
const published: { name: string; examples: Payload[] }[] = createRequire(import.meta.url)("@octokit/webhooks-examples");
const secret = randomUUID();

function examples(event: string): Payload[] {
  return published.find(({ name }) => name === event)?.examples ?? [];
}

function example(event: string, action: string, conclusion?: string): Payload {
  const found = examples(event).find((it) => it.action === action && it.check_run?.conclusion == conclusion);
  assert(found);
  return found;
}

async function send(event: string, payload: Payload, repo: string): Promise<boolean> {
  // An approval or a merge from before the task was made would not count, so the examples' years move to the future.
  const body = JSON.stringify(payload).replaceAll("Codertocat/Hello-World", repo).replaceAll(/"20(?=\d\d-\d\d-\d\dT)/g, '"21');
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const headers = { "Content-Type": "application/json", "X-GitHub-Event": event, "X-Hub-Signature-256": signature };
  const response = await fetch(`${url}/integrations/github`, { method: "POST", headers, body });
  assert.equal(response.status, 200);
  return (await response.json()).data.used;
}

test("GitHub's published payloads take a delivery from opened to merged", async () => {
  await call("integrations.github.configure", { secret });
  const ring = await newRing();
  const task_id = (await call("tasks.create", { ring, title: "t", done_when: "merged" })).id;
  const run_id = (await call<{ run: { id: string } }>("tasks.claim", { task_id, transition_id: ring })).run.id;
  const repo = `test/${ring}`;
  const delivery_id = (await call("deliveries.create", { run_id, kind: "pr", pr: { repo, number: 2 } })).id;
  await call("runs.submit", { run_id, transition_id: randomUUID() });

  // No example is an approval or a merge, so those two change the one field that says so.
  const [review, closed] = [example("pull_request_review", "submitted"), example("pull_request", "closed")];
  const steps: [string, Payload, string][] = [
    ["pull_request", example("pull_request", "opened"), "pr_opened"],
    ["check_run", example("check_run", "created"), "checks_pending"],
    ["check_run", example("check_run", "completed", "success"), "checks_passed"],
    ["check_run", example("check_run", "created"), "checks_passed"],
    ["pull_request_review", review, "checks_passed"],
    ["pull_request_review", { ...review, review: { ...review.review, state: "approved" } }, "approved"],
    ["pull_request_review", example("pull_request_review", "dismissed"), "checks_passed"],
    ["pull_request", { ...closed, pull_request: { ...closed.pull_request, merged: true } }, "merged"],
  ];
  for (const [event, payload, state] of steps) {
    await send(event, payload, repo);
    assert.equal((await call("deliveries.get", { delivery_id })).state, state);
  }
  assert.equal((await call("tasks.get", { task_id })).state, "done");

  for (const event of ["pull_request", "status", "pull_request_review", "check_run", "check_suite", "ping", "push"]) {
    const used = [];
    for (const payload of examples(event)) used.push(await send(event, payload, repo));
    assert.equal(used.every(Boolean), ["pull_request", "status"].includes(event), event);
  }
  assert.equal((await call("deliveries.get", { delivery_id })).state, "merged");
});
