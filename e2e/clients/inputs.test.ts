import { expect, test } from "vitest";

import { graphql } from "./examples/__generated__/index.ts";
import type { BillFilter } from "./examples/__generated__/graphql.ts";
import { run } from "./support/api.ts";

const Bills = graphql(`
  query Bills($filter: BillFilter) {
    merchant(id: "merchant_1") {
      bills(filter: $filter) { totalCount edges { node { tradeId } } }
    }
  }
`);

const bills = async (filter: BillFilter) => (await run("mei", Bills, { filter })).merchant?.bills;

test.for([
  "2026-04-02T09:00:00+08:00",
  "2026-04-02T06:45:00+05:45",
  "2026-04-01T21:30:00-03:30",
  "2026-04-02T15:00:00+14:00",
  "2026-04-02T01:00:00-00:00",
  "2026-04-02T01:00:00.000Z",
  "2026-04-02T01:00:00.000000000+00:00",
  "2026-04-02t01:00:00z",
])("%s is the same instant as 01:00 UTC", async (to) => {
  // The demo merchant has ten bills a day, from 01:00 UTC on 1 April.
  expect((await bills({ to }))?.totalCount).toBe(10);
});

test("a currency may be in lower case", async () => {
  const expected = await bills({ currency: "USD", minGross: "50" });
  expect(expected?.totalCount).toBeGreaterThan(0);
  expect(await bills({ currency: "usd", minGross: "50" })).toEqual(expected);
});
