import { graphql } from "relay-runtime";

export const latest = graphql`
  query latestQuery {
    feed(first: 1) @connection(key: "latest_feed") { edges { node { text } } }
  }
`;
