import { serverAudits } from "graphql-http";
import { expect, test } from "vitest";

import { endpoint } from "./support/api.ts";

const audits = serverAudits({ url: endpoint });

test("graphql-http has the 61 audits that the manual claims", () => {
  expect(audits).toHaveLength(61);
});

test.for(audits)("$id $name", async ({ fn }) => {
  const result = await fn();
  expect(result.status === "ok" ? "ok" : result.reason).toBe("ok");
});
