import { readdirSync } from "node:fs";
import { join } from "node:path";

import { generate } from "@graphql-codegen/cli";
import { buildSchema, findBreakingChanges } from "graphql";
import { expect, test } from "vitest";

import config from "./examples/codegen.ts";
import { endpoint } from "./support/api.ts";
import { read, root } from "./support/paths.ts";

const releases = "cmd/refract/testdata/releases";

test.for(readdirSync(join(root, releases)))("the schema breaks no client of release %s", (release) => {
  const released = buildSchema(read(`${releases}/${release}/schema.graphqls`));
  expect(findBreakingChanges(released, buildSchema(read("schema.graphqls")))).toEqual([]);
});

// The suite was type-checked against the code that the schema's file gave.
test("GraphQL Code Generator makes the same code from the live endpoint as from the schema's file", async () => {
  const files = (await generate({ ...config, schema: endpoint, silent: true }, false)) as Record<
    "filename" | "content",
    string
  >[];
  expect(files.map(({ filename }) => filename)).toContain("examples/__generated__/graphql.ts");
  for (const { filename, content } of files.filter((file) => file.filename.endsWith(".ts"))) {
    expect(content).toBe(read(`e2e/clients/${filename}`));
  }
});
