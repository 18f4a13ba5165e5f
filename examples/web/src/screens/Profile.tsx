import { useApolloClient } from "@apollo/client/react";
import { Button, Card, Group, Text, Title } from "@mantine/core";

import type { ProfileFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { Loaded } from "../parts/Loaded.tsx";
import { Paged } from "../parts/Paged.tsx";
import { Face } from "../parts/Person.tsx";
import { Nothing } from "../parts/Problem.tsx";
import { PostCard } from "../posts/PostCard.tsx";

const ProfileHead = graphql(`
  query ProfileHead($handle: String!) { me { id } user(handle: $handle) { ...Profile } }
  fragment Profile on User {
    ...Person bio postCount followerCount followingCount viewerFollowState
    pinnedPost { ...PostCard }
  }
`);
const ProfilePosts = graphql(`
  query ProfilePosts($handle: String!, $after: String) {
    user(handle: $handle) { id posts(after: $after) { edges { node { ...PostCard } } pageInfo { endCursor hasNextPage } } }
  }
`);
const Follow = graphql(`
  mutation Follow($id: ID!, $on: Boolean!) { setFollowing(userId: $id, following: $on) { user { ...Profile } } }
`);

function FollowButton({ user: { id, viewerFollowState: state } }: { user: ProfileFragment }) {
  const client = useApolloClient();
  const [run, isRunning] = useAction();
  const on = state === "NONE";
  return (
    <Button
      radius="xl"
      variant={on ? "filled" : "default"}
      loading={isRunning}
      onClick={() => run(() => client.mutate({ mutation: Follow, variables: { id, on } }))}
    >
      {{ NONE: "Follow", REQUESTED: "Requested", FOLLOWING: "Following" }[state]}
    </Button>
  );
}

export const Profile = ({ handle }: { handle: string }) => (
  <Loaded query={ProfileHead} variables={{ handle }}>
    {({ me, user }) =>
      user ? (
        <>
          <Card>
            <Group justify="space-between" align="start">
              <Face person={user} size="xl" />
              {user.id !== me?.id && <FollowButton user={user} />}
            </Group>
            <Title order={2} mt="xs">
              {user.displayName}
            </Title>
            <Text c="dimmed">@{user.handle}</Text>
            <Text my="xs">{user.bio}</Text>
            <Text size="sm">
              <b>{user.followerCount}</b> followers · <b>{user.followingCount}</b> following
            </Text>
          </Card>
          {user.pinnedPost && <PostCard post={user.pinnedPost} note="Pinned" />}
          {user.postCount === null ? (
            <Nothing>Only approved followers see these posts.</Nothing>
          ) : (
            <Paged
              key={user.viewerFollowState}
              query={ProfilePosts}
              variables={{ handle }}
              list={(data) => data.user?.posts}
              empty="No posts yet."
            >
              {({ node }) => <PostCard post={node} />}
            </Paged>
          )}
        </>
      ) : (
        <Nothing>Nobody is called @{handle}.</Nothing>
      )
    }
  </Loaded>
);
