import { createOperationDescriptor, fetchQuery, getSelector, type SingularReaderSelector } from "relay-runtime";
import { expect, test } from "vitest";

import fragment, { type profile_posts$data } from "./examples/relay/__generated__/profile_posts.graphql.ts";
import refetch, { type profilePostsQuery } from "./examples/relay/__generated__/profilePostsQuery.graphql.ts";
import { relayEnvironment } from "./examples/relay/environment.ts";
import { endpoint } from "./support/api.ts";
import { Person } from "./support/person.ts";

test("the compiler's @refetchable query finds its node, and @connection joins the pages", async () => {
  const author = await Person.signUp();
  const texts = await author.fillFeed();
  const environment = relayEnvironment(endpoint, author.getToken);
  const load = (after?: string | null) =>
    fetchQuery<profilePostsQuery>(environment, refetch, { id: author.id, after }).toPromise();

  environment.retain(createOperationDescriptor(refetch, { id: author.id }));
  const selector = getSelector(fragment, (await load())?.node) as SingularReaderSelector;
  const stored = () => (environment.lookup(selector).data as unknown as profile_posts$data).posts;
  // The compiler adds pageInfo to the query, but not to the fragment's type.
  const pageInfo = () => (stored() as unknown as { pageInfo: { endCursor: string; hasNextPage: boolean } }).pageInfo;

  expect(stored()?.edges).toHaveLength(2);
  while (pageInfo().hasNextPage) {
    await load(pageInfo().endCursor);
  }
  expect(stored()?.edges.map(({ node }) => node.text)).toEqual(texts);
});
