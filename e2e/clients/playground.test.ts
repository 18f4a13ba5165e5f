import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { expect, onTestFinished, test } from "vitest";

import { endpoint, origin } from "./support/api.ts";
import { reboundHost, useBrowser } from "./support/browser.ts";
import { Playground } from "./support/playground.ts";
import { read, root } from "./support/paths.ts";

const examples = readdirSync(join(root, "server/playground/examples")).map((file) => {
  const text = read(`server/playground/examples/${file}`);
  return { name: /^\w+ (\w+)/m.exec(text)?.[1] ?? file, subject: /^# Run as (\w+)/.exec(text)?.[1] ?? "ana" };
});

const visit = useBrowser(Playground);

test("every tab runs, with no request to another host", async () => {
  const playground = await visit(origin);
  await expect.poll(() => playground.tabs.allTextContents()).toEqual(examples.map(({ name }) => name));

  for (const { name, subject } of examples) {
    await playground.openTab(name);
    await playground.picker.selectOption(subject);
    const answer = await playground.run();
    expect(Object.keys(answer as object), `${name}: ${JSON.stringify(answer)}`).toEqual(["data"]);
    expect(JSON.stringify(answer), name).not.toMatch(/^\{"data":\{"\w+":null/);
  }
  await playground.page.getByRole("button", { name: "Show Documentation Explorer" }).click();
  await playground.page.getByRole("link", { name: "Mutation" }).first().waitFor();

  expect(new Set(playground.requests.map((url) => new URL(url).host))).toEqual(new Set([new URL(origin).host]));
  expect(playground.complaints).toEqual([]);
});

test("the picker decides who is asking", async () => {
  const playground = await visit(origin);
  await playground.openTab("Bills");
  expect(await playground.run()).toEqual({ data: { merchant: null } });

  await playground.picker.selectOption({ label: "nobody" });
  await playground.openTab("Feed");
  expect(await playground.run()).toMatchObject({ errors: [{ extensions: { code: "UNAUTHENTICATED" } }] });
});

test("a reply in one window arrives in another's live inbox", async () => {
  const [ana, mei] = [await visit(origin), await visit(origin)];
  await ana.openTab("Live");
  expect(await ana.run()).toHaveProperty("data.inboxChanged.kind", "SYNC");

  await mei.picker.selectOption("mei");
  await mei.openTab("Reply");
  await mei.run();
  await expect
    .poll(() => ana.answer())
    .toMatchObject({ data: { inboxChanged: { notification: { kind: "REPLY", actors: [{ handle: "mei" }] } } } });
});

/** Starts a site on another port, and returns its origin. */
async function otherSite() {
  const site = createServer((_, response) =>
    response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end("another site"),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  return `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
}

test("the page's policy refuses another host", async () => {
  const { page } = await visit(origin);
  await expect(page.evaluate((url) => fetch(url), await otherSite())).rejects.toThrow("Failed to fetch");
});

test("another origin cannot sign in, even one that may call the API", async () => {
  const { page } = await visit(await otherSite());
  const answer = await page.evaluate(async (api) => {
    const request = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: `{"query": "{ me { id } }"}`,
    };
    return (await fetch(api, request)).text();
  }, endpoint);
  expect(JSON.parse(answer)).toEqual({ data: { me: null } });

  const url = `${origin}/playground/sign-in/ana`;
  const response = page.waitForResponse(url);
  await page.evaluate((action) => {
    const form = document.body.appendChild(Object.assign(document.createElement("form"), { method: "POST", action }));
    form.submit();
  }, url);
  expect((await response).status()).toBe(403);
});

test("a name that is rebound to this machine cannot sign in", async () => {
  expect(await (await visit(origin.replace("127.0.0.1", reboundHost))).signInStatus()).toBe(403);
});
