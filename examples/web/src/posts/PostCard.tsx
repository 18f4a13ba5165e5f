import { Badge, Button, Card, Group, Stack, Text } from "@mantine/core";
import { EyeOff } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { PlaceholderFragment, PostBodyFragment, PostCardFragment, TextRange } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { when, words } from "../format.ts";
import { Person } from "../parts/Person.tsx";
import { Attachments } from "./Attachments.tsx";
import { PostText } from "./PostText.tsx";
import { Reactions } from "./Reactions.tsx";

graphql(`
  fragment PostBody on Post {
    id text contentWarning publishedAt editedAt visibility
    author { ...Person }
    community { id name }
    mentions { range { start end } user { id handle } }
    hashtagRanges { range { start end } name }
    links { range { start end } url }
    ...Attachments
  }
`);
graphql(`
  fragment Placeholder on UnavailablePost { id postId reason }
`);
graphql(`
  fragment PostCard on Post { ...PostBody ...Reactions quoted { ...PostBody ...Placeholder } }
`);

function Body({ post, highlights }: { post: PostBodyFragment | PlaceholderFragment; highlights?: TextRange[] }) {
  const [isRevealed, setIsRevealed] = useState(false);
  if (post.__typename === "UnavailablePost") {
    return (
      <Text c="dimmed" fs="italic">
        {post.reason === "DELETED" ? "This post was deleted." : "This post is not available."}
      </Text>
    );
  }
  const audience = post.community?.name ?? (post.visibility !== "PUBLIC" && words(post.visibility));
  return (
    <Stack gap="xs">
      <Group justify="space-between" wrap="nowrap">
        <Person
          person={post.author}
          note={`${post.publishedAt ? when(post.publishedAt) : "draft"}${post.editedAt ? " · edited" : ""}`}
        />
        {audience && (
          <Badge variant="light" tt="none">
            {audience}
          </Badge>
        )}
      </Group>
      {post.contentWarning && !isRevealed ? (
        <Button
          variant="default"
          h="auto"
          py="xs"
          leftSection={<EyeOff size={16} />}
          onClick={() => setIsRevealed(true)}
        >
          <Text span inherit lh="xs" style={{ whiteSpace: "normal" }}>
            {post.contentWarning}
          </Text>
        </Button>
      ) : (
        <>
          <PostText post={post} highlights={highlights} />
          {post.media.length > 0 && <Attachments post={post} />}
        </>
      )}
    </Stack>
  );
}

interface Props {
  post: PostCardFragment | PlaceholderFragment;
  /** Why it is in this list. */
  note?: string;
  highlights?: TextRange[];
  children?: ReactNode;
}

export const PostCard = ({ post, note, highlights, children }: Props) => (
  <Card component="article" pb="sm">
    <Stack gap="xs">
      {note && (
        <Text size="xs" c="dimmed" fw={600}>
          {note}
        </Text>
      )}
      <Body post={post} highlights={highlights} />
      {post.__typename === "Post" && (
        <>
          {post.quoted && (
            <Card p="sm" radius="md">
              <Body post={post.quoted} />
            </Card>
          )}
          <Reactions post={post} />
        </>
      )}
      {children}
    </Stack>
  </Card>
);
