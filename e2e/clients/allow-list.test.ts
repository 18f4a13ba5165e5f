// `npm run generate` has the three tools write their manifests, with the configs in allow-list/.
import { join } from "node:path";

import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { generatePersistedQueryIdsFromManifest } from "@apollo/persisted-query-lists";
import { Environment, fetchQuery, type GraphQLResponse, Network } from "relay-runtime";
import { expect, test } from "vitest";

import { AnnounceDocument, LatestDocument } from "./allow-list/__generated__/graphql.ts";
import manifest from "./allow-list/__generated__/persisted-query-manifest.json" with { type: "json" };
import { Announce, Latest } from "./allow-list/operations.ts";
import relayQuery, { type latestQuery } from "./allow-list/relay/__generated__/latestQuery.graphql.ts";
import { apolloClient } from "./examples/apollo.ts";
import { Feed } from "./examples/feed.ts";
import { relayEnvironment } from "./examples/relay/environment.ts";
import { urqlClient } from "./examples/urql.ts";
import { Person } from "./support/person.ts";
import { serve } from "./support/serve.ts";

const manifests = { apollo: "persisted-query-manifest.json", codegen: "persisted-documents.json", relay: "relay.json" };
const text = "listed";
const feed = { feed: { edges: [{ node: { text } }] } };

/** Starts a server with some manifests only, so that one tool's cannot stand in for another's. */
async function allow(...files: string[]) {
  const paths = files.map((file) => join(import.meta.dirname, "allow-list/__generated__", file));
  const { origin } = await serve(undefined, { REFRACT_ALLOWED_OPERATIONS: paths.join() });
  const person = await Person.signUp();
  const uri = `${origin}/graphql`;
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${await person.getToken()}` };
  // Relay and the code generator leave the request to the app.
  const send = async (body: object) =>
    (await (await fetch(uri, { method: "POST", headers, body: JSON.stringify(body) })).json()) as GraphQLResponse;
  return { uri, person, headers, send };
}

const hashOf = (document: object) => (document as { __meta__: { hash: string } }).__meta__.hash;

test.each([
  // This link never falls back on the text.
  ["id", [new PersistedQueryLink(generatePersistedQueryIdsFromManifest({ loadManifest: () => manifest }))]],
  ["text", []],
])("Apollo runs its manifest by %s, with fragments and the __typename that it adds", async (_, links) => {
  const { uri, headers } = await allow(manifests.apollo);
  const link = ApolloLink.from([...links, new HttpLink({ uri, headers })]);
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  await client.mutate({ mutation: Announce, variables: { text } });
  const { data } = await client.query({ query: Latest });
  expect(data).toMatchObject(feed);
  expect(data).toHaveProperty("feed.edges.0.node.author.__typename", "User");
});

test("Apollo's automatic persisted queries run its manifest, and add nothing to it", async () => {
  const { uri, person } = await allow(manifests.apollo);
  const client = apolloClient(uri, person.getToken);
  await client.mutate({ mutation: Announce, variables: { text } });
  expect((await client.query({ query: Latest })).data).toMatchObject(feed);
  const refusal = { errors: [{ extensions: { code: "FORBIDDEN" } }] };
  await expect(client.query({ query: Feed })).rejects.toMatchObject(refusal);
  // By now the server has seen the text of this hash.
  await expect(client.query({ query: Feed })).rejects.toMatchObject(refusal);
});

test("Relay runs its manifest by doc_id and by text, on a server with all three", async () => {
  const { uri, person, send } = await allow(...Object.values(manifests));
  await person.publish(text);
  const network = Network.create(({ id }, variables) => send({ doc_id: id, variables }));
  for (const environment of [new Environment({ network }), relayEnvironment(uri, person.getToken)]) {
    expect(await fetchQuery<latestQuery>(environment, relayQuery, {}).toPromise()).toMatchObject(feed);
  }
});

test("the code generator's manifest runs by documentId", async () => {
  const { send } = await allow(manifests.codegen);
  await send({ documentId: hashOf(AnnounceDocument), variables: { text } });
  expect(await send({ documentId: hashOf(LatestDocument) })).toMatchObject({ data: feed });
});

test("clients that add __typename run the code generator's manifest by text", async () => {
  const { uri, person } = await allow(manifests.codegen);
  const urql = urqlClient(uri, await person.getToken());
  expect((await urql.mutation(AnnounceDocument, { text })).error).toBeUndefined();
  expect((await urql.query(LatestDocument, { first: 1 })).data).toMatchObject(feed);
  expect((await apolloClient(uri, person.getToken).query({ query: LatestDocument })).data).toMatchObject(feed);
});
