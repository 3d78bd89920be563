import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['packages/*/{src,test}/**/*.test.ts', 'test/*.test.ts'],
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // More than the cores of a small machine, since most tests spend their time waiting for daemons.
    maxWorkers: 3,
    // Loading the sources anew for every file would take a third of the run.
    isolate: false,
    setupFiles: ['test/support/restore.ts'],
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
