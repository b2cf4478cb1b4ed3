// A worker over the HTTP API, with no dependencies. It needs Node.js 26 or later.
//
// It runs a command for each task, with the task and its context as JSON on standard input.
// What the command prints is the summary. Set CHORUS_URL and CHORUS_API_KEY, then:
//
//     node examples/worker.ts --ring dev --until-idle -- echo Done

import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const RETRY_WAITS = [0, 0.25, 0.5, 1, 2, 4, 8, 16];
const SUMMARY_BYTES = 4000;

type Run = { id: string; state: string; lease_seconds: number };
type Claim = { task: { id: string }; run: Run; context: object };

class RefusedError extends Error {
  code: string;

  constructor(code: string, message: string) {
    super(`${code}: ${message}`);
    this.code = code;
  }
}

const isLeaseLost = (error: unknown) => error instanceof RefusedError && error.code === "EXECUTION_LEASE_LOST";

async function post<Data>(path: string, fields: object = {}): Promise<Data> {
  // One id for every try: a write whose reply was lost is answered again, not done again.
  const body = JSON.stringify({ ...fields, transition_id: crypto.randomUUID() });
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  for (const wait of RETRY_WAITS) {
    await sleep(wait * 1000);
    try {
      const response = await fetch(url + path, { method: "POST", headers, body, signal: AbortSignal.timeout(30_000) });
      const reply = await response.text();
      if (response.status >= 500 || [408, 429].includes(response.status)) throw new Error(`HTTP ${response.status}`);
      const { data, error } = JSON.parse(reply);
      if (!response.ok) throw new RefusedError(error.code, error.message);
      return data;
    } catch (error) {
      if (error instanceof RefusedError) throw error;
      console.error(`${path}: ${error}`);
    }
  }
  throw new Error("Chorus is not answering");
}

/** Runs the command, and renews the lease for as long as it takes. */
async function work({ task, run, context }: Claim, [program, ...args]: string[]): Promise<string> {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(JSON.stringify({ task, context }));
  const ended = Promise.all([buffer(child.stdout), once(child, "exit")]);
  try {
    while (!(await Promise.race([ended, sleep((run.lease_seconds * 1000) / 3, false, { ref: false })]))) {
      await post(`/runs/${run.id}/heartbeat`);
    }
  } finally {
    // After a failed heartbeat the task may be someone else's.
    child.kill("SIGKILL");
  }
  const [output, [status, signal]] = await ended;
  if (status !== 0) throw new Error(`${program} ended with ${status ?? signal}`);
  return output.subarray(-SUMMARY_BYTES).toString().trim() || "Done";
}

/** Takes a run to its end, and returns its state. */
async function attempt(claim: Claim, command: string[]): Promise<string> {
  const end = async (verb: string, fields: object) => (await post<{ run: Run }>(`/runs/${claim.run.id}/${verb}`, fields)).run.state;
  try {
    // A submit completes the run at once, unless the task wants a review first.
    return await end("submit", { summary: await work(claim, command) });
  } catch (error) {
    if (isLeaseLost(error)) throw error;
    return await end("terminate", { state: "crashed", termination_reason: String(error) });
  }
}

const { values: options, positionals: command } = parseArgs({
  allowPositionals: true,
  options: {
    ring: { type: "string", default: "dev" },
    "lease-seconds": { type: "string", default: "60" },
    "until-idle": { type: "boolean", default: false },
  },
});
const url = process.env.CHORUS_URL?.replace(/\/$/, "");
const key = process.env.CHORUS_API_KEY;
if (!url || !key || command.length === 0) {
  console.error("Set CHORUS_URL and CHORUS_API_KEY, then: worker.ts [--ring dev] [--lease-seconds 60] [--until-idle] -- COMMAND");
  process.exit(2);
}

const offer = { ring: options.ring, lease_seconds: Number(options["lease-seconds"]), wait_seconds: options["until-idle"] ? 0 : 20 };
while (true) {
  const claim = await post<Claim | { task: null }>("/tasks/claim-next", offer);
  if (claim.task === null) {
    if (options["until-idle"]) break;
    continue;
  }
  const outcome = await attempt(claim, command).catch((error) => {
    if (!isLeaseLost(error)) throw error;
    return "lease lost";
  });
  console.log(claim.task.id, outcome);
}
