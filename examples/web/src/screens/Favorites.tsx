import { useApolloClient } from "@apollo/client/react";
import { Button } from "@mantine/core";

import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { Paged } from "../parts/Paged.tsx";
import { PostCard } from "../posts/PostCard.tsx";
import { Unsave } from "../posts/Reactions.tsx";

const FavoritesPage = graphql(`
  query FavoritesPage($after: String) {
    favorites(after: $after) {
      edges { node { id folder { id name } post { ...PostCard ...Placeholder } } }
      pageInfo { endCursor hasNextPage }
    }
  }
`);

export function Favorites() {
  const client = useApolloClient();
  const [run] = useAction();
  const remove = (id: string) =>
    run(() => client.mutate({ mutation: Unsave, variables: { id }, refetchQueries: [FavoritesPage] }));
  return (
    <Paged query={FavoritesPage} variables={{}} list={(data) => data.favorites} empty="Posts that you save show here.">
      {({ node: { post, folder } }) => (
        <PostCard post={post} note={folder?.name}>
          {post.__typename === "UnavailablePost" && (
            <Button variant="subtle" size="xs" mr="auto" onClick={() => remove(post.postId)}>
              Remove
            </Button>
          )}
        </PostCard>
      )}
    </Paged>
  );
}
