import { graphql } from "relay-runtime";

export const posts = graphql`
  fragment profile_posts on User
  @refetchable(queryName: "profilePostsQuery")
  @argumentDefinitions(first: { type: "Int", defaultValue: 2 }, after: { type: "String" }) {
    posts(first: $first, after: $after) @connection(key: "profile_posts") {
      edges { node { text } }
    }
  }
`;
