import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { expect, inject, onTestFinished, test } from "vitest";

import { endpoint, post, unique } from "./support/api.ts";
import { useExample } from "./support/example.ts";
import { binary, root } from "./support/paths.ts";
import { Person } from "./support/person.ts";

const signIn = useExample();

async function act(subject: string, mutation: string) {
  expect((await post(subject, `mutation { ${mutation} { __typename } }`)).errors).toBeUndefined();
}

const refract = (...words: string[]) => promisify(execFile)(binary, [...words, "--dir", inject("stackDir")]);

/** Gives ana a merchant in Shanghai, with a payment at each of the times. */
async function openMerchant(gross: string, ...times: string[]) {
  const { data } = await post<{ createMerchant: { merchant: { id: string } } }>(
    "ana",
    'mutation { createMerchant(input: {name: "Stall", timeZone: "Asia/Shanghai"}) { merchant { id } } }',
  );
  const id = data?.createMerchant.merchant.id ?? "";
  const bills = times.map(
    (time) => `{merchantId: "${id}", tradeId: "${unique("trade")}", tradeTime: "${time}", revision: 1,
      kind: PAYMENT, status: SUCCEEDED, gross: "${gross}", currency: "CNY"}`,
  );
  await act("ana", `recordBills(bills: [${bills.join()}])`);
  return id;
}

/** Has ana report a new post of ben's to wei's community. */
async function report(text: string, comment = "") {
  const { data } = await post<{ createPost: { post: { id: string } } }>(
    "ben",
    `mutation { createPost(input: {text: "${text}", communityId: "community_1"}) { post { id } } }`,
  );
  await act("ana", `createReport(subjectId: "${data?.createPost.post.id ?? ""}", reason: SPAM, comment: "${comment}")`);
}

/** Stops parts of the stack until the returned function is called, or the test ends. */
async function stop(...parts: string[]) {
  const drill = async (verb: string) => {
    for (const part of parts) {
      await refract("dev", verb, part);
    }
  };
  onTestFinished(() => drill("start"));
  await drill("stop");
  return () => drill("start");
}

test("both feeds page, offer what is new, and keep a like", async () => {
  const ana = await signIn("ana");
  await expect.poll(() => ana.cards.count()).toBe(20);
  await ana.button("Show more").click();
  await expect.poll(() => ana.cards.count()).toBeGreaterThan(20);

  const text = `<b>${unique("news")}</b>`;
  await act("ben", `createPost(input: {text: "${text}"})`);
  await ana.button("Show 1 new").click();
  await ana.card(text).getByRole("button", { name: "Like" }).click();
  await ana.card(text).getByRole("button", { name: "Like", pressed: true }).waitFor();
  await ana.page.reload();
  expect(await ana.card(text).getByRole("button", { name: "Like", pressed: true }).textContent()).toBe("1");

  await ana.card("Shipped it.").waitFor();
  await ana.main.getByText("For you").click();
  // This feed leaves out the viewer's own posts.
  await expect.poll(async () => [await ana.cards.count(), await ana.card("Shipped it.").count()]).toEqual([20, 0]);
  expect(ana.complaints).toEqual([]);
  expect(new Set(ana.requests.map((url) => new URL(url).hostname))).toEqual(new Set(["127.0.0.1"]));
});

test("a post with a completed mention and a picture reaches a live inbox, and gets a reply", async () => {
  const [ana, mei, word] = [await signIn("ana"), await signIn("mei", "/inbox"), unique("word")];
  await mei.button("Mark all as read").click();
  await mei.link(/^Inbox$/).waitFor();

  await ana.page.getByLabel("What is new?").fill(`${word} @me`);
  await ana.page.getByRole("option", { name: "@mei" }).click();
  await ana.page.keyboard.type("#photog");
  await ana.page.getByRole("option", { name: "#photography" }).waitFor();
  await ana.page.keyboard.press("ArrowDown");
  await ana.page.keyboard.press("Enter");
  await ana.choose("Add pictures", "screen.png", "image/png", await ana.page.screenshot());
  await ana.page.getByLabel("Describe the picture").fill("A screen");
  await ana.button("Post").click();
  await expect
    .poll(() =>
      ana
        .card(word)
        .getByAltText("A screen")
        .evaluate((image: HTMLImageElement) => image.naturalWidth),
    )
    .toBe(1200);
  expect(await ana.card(word).getByRole("link", { name: /^[@#]/ }).allTextContents()).toEqual(["@mei", "#photography"]);

  await mei.link("Inbox, 1 unread").waitFor();
  await mei.main.getByText(word).click();
  await mei.page.getByLabel("Write a reply").fill("Lovely.");
  await mei.button("Reply").click();
  await mei.card("Lovely.").waitFor();
  await mei.link(/^Inbox$/).waitFor();
  expect(await mei.card(word).getByRole("link", { name: "Replies" }).textContent()).toBe("1");
  expect([...ana.complaints, ...mei.complaints]).toEqual([]);
});

test("a post that is found and saved turns into a placeholder, in favorites and in its thread", async () => {
  const [author, word] = [await Person.signUp(), unique("word").replace("_", "")];
  const question = await author.publish("A question");
  const reply = `mutation { createReply(input: {parentId: "${question}", text: "About ${word}."}) { post { id } } }`;
  const { data } = await post<{ createReply: { post: { id: string } } }>(author.handle, reply);
  const id = data?.createReply.post.id ?? "";
  await act("ben", `createReply(input: {parentId: "${id}", text: "An answer that stays"})`);
  const found = async () =>
    JSON.stringify(await post("ana", `{ searchPosts(query: "${word}") { edges { node { id } } } }`));
  await expect.poll(found).toContain(id);

  const ana = await signIn("ana");
  await ana.search(word);
  expect(await ana.card(word).locator("mark").textContent()).toBe(word);
  await ana.card(word).getByRole("button", { name: "Save" }).click();
  await ana.card(word).getByRole("button", { name: "Save", pressed: true }).waitFor();
  await ana.link("Favorites").click();
  await ana.card(word).getByRole("link", { name: "Replies" }).click();
  await ana.card("An answer that stays").getByRole("link", { name: "Replies" }).click();
  await ana.says("No replies yet.");

  await act(author.handle, `deletePost(id: "${id}")`);
  await ana.page.reload();
  await ana.says("This post was deleted.");
  await ana.link("Favorites").click();
  await ana.button("Remove").first().waitFor();
  expect(await ana.cards.first().textContent()).toBe("This post was deleted.Remove");
  const placeholders = await ana.button("Remove").count();
  await ana.button("Remove").first().click();
  await expect.poll(() => ana.button("Remove").count()).toBe(placeholders - 1);
});

test("a private profile shows its posts only once the request to follow is accepted", async () => {
  const owner = await Person.signUp();
  await act(owner.handle, "updateProfile(input: {isPrivate: true})");
  await owner.publish("For my followers");
  const wei = await signIn("wei", `/people/${owner.handle}`);
  await wei.says("Only approved followers see these posts.");
  await wei.button("Follow").click();
  await wei.button("Requested").waitFor();

  await act(owner.handle, 'answerFollowRequest(userId: "user_4", accept: true)');
  await wei.page.reload();
  await wei.card("For my followers").waitFor();
  expect(wei.complaints).toEqual([]);
});

test("a report reaches the moderator, who takes the post down", async () => {
  const text = unique("advert");
  await act("ben", `createPost(input: {text: "${text}", communityId: "community_1"})`);
  const ana = await signIn("ana");
  await ana.card(text).getByRole("button", { name: "Report" }).click();
  await ana.page.getByRole("menuitem", { name: "Spam" }).click();
  await ana.page.getByText("A moderator will look at it.").waitFor();
  await ana.link("Profile").waitFor();
  expect(await ana.link(/^Queue/).count()).toBe(0);

  const wei = await signIn("wei");
  await wei.link(/^Queue/).click();
  await wei.card(text).getByLabel("Reason").fill("No adverts");
  expect(await wei.card(text).getByRole("button").allTextContents()).toEqual(["Dismiss", "Take down", "Ban"]);
  await wei.card(text).getByRole("button", { name: "Take down" }).click();
  await wei.card(text).waitFor({ state: "detached" });

  await ana.page.reload();
  await ana.cards.first().waitFor();
  expect(await ana.card(text).count()).toBe(0);
});

test("a merchant sees the month and the balance, uploads a statement, and resolves what differs", async () => {
  const [mei, trade] = [await signIn("mei"), unique("trade")];
  await mei.link(/Longjing/).click();
  await mei.says("CNY balance");
  await mei.says("May 2026");
  await expect.poll(() => mei.main.locator(".recharts-bar-rectangle path").count()).toBeGreaterThan(27);
  await mei.button("Later month").click();
  await mei.says("No bills in this month.");

  const statement = (gross: string) =>
    Buffer.from(`trade_id,gross,currency,trade_time,provider\n${trade},${gross},USD,2026-02-03T10:00:00Z,bank\n`);
  await mei.choose("Upload", "wrong.csv", "text/csv", statement("twelve"));
  await mei.says('"twelve"');
  await mei.choose("Upload", "bank.csv", "text/csv", statement("12.50"));
  expect(await mei.card(trade).textContent()).toMatch(/Missing bill.*Bill: none.*Statement: \$12\.50/);
  await mei.card(trade).getByLabel("Note").fill("A test payment");
  await mei.card(trade).getByRole("button", { name: "Resolve" }).click();
  await mei.card(trade).waitFor({ state: "detached" });
  expect(mei.complaints).toEqual([]);
});

test("a post whose answers are lost appears once, whatever is done with its draft", async () => {
  const [ana, text] = [await signIn("ana"), unique("once")];
  let tries = 0;
  await ana.page.route(endpoint, async (route) => {
    if (!route.request().postData()?.includes("CreatePost") || ++tries > 4) {
      return route.continue();
    }
    await route.fetch();
    return route.abort();
  });
  await ana.page.getByLabel("What is new?").fill(text);
  await ana.button("Post").click();
  await ana.page.getByText("That did not work").waitFor();
  expect(tries).toBe(4);

  await ana.page.reload();
  expect(await ana.page.getByLabel("What is new?").inputValue()).toBe(text);
  await ana.page.getByLabel("What is new?").fill(`${text}, changed`);
  await ana.button("Post").click();
  await ana.page.getByText("This draft was posted before you changed it.").waitFor();
  await ana.page.reload();
  await ana.card(text).first().waitFor();
  expect(await ana.card(text).count()).toBe(1);
});

test("a content warning stands in for its post until it is opened", async () => {
  const [warning, text] = [unique("spoiler"), unique("butler")];
  await act("ben", `createPost(input: {text: "${text}", contentWarning: "${warning}"})`);
  const ana = await signIn("ana");
  expect(await ana.card(warning).textContent()).not.toContain(text);
  await ana.button(warning).click();
  await ana.says(text);
});

test("an outage is shown as one, and the screens come back by themselves", async () => {
  const mei = await signIn("mei", "/merchants/merchant_1");
  await mei.says("CNY balance");
  const restoreBills = await stop("bills-1", "bills-2");
  // The balances, the month and the discrepancies.
  await expect.poll(() => mei.main.getByText("Unavailable for the moment").count()).toBeGreaterThanOrEqual(3);
  expect(await mei.main.textContent()).not.toMatch(/No bills|None is open|balance/);
  await mei.page.reload();
  await mei.button("Try again").first().waitFor();
  await restoreBills();
  await mei.says("CNY balance");

  const restoreMain = await stop("postgres");
  await mei.link("Favorites").click();
  await mei.says("Unavailable for the moment");
  await restoreMain();
  await mei.main.getByText("Unavailable for the moment").waitFor({ state: "detached" });
  await mei.link("Inbox").click();
  await mei.button("Mark all as read").waitFor();
  const word = unique("back");
  await expect
    .poll(
      async () =>
        (
          await post(
            "ben",
            `mutation { createPost(input: {text: "@mei ${word}"}, idempotencyKey: "${word}") { __typename } }`,
          )
        ).errors,
    )
    .toBeUndefined();
  await mei.says(word);
});

test("a month that lacks one database's bills says so, until that is back", async () => {
  // A big merchant's bills lie by UTC month, and Shanghai's May begins in April, which the other database holds.
  const id = await openMerchant("10.00", "2026-04-30T18:00:00Z", "2026-05-10T10:00:00Z", "2026-05-11T10:00:00Z");
  await refract("shards", "promote", id);
  const ana = await signIn("ana", `/merchants/${id}`);
  const bars = () => ana.main.locator(".recharts-bar-rectangle path").count();
  await expect.poll(bars).toBe(3);

  for (const [database, barsLeft] of Object.entries({ "bills-1": 1, "bills-2": 2 })) {
    const restore = await stop(database);
    await ana.says("some bills are missing here");
    await expect.poll(bars).toBe(barsLeft);
    await expect.poll(() => ana.main.textContent()).not.toContain("balance");
    await restore();
    await ana.says("CN¥30.00");
    await expect.poll(bars).toBe(3);
    expect(await ana.main.textContent()).not.toContain("missing");
  }
});

test("a search that is behind says so", async () => {
  const ana = await signIn("ana");
  await stop("workers");
  await act("ben", 'createPost(input: {text: "Not indexed yet"})');
  await expect
    .poll(async () => (await post("ana", '{ searchPosts(query: "tea") { indexDelayed } }')).data)
    .toEqual({ searchPosts: { indexDelayed: true } });
  await ana.search("tea");
  await ana.says("Search is catching up");
});

test("every screen fits a phone", async () => {
  for (const [subject, screens] of Object.entries({
    wei: ["Home", "Search", "Inbox", "Favorites", "Profile", "Queue"],
    mei: ["Longjing"],
  })) {
    const phone = await signIn(subject);
    await phone.page.setViewportSize({ width: 360, height: 700 });
    for (const screen of screens) {
      await phone.link(screen).click();
      await phone.main.locator(".mantine-Card-root").first().waitFor();
      await expect.poll(() => phone.main.locator("[aria-busy]").count()).toBe(0);
      expect(await phone.page.evaluate(() => document.documentElement.scrollWidth), screen).toBe(360);
    }
  }
});

test("a large balance and its chart show every digit", async () => {
  const ana = await signIn("ana", `/merchants/${await openMerchant("123456789.00", "2026-05-10T10:00:00Z")}`);
  await ana.says("CN¥123,456,789.00");
  await ana.says("140,000,000");
  await expect.poll(() => ana.cutOff(/\d,\d{3},\d{3}/)).toEqual([]);
});

test("a long warning, name or comment can be read to its end on a phone", async () => {
  const [author, word] = [await Person.signUp(), unique("W".repeat(36))];
  await act(author.handle, `updateProfile(input: {displayName: "${word}"})`);
  await author.publish("Hello @wei");
  await act("wei", `createPost(input: {text: "Hidden", contentWarning: "${word}"})`);
  await report("An advert", word);
  const phone = await signIn("wei");
  await phone.page.setViewportSize({ width: 360, height: 700 });
  for (const [screen, text] of Object.entries({ Profile: word, Inbox: `${word} mentioned`, Queue: `“${word}”` })) {
    await phone.link(screen).click();
    await phone.says(text);
    expect.soft(await phone.cutOff(word), screen).toEqual([]);
  }
});

test("a double click in the queue does not decide the report that moves up", async () => {
  const [first, second] = [unique("first"), unique("next")];
  await report(first);
  await report(second);
  const wei = await signIn("wei", "/queues/community_1");
  await wei.card(first).getByRole("button", { name: "Take down" }).click();
  await wei.card(first).waitFor({ state: "detached" });
  const decisions: (string | null)[] = [];
  wei.page.on("request", (request) => decisions.push(request.postData()));
  await wei.card(second).getByRole("button", { name: "Take down" }).hover();
  await wei.page.mouse.down({ clickCount: 2 });
  await wei.page.mouse.up({ clickCount: 2 });

  await wei.link("Favorites").click();
  await wei.card(second).waitFor({ state: "detached" });
  await expect.poll(() => decisions.join()).toContain("FavoritesPage");
  expect(decisions.join()).not.toContain("resolveReport");
});

test("the back button and a reload return to the feed that was open", async () => {
  const ana = await signIn("ana");
  const forYou = ana.main.getByRole("radio", { name: "For you", includeHidden: true });
  await ana.main.getByText("For you").click();
  await ana.link("Search").click();
  await ana.page.getByRole("searchbox").waitFor();
  await ana.page.goBack();
  expect(await forYou.isChecked()).toBe(true);
  await ana.page.reload();
  expect(await forYou.isChecked()).toBe(true);
});

test("a draft's picture outlives a reload, with no broken preview", async () => {
  const [ana, description] = [await signIn("ana"), unique("picture")];
  await ana.choose("Add pictures", "screen.png", "image/png", await ana.page.screenshot());
  await ana.page.getByLabel("Describe the picture").fill(description);
  // A route turns off the browser's cache, which can keep the preview for a while.
  await ana.page.route(endpoint, (route) => route.continue());
  await ana.page.reload();
  await ana.page.getByLabel("Describe the picture").waitFor();
  const previews = ana.main.locator("fieldset img");
  await expect
    .poll(() => previews.evaluateAll((all: HTMLImageElement[]) => all.map((image) => image.naturalWidth)))
    .not.toContain(0);
  await ana.button("Post").click();
  await ana.main.getByAltText(description).waitFor();
});

test("generating the types says why it has failed", async () => {
  const generate = promisify(execFile)("npm", ["run", "generate", "--workspace", "web"], {
    cwd: root,
    env: { ...process.env, NODE_ENV: "development", SCHEMA: "missing.graphqls" },
  });
  await expect(generate).rejects.toSatisfy(({ stdout, stderr }: { stdout: string; stderr: string }) =>
    (stdout + stderr).includes("missing.graphqls"),
  );
});

test("the cache knows the types in the inbox and the queue", async () => {
  const [wei, text] = [await signIn("wei"), unique("advert")];
  await report(text);
  await act("ben", `createPost(input: {text: "@wei ${text}"})`);
  for (const screen of ["Inbox", "Queue"]) {
    await wei.link(screen).click();
    await wei.page.waitForURL(new RegExp(screen, "i"));
    await wei.says(text);
  }
  const messages = await wei.page.consoleMessages();
  expect(messages.map((message) => message.text()).join()).not.toContain("possibleTypes");
});
