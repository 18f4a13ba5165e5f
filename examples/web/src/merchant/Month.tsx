import { BarChart } from "@mantine/charts";
import { ActionIcon, Card, Group, SegmentedControl, Stack, Title } from "@mantine/core";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";

import type { BillKind, DayTotalFragment } from "../__generated__/graphql.ts";
import { graphql } from "../__generated__/index.ts";
import { words } from "../format.ts";
import { Loaded } from "../parts/Loaded.tsx";
import { Degraded, Nothing } from "../parts/Problem.tsx";

const Summary = graphql(`
  query Summary($id: ID!, $from: Date!, $to: Date!) {
    merchant(id: $id) { id billSummary(from: $from, to: $to) { partial rows { ...DayTotal } } }
  }
  fragment DayTotal on BillSummaryRow { date kind net { amount currency } }
`);

const COLORS: Record<BillKind, string> = {
  PAYMENT: "violet.5",
  REFUND: "orange.5",
  CHARGEBACK: "red.6",
  FEE: "yellow.5",
  PAYOUT: "teal.5",
  ADJUSTMENT: "gray.5",
};

function Chart({ rows, days }: { rows: DayTotalFragment[]; days: number }) {
  const currencies = [...new Set(rows.map(({ net }) => net.currency))].sort();
  const [chosen, setChosen] = useState("");
  const currency = currencies.includes(chosen) ? chosen : currencies[0];
  const shown = rows.filter(({ net }) => net.currency === currency);
  // Floats serve to draw. Nothing is added up here.
  const bars = Array.from({ length: days }, (_, i) => ({
    day: i + 1,
    ...Object.fromEntries(
      shown.filter(({ date }) => Number(date.slice(8)) === i + 1).map(({ kind, net }) => [kind, Number(net.amount)]),
    ),
  }));
  const series = [...new Set(shown.map(({ kind }) => kind))].map((kind) => ({
    name: kind,
    label: words(kind),
    color: COLORS[kind],
  }));
  return (
    <>
      <SegmentedControl size="xs" mr="auto" data={currencies} value={currency} onChange={setChosen} />
      <BarChart
        h={240}
        data={bars}
        dataKey="day"
        type="stacked"
        series={series}
        withLegend
        yAxisProps={{ width: "auto" }}
        barChartProps={{ stackOffset: "sign" }}
        valueFormatter={(net) => net.toLocaleString()}
      />
    </>
  );
}

/** Each day's net, by kind. */
export function Month({ id, opensOn, pollInterval }: { id: string; opensOn: string; pollInterval: number }) {
  const [shift, setShift] = useState(0);
  const start = new Date(opensOn);
  const last = new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + shift + 1, 0));
  const to = last.toISOString().slice(0, 10);
  return (
    <Card>
      <Stack gap="xs">
        <Group gap="xs">
          <Title order={3} size="h4" mr="auto">
            {last.toLocaleDateString(undefined, { month: "long", year: "numeric", timeZone: "UTC" })}
          </Title>
          <ActionIcon variant="default" aria-label="Earlier month" onClick={() => setShift(shift - 1)}>
            <ChevronLeft size={16} />
          </ActionIcon>
          <ActionIcon variant="default" aria-label="Later month" onClick={() => setShift(shift + 1)}>
            <ChevronRight size={16} />
          </ActionIcon>
        </Group>
        <Loaded query={Summary} variables={{ id, from: `${to.slice(0, 8)}01`, to }} pollInterval={pollInterval}>
          {({ merchant }) => {
            const { rows = [], partial } = merchant?.billSummary ?? {};
            return (
              <>
                {partial && <Degraded>A database is down, so some bills are missing here.</Degraded>}
                {rows.length > 0 ? (
                  <Chart rows={rows} days={last.getUTCDate()} />
                ) : (
                  <Nothing>No bills in this month.</Nothing>
                )}
              </>
            );
          }}
        </Loaded>
      </Stack>
    </Card>
  );
}
