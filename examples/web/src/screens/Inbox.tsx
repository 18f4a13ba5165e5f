import { useApolloClient } from "@apollo/client/react";
import { Badge, Button, Card, Group, Text } from "@mantine/core";
import { Link } from "wouter";

import type { NoticeFragment, NotificationKind } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { when } from "../format.ts";
import { Paged } from "../parts/Paged.tsx";
import { Face } from "../parts/Person.tsx";

const InboxPage = graphql(`
  query InboxPage($after: String) {
    inbox(after: $after) { deltaCursor edges { node { ...Notice } } pageInfo { endCursor hasNextPage } }
  }
  fragment Notice on Notification {
    id kind isRead occurredAt excerpt actorCount
    actors { ...Person }
    target { ... on Post { id } ... on UnavailablePost { id } ... on Reconciliation { id merchant { id } } }
  }
`);
const MarkRead = graphql(
  `mutation MarkRead($id: ID!) { markNotificationsRead(ids: [$id]) { badge { id unreadCount } } }`,
);
const MarkAllRead = graphql(
  `mutation MarkAllRead($upTo: String!) { markAllNotificationsRead(upTo: $upTo) { badge { id unreadCount } } }`,
);

// A later release can add kinds, so the list does not count on knowing them all.
const SAYS: Partial<Record<NotificationKind, string>> = {
  LIKE: "liked your post",
  REPLY: "replied",
  REPOST: "reposted your post",
  QUOTE: "quoted your post",
  MENTION: "mentioned you",
  FOLLOW: "followed you",
  FOLLOW_REQUEST: "asked to follow you",
  FOLLOW_ACCEPTED: "let you follow",
  JOIN_REQUEST: "asked to join your community",
  JOIN_ACCEPTED: "let you join",
  COMMUNITY_INVITATION: "invited you to a community",
  BILL_DISCREPANCY: "Some bills differ from their statement",
  MODERATION: "A moderator has made a decision about you",
  REPORT_RESOLVED: "Your report has an outcome",
};

function pathOf({ target, actors: [actor] }: NoticeFragment) {
  switch (target?.__typename) {
    case "Post":
    case "UnavailablePost":
      return `/posts/${target.id}`;
    case "Reconciliation":
      return `/merchants/${target.merchant.id}`;
    default:
      return actor ? `/people/${actor.handle}` : "/inbox";
  }
}

function Notice({ notice, onClick }: { notice: NoticeFragment; onClick: () => void }) {
  const [actor] = notice.actors;
  return (
    <Card component={Link} href={pathOf(notice)} onClick={onClick} py="sm">
      <Group wrap="nowrap">
        {actor && <Face person={actor} />}
        <div style={{ flex: 1, minWidth: 0 }}>
          <Text>
            <b>{actor?.displayName}</b> {notice.actorCount > 1 && `and ${notice.actorCount - 1} more `}
            {SAYS[notice.kind] ?? "Something new"}
          </Text>
          <Text size="sm" c="dimmed" truncate>
            {when(notice.occurredAt)}
            {notice.target?.__typename === "UnavailablePost"
              ? " · The post is not available."
              : notice.excerpt && ` · ${notice.excerpt}`}
          </Text>
        </div>
        {!notice.isRead && (
          <Badge size="sm" flex="none">
            New
          </Badge>
        )}
      </Group>
    </Card>
  );
}

export function Inbox() {
  const client = useApolloClient();
  const [run] = useAction();
  // `upTo` leaves unread what has arrived since the list was loaded.
  const markAll = (upTo: string) => run(() => client.mutate({ mutation: MarkAllRead, variables: { upTo } }));
  return (
    <Paged
      query={InboxPage}
      variables={{}}
      list={(data) => data.inbox}
      empty="Nothing yet."
      above={(page, isFirst) =>
        isFirst && (
          <Button variant="subtle" ml="auto" onClick={() => markAll(page.deltaCursor)}>
            Mark all as read
          </Button>
        )
      }
    >
      {({ node }) => (
        <Notice
          notice={node}
          onClick={() => run(() => client.mutate({ mutation: MarkRead, variables: { id: node.id } }))}
        />
      )}
    </Paged>
  );
}
