import { useApolloClient } from "@apollo/client/react";
import { Badge, Blockquote, Button, Card, Group, Image, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import type { QueueItemFragment, ReportOutcome } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { when, words } from "../format.ts";
import { Paged } from "../parts/Paged.tsx";
import { Person } from "../parts/Person.tsx";

const QueuePage = graphql(`
  query QueuePage($communityId: ID!, $after: String) {
    reports(communityId: $communityId, after: $after) { edges { node { ...QueueItem } } pageInfo { endCursor hasNextPage } }
  }
  fragment QueueItem on Report {
    id reasons reporterCount openedAt possibleOutcomes
    evidenceMedia { url thumbnailUrl }
    filings { comment evidence }
    subject { id ... on Post { author { ...Person } } ... on ModerationAction { kind reason subject { id ...Person } } }
  }
`);
const Resolve = graphql(`
  mutation Resolve($id: ID!, $outcome: ReportOutcome!, $note: String) { resolveReport(id: $id, outcome: $outcome, note: $note) { reportId } }
`);

function Item({ report }: { report: QueueItemFragment }) {
  const client = useApolloClient();
  const [run, isRunning] = useAction();
  const [note, setNote] = useState("");
  const { subject } = report;
  // A post can be edited between two reports.
  const versions = [...new Set(report.filings.map(({ evidence }) => evidence))];
  const resolve = (outcome: ReportOutcome) =>
    client.mutate({ mutation: Resolve, variables: { id: report.id, outcome, note }, refetchQueries: [QueuePage] });
  return (
    <Card component="article">
      <Stack gap="xs">
        <Group gap="xs">
          {report.reasons.map((reason) => (
            <Badge key={reason} color="red" variant="light">
              {words(reason)}
            </Badge>
          ))}
          <Text size="sm" c="dimmed">
            Reported by {report.reporterCount} · {when(report.openedAt)}
          </Text>
        </Group>
        {subject?.__typename === "Post" && <Person person={subject.author} />}
        {subject?.__typename === "ModerationAction" && (
          <>
            {subject.subject?.__typename === "User" && <Person person={subject.subject} />}
            <Text>
              {words(subject.kind)}: {subject.reason ?? "no reason was given"}
            </Text>
          </>
        )}
        {versions.map(
          (text) =>
            text && (
              <Blockquote key={text} color="gray" p="sm">
                {text}
              </Blockquote>
            ),
        )}
        {report.evidenceMedia.map(({ url, thumbnailUrl }, i) =>
          thumbnailUrl ? (
            <Image key={i} src={thumbnailUrl} alt="Reported" w={160} />
          ) : (
            <video key={i} src={url} controls width="100%" />
          ),
        )}
        {report.filings.map(
          ({ comment }, i) =>
            comment && (
              <Text key={i} size="sm" fs="italic">
                “{comment}”
              </Text>
            ),
        )}
        <TextInput
          aria-label="Reason"
          placeholder="The reason, which the author is told"
          value={note}
          onChange={(event) => setNote(event.target.value)}
        />
        <Group gap="xs">
          {report.possibleOutcomes.map((outcome) => (
            <Button
              key={outcome}
              size="xs"
              color="red"
              variant={outcome === "DISMISS" ? "default" : "light"}
              disabled={isRunning}
              // The second click of a double one would land on the next report, which has moved up.
              onClick={({ detail }) => detail < 2 && run(() => resolve(outcome))}
            >
              {words(outcome)}
            </Button>
          ))}
        </Group>
      </Stack>
    </Card>
  );
}

export const Queue = ({ communityId }: { communityId: string }) => (
  <Paged query={QueuePage} variables={{ communityId }} list={(data) => data.reports} empty="The queue is empty.">
    {({ node }) => <Item report={node} />}
  </Paged>
);
