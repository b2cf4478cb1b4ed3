import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

function setting(name: string): string {
  const value = process.env[name];
  assert(value, `${name} is not set`);
  return value;
}

export const url = setting("CHORUS_URL");
export const key = setting("CHORUS_API_KEY");
export const program = setting("CHORUS_PROGRAM");
export const authorization = { Authorization: `Bearer ${key}` };

export async function call<Result = { id: string; state: string }>(method: string, params: object, as: string = key): Promise<Result> {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const headers = { Authorization: `Bearer ${as}`, "Content-Type": "application/json" };
  const reply = await (await fetch(`${url}/rpc`, { method: "POST", headers, body })).json();
  assert.equal(reply.error, undefined);
  return reply.result;
}

export async function newRing(): Promise<string> {
  const name = `r${randomUUID()}`;
  await call("rings.create", { name });
  return name;
}
