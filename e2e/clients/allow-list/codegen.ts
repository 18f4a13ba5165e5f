import type { CodegenConfig } from "@graphql-codegen/cli";

export default {
  schema: "../../schema.graphqls",
  documents: "allow-list/operations.ts",
  generates: {
    "allow-list/__generated__/": {
      preset: "client",
      presetConfig: { persistedDocuments: true, fragmentMasking: false },
      config: { useTypeImports: true },
    },
  },
} satisfies CodegenConfig;
