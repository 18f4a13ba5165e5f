import { Anchor, Mark, Text } from "@mantine/core";
import { Fragment } from "react";
import { Link } from "wouter";

import type { PostBodyFragment, TextRange } from "../__generated__/graphql.ts";

export const searchPath = (query: string) => `/search?${new URLSearchParams({ q: query }).toString()}`;

/** The server says where the mentions, hashtags, links and matches are, so the text is never parsed here. */
export function PostText({ post, highlights = [] }: { post: PostBodyFragment; highlights?: TextRange[] }) {
  const targets = [
    ...post.mentions.flatMap(({ range, user }) => (user ? { range, href: `/people/${user.handle}` } : [])),
    ...post.hashtagRanges.map(({ range, name }) => ({ range, href: searchPath(`#${name}`) })),
    ...post.links.map(({ range, url }) => ({ range, href: url })),
  ];
  const ranges = [...targets.map(({ range }) => range), ...highlights];
  const cuts = [...new Set([0, ...ranges.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);

  const pieceAt = (at: number, until?: number) => {
    const covers = ({ start, end }: TextRange) => start <= at && at < end;
    const text = post.text.slice(at, until);
    const piece = highlights.some(covers) ? <Mark>{text}</Mark> : text;
    const href = targets.find(({ range }) => covers(range))?.href;
    if (href?.startsWith("/")) {
      return (
        <Anchor component={Link} href={href}>
          {piece}
        </Anchor>
      );
    }
    return href ? (
      <Anchor href={href} target="_blank" rel="noreferrer ugc">
        {piece}
      </Anchor>
    ) : (
      piece
    );
  };
  return (
    <Text style={{ whiteSpace: "pre-wrap" }}>
      {cuts.map((at, i) => (
        <Fragment key={at}>{pieceAt(at, cuts[i + 1])}</Fragment>
      ))}
    </Text>
  );
}
