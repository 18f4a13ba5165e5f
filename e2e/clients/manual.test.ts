import { readdirSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "vitest";

import { read, root } from "./support/paths.ts";

const folder = "e2e/clients/examples";

test("the code in docs/clients.md is that of the examples, which the other tests run", () => {
  const examples = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts") && !file.includes("__generated__"))
    .map((file) => `// ${file}\n${read(`${folder}/${file}`)}`);
  const blocks = Array.from(read("docs/clients.md").matchAll(/```ts\n(.*?)```/gs), ([, code]) => code);
  expect(blocks.sort()).toEqual(examples.sort());
});
