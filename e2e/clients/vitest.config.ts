import { defineConfig } from "vitest/config";

// Long enough that a busy machine fails no test.
const patience = 60_000;

export default defineConfig({
  // Node gives the libraries graphql's CommonJS build. A second copy would refuse their schemas.
  resolve: { alias: [{ find: /^graphql$/, replacement: "graphql/index.js" }] },
  test: {
    globalSetup: "support/stack.ts",
    setupFiles: "support/globals.ts",
    // The playground's examples change the demo data, which other tests read.
    fileParallelism: false,
    restoreMocks: true,
    testTimeout: 2 * patience,
    hookTimeout: patience,
    expect: { requireAssertions: true, poll: { timeout: patience } },
  },
});
