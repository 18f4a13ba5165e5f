import { Card, NavLink, Title } from "@mantine/core";
import { Link } from "wouter";

import { graphql } from "../__generated__/index.ts";
import { searchPath } from "../posts/PostText.tsx";
import { Loaded } from "./Loaded.tsx";

const Trending = graphql(`query Trending { trendingHashtags(first: 6) { name authorCount } }`);

export const Trends = () => (
  <Card px={0}>
    <Title order={2} size="h5" px="sm" mb="xs">
      Trending
    </Title>
    <Loaded query={Trending} variables={{}}>
      {({ trendingHashtags }) =>
        trendingHashtags?.map(({ name, authorCount }) => (
          <NavLink
            key={name}
            component={Link}
            href={searchPath(`#${name}`)}
            label={`#${name}`}
            description={authorCount === 1 ? "1 person" : `${authorCount} people`}
          />
        ))
      }
    </Loaded>
  </Card>
);
