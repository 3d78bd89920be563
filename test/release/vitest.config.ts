import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/release/*.test.ts'],
    globalSetup: 'test/release/build.ts',
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
