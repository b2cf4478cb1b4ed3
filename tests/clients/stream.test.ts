import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { EventSource } from "eventsource";
import { authorization, call, newRing, url } from "./chorus.js";

test("an EventSource whose connection keeps dropping misses nothing", { timeout: 120_000 }, async () => {
  const ring = await newRing();
  const { cursor } = await call<{ cursor: string }>("signals.poll", {});
  let connections = 0;
  const source = new EventSource(`${url}/signals/stream?ring=${ring}&after=${cursor}`, {
    async fetch(address, init) {
      connections += 1;
      const response = await fetch(address, { ...init, headers: { ...init.headers, ...authorization } });
      // Each response breaks off after a few events, usually in the middle of one.
      let left = 3000;
      const cutter = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, stream) {
          stream.enqueue(chunk.slice(0, left));
          left -= chunk.length;
          if (left <= 0) stream.terminate();
        },
      });
      return new Response(response.body?.pipeThrough(cutter), response);
    },
  });
  const heard: string[] = [];
  source.addEventListener("sense", (event) => heard.push(JSON.parse(event.data).content));

  const sent = Array.from({ length: 40 }, (_, number) => `signal ${number}`);
  for (const content of sent) await call("signals.emit.sense", { content, from_role: "operator", to_ring: ring });
  while (heard.length < sent.length) await sleep(100);
  source.close();
  assert.deepEqual(heard, sent);
  assert(connections > 5);
});
