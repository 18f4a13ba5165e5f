import { Card, Group, Text, Title } from "@mantine/core";

import { graphql } from "../__generated__/index.ts";
import { money } from "../format.ts";
import { Loaded } from "../parts/Loaded.tsx";
import { Nothing } from "../parts/Problem.tsx";
import { Discrepancies } from "./Discrepancies.tsx";
import { Month } from "./Month.tsx";
import { Statements } from "./Statements.tsx";

const MerchantHead = graphql(`
  query MerchantHead($id: ID!) {
    merchant(id: $id) { id name timeZone viewerRole bills(first: 1) { edges { node { id tradeTime } } } }
  }
`);
const Balances = graphql(`
  query Balances($id: ID!) { merchant(id: $id) { id balances { available { amount currency } pending { amount currency } } } }
`);

// Imports and their comparison run in the background, so each part of the page keeps asking.
const POLL_MS = 2000;
const OPENED_AT = Date.now();

export const Merchant = ({ id }: { id: string }) => (
  <Loaded query={MerchantHead} variables={{ id }}>
    {({ merchant }) => {
      if (!merchant) {
        return <Nothing>This merchant is not available.</Nothing>;
      }
      // Swedish writes a date as the API does: 2026-05-31.
      const latestDay = new Date(merchant.bills?.edges[0]?.node.tradeTime ?? OPENED_AT).toLocaleDateString("sv", {
        timeZone: merchant.timeZone,
      });
      const mayChange = merchant.viewerRole !== "VIEWER";
      return (
        <>
          <Title order={2}>{merchant.name}</Title>
          <Loaded query={Balances} variables={{ id }} pollInterval={POLL_MS}>
            {(data) => (
              <Group gap="sm">
                {data.merchant?.balances?.map(({ available, pending }) => (
                  <Card key={available.currency} py="sm" flex="auto">
                    <Text size="xs" c="dimmed" fw={600}>
                      {available.currency} balance
                    </Text>
                    <Text size="xl" fw={700}>
                      {money(available)}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {money(pending)} pending
                    </Text>
                  </Card>
                ))}
              </Group>
            )}
          </Loaded>
          <Month id={id} opensOn={latestDay} pollInterval={POLL_MS} />
          {mayChange && <Statements id={id} pollInterval={POLL_MS} />}
          <Discrepancies id={id} mayResolve={mayChange} pollInterval={POLL_MS} />
        </>
      );
    }}
  </Loaded>
);
