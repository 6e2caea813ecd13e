import { defineConfig } from "vitest/config";
import { PATIENCE_MS } from "./browser";

export default defineConfig({
  test: {
    include: ["tests/*.test.ts"],
    testTimeout: 4 * PATIENCE_MS,
    hookTimeout: 2 * PATIENCE_MS,
    expect: { poll: { timeout: PATIENCE_MS, interval: 100 } },
    reporters: "verbose",
  },
});
