import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/cluster/*.test.ts'],
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 40_000, interval: 25 } },
  },
});
