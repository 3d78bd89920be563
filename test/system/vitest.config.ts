import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/system/*.test.ts'],
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 300_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
