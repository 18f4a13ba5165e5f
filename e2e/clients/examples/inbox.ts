import { print } from "graphql";
import type { Client } from "graphql-ws";

import type { InboxChangedSubscription as Data } from "./__generated__/graphql.ts";
import { graphql } from "./__generated__/index.ts";

export const InboxChanged = graphql(`
  subscription InboxChanged($since: String) {
    inboxChanged(since: $since) {
      cursor
      kind
      badge { id unreadCount }
      notification { id excerpt }
    }
  }
`);

export type Delta = Data["inboxChanged"];

export function watchInbox(
  client: Pick<Client, "subscribe">,
  deltaCursor: string,
  on: { delta: (delta: Delta) => void; error: (error: unknown) => void },
) {
  const variables = { since: deltaCursor };
  return client.subscribe<Data>(
    { query: print(InboxChanged), variables },
    {
      next({ data, errors }) {
        if (!data) {
          on.error(errors);
          return;
        }
        variables.since = data.inboxChanged.cursor; // the client sends this object again when it reconnects
        on.delta(data.inboxChanged);
      },
      error: on.error,
      complete: () => undefined,
    },
  );
}
