import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { button, logIn, press, region, staffedRing } from "./browser.js";
import { call, key, url } from "./chorus.js";

const PREFIX = "/tools/chorus";
const WEEK_SECONDS = 7 * 24 * 3600;

/** Serves Chorus over TLS under `PREFIX`, and nothing outside it. */
async function startProxy() {
  const selfSigned = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -";
  const pem = execFileSync("openssl", selfSigned.split(" "), { stdio: "pipe" });
  const proxy = createServer({ key: pem, cert: pem }, (incoming, outgoing) => {
    if (!incoming.url?.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(404).end();
    const headers = { ...incoming.headers, host: new URL(url).host, "x-forwarded-proto": "https" };
    const forwarded = request(url + incoming.url.slice(PREFIX.length), { method: incoming.method, headers }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

test("behind a TLS proxy with a path prefix, the board works and its cookie is Secure", async (context) => {
  const { ring, create } = await staffedRing();
  const proxy = await startProxy();
  context.after(() => proxy.close().closeAllConnections());
  const at = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}${PREFIX}`;
  const page = await logIn(`ring=${ring}&search=needle`, { at, ignoreHTTPSErrors: true });
  assert.equal(await page.getByRole("searchbox").inputValue(), "needle");
  const [cookie] = await page.context().cookies();
  assert.partialDeepStrictEqual(cookie, { secure: true, httpOnly: true, sameSite: "Lax" });
  assert(Math.abs(cookie.expires - Date.now() / 1000 - WEEK_SECONDS) < 600);

  await page.goto(`${at}/board/?ring=${ring}`);
  await create("made outside");
  await region(page, "Ready").getByText("made outside").click();
  await page.getByLabel("Add a comment").fill("through the proxy");
  await press(page, "Comment");
  await page.locator("#comments .panel").getByText("through the proxy").waitFor();
  assert(page.url().startsWith(`${at}/board?`));
});

test("when a login expires, what was typed stays, and is sent after logging in again", async () => {
  const { create } = await staffedRing();
  const page = await logIn(`task=${await create("Long thought")}`);
  await page.getByLabel("Add a comment").fill("a week's thinking");
  // A browser does this when the cookie's time is up.
  await page.context().clearCookies();
  const opened = page.context().waitForEvent("page");
  await page.getByRole("link", { name: "Log in again" }).click();
  const other = await opened;
  await other.getByLabel("API key").fill(key);
  await button(other, "Log in").click();

  await page.bringToFront();
  await page.getByText("Your login has ended").waitFor({ state: "hidden" });
  await press(page, "Comment");
  await page.locator("#comments .panel").getByText("a week's thinking").waitFor();
});

test("someone in no ring can log out, and a wrong key is refused", async () => {
  const { ring } = await staffedRing();
  const { api_key } = await call<{ api_key: string }>("identities.create", { name: `${ring}-loner`, rings: [] });
  const page = await logIn(`ring=${ring}`);
  await page.locator("#account summary").click();
  await press(page, "Log out");
  await page.getByLabel("API key").fill(api_key);
  await button(page, "Log in").click();
  await page.getByText("You are in no ring yet").waitFor();
  await button(page, "Log out").click();
  await page.getByLabel("API key").fill("cho_wrong");
  await button(page, "Log in").click();
  assert.match(await page.getByRole("alert").innerText(), /not known/);
});
