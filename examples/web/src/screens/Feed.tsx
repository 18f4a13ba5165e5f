import { useSubscription } from "@apollo/client/react";
import { Button, SegmentedControl } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { useReducer } from "react";

import type { FeedKind, FeedReason } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { words } from "../format.ts";
import { Paged } from "../parts/Paged.tsx";
import { Composer } from "../posts/Composer.tsx";
import { PostCard } from "../posts/PostCard.tsx";

const FeedPage = graphql(`
  query FeedPage($kind: FeedKind!, $after: String) {
    feed(kind: $kind, after: $after) {
      edges { reason repostedBy { id displayName } node { ...PostCard } }
      pageInfo { startCursor endCursor hasNextPage }
    }
  }
`);
const FeedChanged = graphql(`
  subscription FeedChanged($since: String) { feedChanged(since: $since) { newPostCount } }
`);

const KINDS = (["FOLLOWING", "FOR_YOU"] satisfies FeedKind[]).map((value) => ({ value, label: words(value) }));
const NOTES: Partial<Record<FeedReason, string>> = {
  LIKED_BY_FOLLOWED: "Liked by people you follow",
  TOPIC: "On a topic that you like",
  TRENDING: "Popular",
};

function NewPosts({ since, onClick }: { since?: string | null; onClick: () => void }) {
  const count = useSubscription(FeedChanged, { variables: { since } }).data?.feedChanged.newPostCount ?? 0;
  return (
    count > 0 && (
      <Button radius="xl" mx="auto" pos="sticky" top={12} style={{ zIndex: 2 }} onClick={onClick}>
        Show {count} new
      </Button>
    )
  );
}

export function Feed() {
  const [kind, setKind] = useSessionStorage<FeedKind>({
    key: "feed",
    defaultValue: "FOLLOWING",
    getInitialValueInEffect: false,
  });
  const [edition, refresh] = useReducer((count: number) => count + 1, 0);
  return (
    <>
      <SegmentedControl data={KINDS} value={kind} onChange={setKind} />
      <Composer
        onPosted={() => {
          setKind("FOLLOWING");
          refresh();
        }}
      />
      <Paged
        key={`${kind} ${edition}`}
        query={FeedPage}
        variables={{ kind }}
        list={(data) => data.feed}
        empty="Follow someone, and their posts show here."
        above={(page, isFirst) =>
          isFirst && kind === "FOLLOWING" && <NewPosts since={page.pageInfo.startCursor} onClick={refresh} />
        }
      >
        {({ node, reason, repostedBy }) => (
          <PostCard post={node} note={repostedBy ? `${repostedBy.displayName} reposted` : NOTES[reason]} />
        )}
      </Paged>
    </>
  );
}
