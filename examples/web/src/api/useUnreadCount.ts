import { useSubscription } from "@apollo/client/react";

import { graphql } from "../__generated__/index.ts";

const InboxChanged = graphql(`
  subscription InboxChanged { inboxChanged { badge { id unreadCount } } }
`);

/** Keeps the badge and an open inbox live. Without `since`, each connection begins with a SYNC, so nothing is missed. */
export function useUnreadCount() {
  const { data } = useSubscription(InboxChanged, {
    onData({ client }) {
      client
        .refetchQueries({ include: "active", onQueryUpdated: ({ queryName }) => queryName === "InboxPage" })
        .catch(() => undefined); // the list shows its own error
    },
  });
  return data?.inboxChanged.badge.unreadCount ?? 0;
}
