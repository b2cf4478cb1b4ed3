import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { authorization, key, newRing, program, url } from "./chorus.js";

const transports = {
  http: () => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: authorization } }),
  stdio: () => new StdioClientTransport({ command: program, args: ["mcp"], env: { CHORUS_URL: url, CHORUS_API_KEY: key } }),
};

for (const [name, transport] of Object.entries(transports)) {
  test(`the official client works a task over ${name}`, async (context) => {
    const [ring, client] = [await newRing(), new Client({ name: "test", version: "1" })];
    await client.connect(transport());
    context.after(() => client.close());
    const tool = async (name: string, input: Record<string, unknown>) => {
      const { content } = await client.callTool({ name, arguments: input });
      return JSON.parse((content as { text: string }[])[0].text);
    };
    assert((await client.listTools()).tools.some((tool) => tool.name === "chorus_plan_apply"));
    const tasks = [{ key: "b", title: "B", blocked_by: ["a"] }, { key: "a", title: "A" }];
    const { ids } = await tool("chorus_plan_apply", { ring, name: "p", tasks });
    const { run } = await tool("chorus_task_claim_next", { ring });
    assert.deepEqual((await tool("chorus_run_submit", { run_id: run.id, summary: "done" })).unblocked, [ids.b]);
  });
}

// The others need tools, prompts or resources that only the suite's own sample server has.
const scenarios = {
  "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
  "2026-07-28": ["tools-list", "dns-rebinding-protection", "http-header-validation"],
};

for (const [version, names] of Object.entries(scenarios)) {
  for (const name of names) {
    test(`conformance ${version}: ${name}`, async (context) => {
      // The suite can't send a key, so this adds one.
      const proxy = createServer((incoming, outgoing) => {
        const headers = { ...incoming.headers, ...authorization, host: new URL(url).host };
        const forwarded = request(`${url}/mcp`, { method: incoming.method, headers }, (reply) => {
          reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
        });
        incoming.pipe(forwarded);
      }).listen(0, "127.0.0.1");
      context.after(() => proxy.close());
      await once(proxy, "listening");
      const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
      const options = ["server", "--url", address, "--scenario", name, "--spec-version", version];
      const { stdout } = await promisify(execFile)("node_modules/.bin/conformance", options).catch((failure) => failure);
      assert.match(stdout, /Passed: [1-9]\d*\/\d+, 0 failed/);
    });
  }
}
