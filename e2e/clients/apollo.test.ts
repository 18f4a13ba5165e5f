import { CombinedGraphQLErrors, gql } from "@apollo/client";
import { expect, test, vi } from "vitest";

import { graphql } from "./examples/__generated__/index.ts";
import { apolloClient } from "./examples/apollo.ts";
import { remedy } from "./examples/errors.ts";
import { Feed } from "./examples/feed.ts";
import { endpoint, run, tokenFor, unique } from "./support/api.ts";
import { Like, Person } from "./support/person.ts";

test("relayStylePagination joins the pages of a feed", async () => {
  const author = await Person.signUp();
  const texts = await author.fillFeed();
  const client = apolloClient(endpoint, author.getToken);
  const watched = client.watchQuery({ query: Feed, variables: { first: 2 } });
  const cached = () => client.readQuery({ query: Feed })?.feed;

  await watched.refetch();
  expect(cached()?.edges).toHaveLength(2);
  while (cached()?.pageInfo.hasNextPage) {
    await watched.fetchMore({ variables: { after: cached()?.pageInfo.endCursor } });
  }
  expect(cached()?.edges.map(({ node }) => node.text)).toEqual(texts);
});

test("a mutation's payload updates the post in a cached list", async () => {
  const author = await Person.signUp();
  const postId = await author.publish("hello");
  const client = apolloClient(endpoint, author.getToken);
  await client.query({ query: Feed });

  await client.mutate({ mutation: Like, variables: { postId } });
  expect(client.readQuery({ query: Feed })?.feed?.edges).toMatchObject([{ node: { id: postId, likeCount: 1 } }]);
});

const Save = graphql(`
  mutation Save($postId: ID!) {
    addFavorite(postId: $postId) { favorite { id } }
  }
`);
const Delete = graphql(`
  mutation Delete($postId: ID!) {
    deletePost(id: $postId) { deletedId }
  }
`);
const Saved = graphql(`
  query Saved {
    favorites {
      edges {
        node {
          id
          post {
            ... on PostResult { ... on Post { id text } ... on UnavailablePost { id reason } }
          }
        }
      }
    }
  }
`);

test("a placeholder takes a deleted post's place in the cache", async () => {
  const [author, reader] = await Promise.all([Person.signUp(), Person.signUp()]);
  const postId = await author.publish("soon gone");
  await run(reader.handle, Save, { postId });
  const client = apolloClient(endpoint, reader.getToken);
  const savedPost = async () => {
    await client.query({ query: Saved, fetchPolicy: "network-only" });
    return client.readQuery({ query: Saved })?.favorites?.edges[0]?.node.post;
  };

  expect(await savedPost()).toMatchObject({ text: "soon gone" });
  await run(author.handle, Delete, { postId });
  expect(await savedPost()).toEqual({
    __typename: "UnavailablePost",
    id: expect.not.stringMatching(`^${postId}$`) as string,
    reason: "DELETED",
  });
});

test("a persisted query is sent in full once, and then as a hash over GET", async () => {
  const neverSent = `query ${unique("Me")} { me { handle } }`;
  const sent = vi.spyOn(globalThis, "fetch");
  const ask = async (handle: string) => {
    sent.mockClear();
    const { data } = await apolloClient(endpoint, () => tokenFor(handle)).query({ query: gql(neverSent) });
    expect(data).toMatchObject({ me: { handle } });
    return sent.mock.calls.map(([url, init]) =>
      [init?.method, JSON.stringify([url, init?.body]).includes("handle") ? "text" : "hash"].join(" "),
    );
  };

  expect(await ask("ana")).toEqual(["GET hash", "POST text"]);
  expect(await ask("ben")).toEqual(["GET hash"]);
});

const Rename = graphql(`
  mutation Rename($handle: String!) {
    updateProfile(input: { handle: $handle }) { user { id } }
  }
`);

test.for([
  ["a bad token", "get a new token", () => Promise.resolve("nonsense")],
  ["no profile", "call createProfile", () => tokenFor(unique("stranger"))],
  ["a taken handle", "mark the field handle", () => tokenFor("ana")],
] as const)("%s reaches the application as an error with its code", async ([, expected, getToken]) => {
  const { error } = await apolloClient(endpoint, getToken).mutate({
    mutation: Rename,
    variables: { handle: "ben" },
    errorPolicy: "all",
  });
  expect(CombinedGraphQLErrors.is(error) ? error.errors.map(remedy) : error).toEqual([expected]);
});
