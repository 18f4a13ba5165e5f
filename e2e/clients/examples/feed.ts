import { graphql } from "./__generated__/index.ts";

export const Feed = graphql(`
  query Feed($first: Int, $after: String) {
    feed(first: $first, after: $after) {
      edges { cursor node { id text likeCount } }
      pageInfo { endCursor hasNextPage }
    }
  }
`);
