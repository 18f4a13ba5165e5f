import { useApolloClient } from "@apollo/client/react";
import { Badge, Button, Card, Group, Stack, Text, TextInput, Title } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";

import type { DifferenceFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { useAction } from "../api/useAction.ts";
import { money, words } from "../format.ts";
import { Paged } from "../parts/Paged.tsx";

const OpenDiscrepancies = graphql(`
  query OpenDiscrepancies($id: ID!, $after: String) {
    merchant(id: $id) {
      id
      discrepancies(status: OPEN, after: $after) { edges { node { ...Difference } } pageInfo { endCursor hasNextPage } }
    }
  }
  fragment Difference on Discrepancy {
    id kind tradeId
    bill { id status gross { amount currency } fee { amount currency } }
    upstream { status gross { amount currency } fee { amount currency } }
  }
`);
const Accept = graphql(`
  mutation Accept($id: ID!, $note: String!) { resolveDiscrepancy(id: $id, note: $note) { discrepancy { id } } }
`);

const describe = (side: DifferenceFragment["bill" | "upstream"]) =>
  side ? `${money(side.gross)}${side.fee ? `, fee ${money(side.fee)}` : ""}, ${side.status.toLowerCase()}` : "none";

function Difference({ item, mayResolve }: { item: DifferenceFragment; mayResolve: boolean }) {
  const client = useApolloClient();
  const [run, isRunning] = useAction();
  // Stored, since an outage takes the list off the screen.
  const [note, setNote] = useSessionStorage({ key: `note ${item.id}`, defaultValue: "" });
  const resolve = () =>
    client.mutate({ mutation: Accept, variables: { id: item.id, note }, refetchQueries: [OpenDiscrepancies] });
  return (
    <Card component="article" py="sm">
      <Stack gap={4}>
        <Group justify="space-between" wrap="nowrap">
          <Text fw={600} truncate>
            {item.tradeId}
          </Text>
          <Badge color="orange" variant="light" flex="none">
            {words(item.kind)}
          </Badge>
        </Group>
        <Text size="sm">Bill: {describe(item.bill)}</Text>
        <Text size="sm">Statement: {describe(item.upstream)}</Text>
        {mayResolve && (
          <Group gap="xs">
            <TextInput
              size="xs"
              flex={1}
              aria-label="Note"
              placeholder="Why this is acceptable"
              value={note}
              onChange={(event) => setNote(event.target.value)}
            />
            <Button size="xs" variant="light" disabled={!note.trim()} loading={isRunning} onClick={() => run(resolve)}>
              Resolve
            </Button>
          </Group>
        )}
      </Stack>
    </Card>
  );
}

export const Discrepancies = ({
  id,
  mayResolve,
  pollInterval,
}: {
  id: string;
  mayResolve: boolean;
  pollInterval: number;
}) => (
  <>
    <Title order={3} size="h4">
      Discrepancies
    </Title>
    <Paged
      query={OpenDiscrepancies}
      variables={{ id }}
      pollInterval={pollInterval}
      list={(data) => data.merchant?.discrepancies}
      empty="None is open."
    >
      {({ node }) => <Difference item={node} mayResolve={mayResolve} />}
    </Paged>
  </>
);
