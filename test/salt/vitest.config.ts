import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/salt/*.test.ts'],
    globalSetup: ['test/salt/install.ts'],
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 240_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  },
});
