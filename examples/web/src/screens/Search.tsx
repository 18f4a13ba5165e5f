import { Group, TextInput } from "@mantine/core";
import { SearchIcon } from "lucide-react";
import { useLocation, useSearchParams } from "wouter";

import { graphql } from "../__generated__/index.ts";
import { Loaded } from "../parts/Loaded.tsx";
import { Paged } from "../parts/Paged.tsx";
import { Person } from "../parts/Person.tsx";
import { Degraded } from "../parts/Problem.tsx";
import { Trends } from "../parts/Trends.tsx";
import { PostCard } from "../posts/PostCard.tsx";
import { searchPath } from "../posts/PostText.tsx";

const FindPosts = graphql(`
  query FindPosts($query: String!, $after: String) {
    searchPosts(query: $query, after: $after) {
      indexDelayed
      edges { highlights { start end } node { ...PostCard } }
      pageInfo { endCursor hasNextPage }
    }
  }
`);
const FindPeople = graphql(`
  query FindPeople($query: String!) { searchUsers(query: $query, first: 3) { edges { node { ...Person } } } }
`);

function Results({ query }: { query: string }) {
  return (
    <>
      {/^@?[\p{L}\p{N}_ ]+$/u.test(query) && (
        <Loaded query={FindPeople} variables={{ query }}>
          {({ searchUsers }) => (
            <Group>
              {searchUsers?.edges.map(({ node }) => (
                <Person key={node.id} person={node} />
              ))}
            </Group>
          )}
        </Loaded>
      )}
      <Paged
        query={FindPosts}
        variables={{ query }}
        list={(data) => data.searchPosts}
        empty="No post matches."
        above={(page) =>
          page.indexDelayed && <Degraded>Search is catching up, so the newest posts may be missing.</Degraded>
        }
      >
        {({ node, highlights }) => <PostCard post={node} highlights={highlights} />}
      </Paged>
    </>
  );
}

export function Search() {
  const query = useSearchParams()[0].get("q")?.trim() ?? "";
  const [, navigate] = useLocation();
  return (
    <>
      <form key={query} action={(form) => navigate(searchPath(form.get("query") as string))}>
        <TextInput
          type="search"
          name="query"
          size="md"
          radius="xl"
          aria-label="Search"
          placeholder="tea, #running, from:ben"
          leftSection={<SearchIcon size={18} />}
          defaultValue={query}
        />
      </form>
      {query ? <Results key={`for ${query}`} query={query} /> : <Trends />}
    </>
  );
}
