import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: process.env.SCHEMA ?? "http://127.0.0.1:8080/graphql",
  documents: ["**/*.ts", "!**/relay/**", "!**/__generated__/**"],
  generates: {
    "examples/__generated__/schema.graphql": { plugins: ["schema-ast"] }, // for Relay
    "examples/__generated__/": {
      preset: "client",
      config: {
        scalars: { DateTime: "string", Date: "string", Decimal: "string", JSON: "Record<string, unknown>" },
        useTypeImports: true,
      },
    },
  },
} satisfies CodegenConfig;
