import { Anchor, Stack } from "@mantine/core";
import { useReducer } from "react";
import { Link } from "wouter";

import { graphql } from "../__generated__/index.ts";
import { Loaded } from "../parts/Loaded.tsx";
import { Paged } from "../parts/Paged.tsx";
import { Nothing } from "../parts/Problem.tsx";
import { Composer } from "../posts/Composer.tsx";
import { PostCard } from "../posts/PostCard.tsx";

const ThreadHead = graphql(`
  query ThreadHead($id: ID!) {
    node(id: $id) {
      ...Placeholder
      ... on Post { ...PostCard viewerCanReply ancestors { ...PostCard ...Placeholder } }
    }
  }
`);
const Replies = graphql(`
  query Replies($id: ID!, $order: ReplyOrder!, $after: String) {
    node(id: $id) {
      id
      ... on Post { replies(orderBy: $order, after: $after) { ...ReplyPage } }
      ... on UnavailablePost { replies(orderBy: $order, after: $after) { ...ReplyPage } }
    }
  }
  fragment ReplyPage on ReplyConnection {
    edges { node { ...PostCard ...Placeholder } }
    pageInfo { endCursor hasNextPage }
  }
`);

/** The id is a post's, or that of a placeholder whose replies can still be read. */
export function Thread({ id }: { id: string }) {
  const [edition, refresh] = useReducer((count: number) => count + 1, 0);
  // After replying, one's own reply comes first.
  const order = edition > 0 ? "NEWEST" : "OLDEST";
  return (
    <Loaded query={ThreadHead} variables={{ id }}>
      {({ node }) =>
        node?.__typename === "Post" || node?.__typename === "UnavailablePost" ? (
          <>
            {"ancestors" in node && node.ancestors.map((post) => <PostCard key={post.id} post={post} />)}
            <PostCard post={node} />
            <Stack gap="sm" ml="lg">
              {"viewerCanReply" in node && node.viewerCanReply && <Composer parentId={id} onPosted={refresh} />}
              <Paged
                key={edition}
                query={Replies}
                variables={{ id, order }}
                list={({ node }) => (node && "replies" in node ? node.replies : null)}
                empty="No replies yet."
              >
                {({ node: reply }) => (
                  <PostCard post={reply}>
                    {reply.__typename === "UnavailablePost" && (
                      <Anchor component={Link} href={`/posts/${reply.id}`}>
                        Show its replies
                      </Anchor>
                    )}
                  </PostCard>
                )}
              </Paged>
            </Stack>
          </>
        ) : (
          <Nothing>This post is not available.</Nothing>
        )
      }
    </Loaded>
  );
}
