import { ApolloClient, ApolloLink, CombinedGraphQLErrors, HttpLink, InMemoryCache } from "@apollo/client";
import { SetContextLink } from "@apollo/client/link/context";
import { RetryLink } from "@apollo/client/link/retry";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { OperationTypeNode } from "graphql";
import { createClient } from "graphql-ws";
import { tap } from "rxjs";

import { detailsOf } from "./errors.ts";
import { authorization } from "./session.ts";

const uri = `${import.meta.env.VITE_API_URL as string}/graphql`;
const MOST_TRIES = 4;
const LONGEST_WAIT_MS = 5000;

const isSubscription = (operation: ApolloLink.Operation) => operation.operationType === OperationTypeNode.SUBSCRIPTION;

// Mutations are repeated too. Each one in this app states an end state, has an idempotency key,
// or at worst leaves an unused upload. A subscription is begun again for ever.
const retry = new RetryLink({
  attempts(tries, operation, error) {
    const { retryable = false, retryAfterMs = 0 } = detailsOf(error);
    return isSubscription(operation) || (retryable && tries < MOST_TRIES && retryAfterMs <= LONGEST_WAIT_MS);
  },
  delay: (tries, _, error) =>
    (detailsOf(error).retryAfterMs ?? Math.min(100 * 2 ** tries, LONGEST_WAIT_MS)) * (1 + Math.random() / 2),
});

// RetryLink sees only what is thrown.
const throwIfRetryable = new ApolloLink((operation, forward) =>
  forward(operation).pipe(
    tap((result) => {
      if (result.errors && (isSubscription(operation) || result.errors[0]?.extensions?.retryable)) {
        throw new CombinedGraphQLErrors(result);
      }
    }),
  ),
);

const socket = new GraphQLWsLink(
  createClient({ url: uri.replace(/^http/, "ws"), connectionParams: authorization, retryAttempts: 0 }),
);
const http = new SetContextLink(async () => ({ headers: await authorization() })).concat(new HttpLink({ uri }));

export const client = new ApolloClient({
  link: ApolloLink.from([retry, throwIfRetryable, ApolloLink.split(isSubscription, socket, http)]),
  cache: new InMemoryCache({
    possibleTypes: {
      PostResult: ["Post", "UnavailablePost"],
      NotificationTarget: [
        "Post",
        "UnavailablePost",
        "User",
        "Community",
        "Reconciliation",
        "ModerationAction",
        "Report",
      ],
    },
  }),
  // A reload must not share a request that began before the change.
  queryDeduplication: false,
  defaultOptions: {
    watchQuery: {
      // A screen always asks first, so that it never opens on a post that has been hidden since.
      fetchPolicy: "network-only",
      nextFetchPolicy: "cache-first",
      // Otherwise each retry would put the last answer in the error's place.
      notifyOnNetworkStatusChange: false,
      skipPollAttempt: () => document.hidden,
    },
  },
});
