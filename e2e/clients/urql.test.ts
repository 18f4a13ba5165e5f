import { expect, test } from "vitest";

import { remedy } from "./examples/errors.ts";
import { Feed } from "./examples/feed.ts";
import { urqlClient } from "./examples/urql.ts";
import { endpoint, tokenFor } from "./support/api.ts";
import { Like, Person } from "./support/person.ts";

test("relayPagination joins the pages of a feed", async () => {
  const author = await Person.signUp();
  const texts = await author.fillFeed();
  const client = urqlClient(endpoint, await author.getToken());

  let feed = (await client.query(Feed, { first: 2, after: null })).data?.feed;
  expect(feed?.edges).toHaveLength(2);
  while (feed?.pageInfo.hasNextPage) {
    feed = (await client.query(Feed, { first: 2, after: feed.pageInfo.endCursor })).data?.feed;
  }
  expect(feed?.edges.map(({ node }) => node.text)).toEqual(texts);
});

test("a mutation's payload updates the post in a cached list", async () => {
  const author = await Person.signUp();
  const postId = await author.publish("hello");
  const client = urqlClient(endpoint, await author.getToken());
  await client.query(Feed, { first: 2 });

  await client.mutation(Like, { postId });
  expect(client.readQuery(Feed, { first: 2 })?.data?.feed?.edges).toMatchObject([
    { node: { id: postId, likeCount: 1 } },
  ]);
});

test("errors keep their codes, whatever the status", async () => {
  const remedies = async (token: string) => {
    const { error } = await urqlClient(endpoint, token).query(Feed, { after: "damaged" });
    return error?.graphQLErrors.map(remedy);
  };
  expect(await remedies(await tokenFor("ana"))).toEqual(["load the first page again"]);
  expect(await remedies(await tokenFor("ana", "-1h"))).toEqual(["get a new token"]);
});
