import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from "@apollo/client";
import { SetContextLink } from "@apollo/client/link/context";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { relayStylePagination } from "@apollo/client/utilities";

async function sha256(query: string) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(query)));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const apolloClient = (uri: string, getToken: () => Promise<string>) =>
  new ApolloClient({
    link: ApolloLink.from([
      new SetContextLink(async () => ({ headers: { Authorization: `Bearer ${await getToken()}` } })),
      new PersistedQueryLink({ sha256, useGETForHashedQueries: true }),
      new HttpLink({ uri }),
    ]),
    cache: new InMemoryCache({
      possibleTypes: { PostResult: ["Post", "UnavailablePost"] },
      typePolicies: { Query: { fields: { feed: relayStylePagination(["kind"]) } } },
    }),
  });
