import { print } from "graphql";
import { CloseCode } from "graphql-ws";
import { SubscriptionClient } from "subscriptions-transport-ws";
import { describe, expect, onTestFinished, test, vi } from "vitest";

import { type Delta, InboxChanged, watchInbox } from "./examples/inbox.ts";
import { eventClient, socketClient } from "./examples/streams.ts";
import { endpoint, tokenFor } from "./support/api.ts";
import { Person } from "./support/person.ts";
import { unreliableNetwork } from "./support/proxy.ts";

/** A reader, and a way to put one numbered notification after another into their inbox. */
async function scene() {
  const [reader, writer] = await Promise.all([Person.signUp(), Person.signUp()]);
  const sent: string[] = [];
  const notify = async () => {
    const text = `@${reader.handle} number ${sent.length + 1}`;
    sent.push(text);
    await writer.publish(text);
    await expect.poll(async () => (await reader.inbox()).unreadCount).toBe(sent.length);
  };
  return { reader, sent, notify, since: (await reader.inbox()).deltaCursor };
}

/** Collects each delta's excerpt, and any error in its place. */
function watch(client: Parameters<typeof watchInbox>[0], since: string) {
  const received: unknown[] = [];
  const delta = ({ kind, notification }: Delta) => received.push(notification?.excerpt ?? kind);
  onTestFinished(watchInbox(client, since, { delta, error: (error) => received.push(error) }));
  return received;
}

/** Gives a token that is about to expire, and then lasting ones. */
const expiringOnce = (reader: Person) =>
  vi.fn(reader.getToken).mockImplementationOnce(() => tokenFor(reader.handle, "3s"));

describe.for([
  ["graphql-ws", socketClient],
  ["graphql-sse", eventClient],
] as const)("%s", ([, connect]) => {
  test("a dropped connection resumes from its cursor, with nothing lost or repeated", async () => {
    const { reader, sent, notify, since } = await scene();
    const network = await unreliableNetwork();
    const received = watch(connect(network.endpoint, reader.getToken), since);
    await notify();
    await expect.poll(() => received).toEqual(sent);

    network.drop();
    await notify();
    await notify();
    expect(received).toHaveLength(1);

    network.restore();
    await notify();
    await expect.poll(() => received.at(-1)).toBe(sent.at(-1));
    expect(received).toEqual(sent);
  });

  test("when its token expires, the client asks for another and goes on", async () => {
    const { reader, sent, notify, since } = await scene();
    const getToken = expiringOnce(reader);
    const received = watch(connect(endpoint, getToken), since);
    await notify();

    await expect.poll(() => getToken).toHaveBeenCalledTimes(2);
    await notify();
    await expect.poll(() => received.at(-1)).toBe(sent.at(-1));
    expect(received).toEqual(sent);
  });
});

test.for([
  ["an expired token", CloseCode.Forbidden, () => tokenFor("ana", "-1h")],
  ["a token that expires", CloseCode.Forbidden, () => tokenFor("ana", "2s")],
  ["a bad token", CloseCode.Unauthorized, () => Promise.resolve("nonsense")],
] as const)("%s closes a socket with %i", async ([, code, getToken]) => {
  const client = socketClient(endpoint, getToken);
  const closed = new Promise((resolve) => client.on("closed", resolve));
  onTestFinished(
    client.subscribe({ query: print(InboxChanged) }, { next: vi.fn(), error: vi.fn(), complete: vi.fn() }),
  );
  expect(await closed).toHaveProperty("code", code);
});

test("subscriptions-transport-ws receives deltas", async () => {
  const { reader, sent, notify, since } = await scene();
  const client = new SubscriptionClient(endpoint.replace("http", "ws"), {
    connectionParams: { Authorization: `Bearer ${await reader.getToken()}` },
  });
  onTestFinished(() => client.close());
  const received = new Promise((next, error) =>
    client.request({ query: InboxChanged, variables: { since } }).subscribe({ next, error }),
  );

  await notify();
  expect(await received).toMatchObject({ data: { inboxChanged: { notification: { excerpt: sent[0] } } } });
});
