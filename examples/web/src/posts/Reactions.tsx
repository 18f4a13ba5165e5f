import { useApolloClient } from "@apollo/client/react";
import { ActionIcon, Button, type ButtonProps, Group, Menu } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { Bookmark, Flag, Heart, type LucideIcon, MessageCircle, Repeat2 } from "lucide-react";
import { Link } from "wouter";

import type { ReactionsFragment, ReportReason } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { words } from "../format.ts";

graphql(`
  fragment Reactions on Post { id replyCount likeCount repostCount viewerHasLiked viewerHasReposted viewerHasFavorited }
`);

// Each payload has the post, so the cache updates it on every screen.
const Like = graphql(
  `mutation Like($id: ID!, $on: Boolean!) { setLiked(postId: $id, liked: $on) { post { ...Reactions } } }`,
);
const Repost = graphql(
  `mutation Repost($id: ID!, $on: Boolean!) { setReposted(postId: $id, reposted: $on) { post { ...Reactions } } }`,
);
const Save = graphql(`mutation Save($id: ID!) { addFavorite(postId: $id) { favorite { id post { ...Reactions } } } }`);
export const Unsave = graphql(`mutation Unsave($id: ID!) { removeFavorite(postId: $id) { post { ...Reactions } } }`);
const Report = graphql(
  `mutation Report($id: ID!, $reason: ReportReason!) { createReport(subjectId: $id, reason: $reason) { reportId } }`,
);

const REASONS: ReportReason[] = ["SPAM", "HARASSMENT", "HATE", "SEXUAL", "VIOLENCE", "ILLEGAL", "OTHER"];
const quiet = { variant: "subtle", size: "compact-sm", color: "gray" } satisfies ButtonProps;

function Toggle(props: {
  label: string;
  icon: LucideIcon;
  color: string;
  isOn: boolean;
  count?: number;
  set: (on: boolean) => Promise<unknown>;
}) {
  const [run] = useAction();
  return (
    <Button
      {...quiet}
      color={props.isOn ? props.color : "gray"}
      aria-label={props.label}
      aria-pressed={props.isOn}
      leftSection={<props.icon size={17} fill="currentColor" fillOpacity={props.isOn ? 0.3 : 0} />}
      onClick={() => run(() => props.set(!props.isOn))}
    >
      {props.count}
    </Button>
  );
}

export function Reactions({ post }: { post: ReactionsFragment }) {
  const client = useApolloClient();
  const [run] = useAction();
  const { id } = post;
  const report = async (reason: ReportReason) => {
    await client.mutate({ mutation: Report, variables: { id, reason } });
    notifications.show({ message: "Thank you. A moderator will look at it." });
  };
  return (
    <Group gap="xs" wrap="nowrap">
      <Button
        {...quiet}
        component={Link}
        href={`/posts/${id}`}
        aria-label="Replies"
        leftSection={<MessageCircle size={17} />}
      >
        {post.replyCount}
      </Button>
      <Toggle
        label="Repost"
        icon={Repeat2}
        color="teal"
        isOn={post.viewerHasReposted}
        count={post.repostCount}
        set={(on) => client.mutate({ mutation: Repost, variables: { id, on } })}
      />
      <Toggle
        label="Like"
        icon={Heart}
        color="pink"
        isOn={post.viewerHasLiked}
        count={post.likeCount}
        set={(on) => client.mutate({ mutation: Like, variables: { id, on } })}
      />
      <Toggle
        label="Save"
        icon={Bookmark}
        color="violet"
        isOn={post.viewerHasFavorited}
        set={(on) =>
          on
            ? client.mutate({ mutation: Save, variables: { id } })
            : client.mutate({ mutation: Unsave, variables: { id } })
        }
      />
      <Menu>
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" ml="auto" aria-label="Report">
            <Flag size={15} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {REASONS.map((reason) => (
            <Menu.Item key={reason} onClick={() => run(() => report(reason))}>
              {words(reason)}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
    </Group>
  );
}
