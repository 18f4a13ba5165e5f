import { skipToken, useQuery } from "@apollo/client/react";
import { Image, SimpleGrid, Skeleton } from "@mantine/core";
import { useThrottledCallback } from "@mantine/hooks";
import { useEffect } from "react";

import type { AttachmentsFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { Nothing } from "../parts/Problem.tsx";

graphql(`
  fragment Attachments on Post { id media { kind status url thumbnailUrl altText } }
`);

const Reread = graphql(`
  query RereadAttachments($id: ID!) { post(id: $id) { ...Attachments } }
`);

export function Attachments({ post: { id, media } }: { post: AttachmentsFragment }) {
  // The post is read again until its uploads are processed, and when a link has expired. The cache passes that on.
  const isProcessing = media.some(({ status }) => status === "PROCESSING");
  const { data, client, stopPolling } = useQuery(
    Reread,
    isProcessing ? { variables: { id }, pollInterval: 500 } : skipToken,
  );
  useEffect(() => {
    if (data?.post === null) {
      stopPolling();
    }
  }, [data, stopPolling]);
  const renewLinks = useThrottledCallback(() => {
    client.query({ query: Reread, variables: { id }, fetchPolicy: "network-only" }).catch(() => undefined);
  }, 60_000);

  const isAlone = media.length === 1;
  return (
    <SimpleGrid cols={isAlone ? 1 : 2} spacing="xs">
      {media.map(({ kind, status, url, thumbnailUrl, altText }, i) => {
        if (status !== "READY") {
          return status === "FAILED" ? (
            <Nothing key={i}>This file could not be read.</Nothing>
          ) : (
            <Skeleton key={i} h={220} />
          );
        }
        const shared = { src: isAlone ? url : (thumbnailUrl ?? url), onError: renewLinks };
        return kind === "IMAGE" ? (
          <Image key={i} {...shared} alt={altText ?? ""} h={220} radius="md" />
        ) : (
          <video key={i} {...shared} controls width="100%" />
        );
      })}
    </SimpleGrid>
  );
}
