// Nothing here is in alphabetical order, since the tools sort what they list and the clients do not.
import { gql } from "@apollo/client";

const Words = gql`
  fragment Words on Post { text id }
`;

const Byline = gql`
  fragment Byline on Post { author { id handle } }
`;

export const Latest = gql`
  query Latest($first: Int, $after: String) {
    feed(first: $first, after: $after) { edges { node { ...Words likeCount ...Byline } } }
  }
  ${Words}
  ${Byline}
`;

export const Announce = gql`
  mutation Announce($text: String!) {
    createPost(input: { text: $text }) { post { ...Words } }
  }
  ${Words}
`;
