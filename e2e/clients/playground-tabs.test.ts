import { expect, test } from "vitest";

import { origin } from "./support/api.ts";
import { useBrowser } from "./support/browser.ts";
import { Playground } from "./support/playground.ts";

interface Tabs {
  activeTabIndex?: number;
}

const visit = useBrowser(Playground);

/** Counts the requests of an operation, and holds their answers back until they are released. */
async function hold({ page }: Playground, operation: string) {
  const held = { sent: 0, release: (): void => undefined };
  const released = new Promise<void>((resolve) => (held.release = resolve));
  await page.route("**/graphql", async (route) => {
    if (route.request().postData()?.includes(`"operationName":"${operation}"`)) {
      held.sent++;
      await released;
    }
    await route.continue();
  });
  return held;
}

const answerTo = ({ page }: Playground, operation: string) =>
  page.waitForEvent("requestfinished", (request) => request.postData()?.includes(`"${operation}"`) ?? false);

test("a reload keeps the picked person, and each window its own tabs", async () => {
  const first = await visit(origin);
  await first.picker.selectOption("mei");
  await first.openTab("Bills");
  const stored = ({ page }: Playground) =>
    page.evaluate(() => (JSON.parse(sessionStorage.getItem("graphiql:tabState") ?? "{}") as Tabs).activeTabIndex);
  await expect.poll(() => stored(first)).toBe(12);

  const second = await visit(origin, first.page.context());
  expect(await second.picker.inputValue()).toBe("mei");
  await second.picker.selectOption("wei");
  await second.openTab("Search");
  await expect.poll(() => stored(second)).toBe(4);

  await first.page.reload();
  expect(await first.picker.inputValue()).toBe("mei");
  expect(await first.run()).toHaveProperty("data.merchant.bills");
});

test("another identity ends the subscription, and sees none of the last one's answers", async () => {
  const playground = await visit(origin);
  await playground.openTab("Inbox");
  await playground.run();
  await playground.openTab("Live");
  const opened = playground.page.waitForEvent("websocket");
  await playground.run();
  const closed = (await opened).waitForEvent("close");

  await playground.picker.selectOption("mei");
  await closed;
  expect(await playground.text("response")).toBe("");
  await playground.openTab("Inbox");
  await expect.poll(() => playground.text("response")).toBe("");
});

test("a slow answer goes to the tab that asked, unless the identity has changed", async () => {
  const playground = await visit(origin);
  const inbox = await hold(playground, "Inbox");
  await playground.openTab("Inbox");
  await playground.runButton.click();
  await expect.poll(() => inbox.sent).toBe(1);
  await playground.openTab("Feed");
  const answered = answerTo(playground, "Inbox");
  inbox.release();
  await answered;
  await playground.openTab("Inbox");
  expect(await playground.awaitAnswer()).toHaveProperty("data.inbox");
  await playground.openTab("Feed");
  expect(await playground.text("response")).toBe("");

  const late = await hold(playground, "Feed");
  await playground.runButton.click();
  await expect.poll(() => late.sent).toBe(1);
  await playground.picker.selectOption("mei");
  const lateAnswer = answerTo(playground, "Feed");
  late.release();
  await lateAnswer;
  await playground.openTab("Search");
  await playground.run();
  await playground.openTab("Feed");
  expect(await playground.text("response")).toBe("");
});

test("a double click, or the keys while it waits, post once", async () => {
  const playground = await visit(origin);
  const post = await hold(playground, "Post");
  await playground.openTab("Post");
  await playground.runButton.click();
  await playground.page.keyboard.press("Control+Enter");
  post.release();
  expect(await playground.awaitAnswer()).toHaveProperty("data.createPost.post.hashtags", ["teatime"]);
  await playground.runButton.dispatchEvent("click", { detail: 2 });
  await playground.openTab("Search");
  await playground.run();
  expect(post.sent).toBe(1);
});

test("Ctrl-Enter runs the tab before anything is clicked", async () => {
  const playground = await visit(origin);
  await expect.poll(() => playground.text("query-editor")).toContain("query Feed");
  await playground.page.keyboard.press("Control+Enter");
  expect(await playground.awaitAnswer()).toHaveProperty("data.feed");
});

test("a failed start says why, and can be tried again", async () => {
  const playground = await visit(origin);
  const { page } = playground;
  await playground.runButton.waitFor();
  await page.route("**/setup.json", (route) => route.fulfill({ status: 502, body: "no upstream" }));
  await page.reload();
  expect(await page.getByRole("alert").textContent()).toContain("502: no upstream");
  await page.unrouteAll({ behavior: "wait" });
  await page.getByRole("button", { name: "Try again" }).click();
  const answer = await playground.run();
  expect(answer, JSON.stringify(answer)).toHaveProperty("data.feed");
});
