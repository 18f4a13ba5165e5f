import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline, Transform } from "node:stream";

import { expect, onTestFinished, test } from "vitest";

import { tokenFor } from "./support/api.ts";
import { useBrowser } from "./support/browser.ts";
import { Playground } from "./support/playground.ts";
import { serve } from "./support/serve.ts";

const visit = useBrowser(Playground);

async function visitAs(url: string, token: string) {
  const playground = await visit(url);
  await playground.page.getByLabel("Token").fill(token);
  return playground;
}

test("under serve there is no sign-in, but a pasted header or token works", async () => {
  const playground = await visit((await serve()).origin);
  await playground.openTab("Live");
  expect(await playground.picker.count()).toBe(0);
  expect(await playground.signInStatus()).toBe(404);

  const token = await tokenFor("ana");
  await playground.pasteHeaders({ Authorization: `Bearer ${token}` });
  expect(await playground.run()).toHaveProperty("data.inboxChanged.kind", "SYNC");

  await playground.openTab("Feed");
  await playground.page.getByLabel("Token").fill(token);
  expect(await playground.run()).toHaveProperty("data.feed.edges.length", 5);
  expect(await playground.page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(token);
});

test("a token that has expired is named as the cause, and a new one works", async () => {
  const playground = await visitAs((await serve()).origin, await tokenFor("ana", "-1h"));
  expect(JSON.stringify(await playground.run())).toContain("expired");
  await playground.openTab("Live");
  expect(JSON.stringify(await playground.run())).toContain("4403");
  await playground.page.getByLabel("Token").fill(await tokenFor("ana"));
  expect(await playground.run()).toHaveProperty("data.inboxChanged.kind", "SYNC");
});

test("a server that is down is an error, and one that is back needs no reload", async () => {
  const server = await serve();
  const playground = await visitAs(server.origin, await tokenFor("ana"));
  expect(await playground.run()).toHaveProperty("data.feed");
  await server.stop();
  expect(JSON.stringify(await playground.run())).toContain("Failed to fetch");
  await serve(server.address);
  expect(await playground.run()).toHaveProperty("data.feed");
});

test("it works under a proxy's path prefix, sockets too", async () => {
  const { port } = new URL((await serve()).origin);
  const proxy = createServer((client) => {
    const strip = new Transform({
      transform(chunk: Buffer, _, done) {
        const withinPrefix = (_: string, method: string, prefix?: string) => `${method} ${prefix ? "" : "/nowhere"}/`;
        done(null, Buffer.from(chunk.toString("latin1").replace(/^(GET|POST) (\/api)?\//, withinPrefix), "latin1"));
      },
    });
    pipeline(client, strip, connect(Number(port), "127.0.0.1"), client, () => undefined);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  const prefixed = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/api/`;
  const playground = await visitAs(prefixed, await tokenFor("ana"));
  expect(await playground.run()).toHaveProperty("data.feed");
  await playground.openTab("Live");
  expect(await playground.run()).toHaveProperty("data.inboxChanged.kind", "SYNC");
  expect(playground.complaints).toEqual([]);
});
