import { configDefaults, defineConfig } from 'vitest/config';

const ALL = ['packages/*/{src,test}/**/*.test.ts', 'test/*.test.ts'];
/** These take longer to import than to run, so they share a process. Each must undo what it does to that process. */
const SHARING = ['packages/{modules,minion}/{src,test}/**/*.test.ts'];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'shared', include: SHARING, isolate: false } },
      { extends: true, test: { name: 'isolated', include: ALL, exclude: [...configDefaults.exclude, ...SHARING] } },
    ],
    // Ceilings for a loaded machine: tests wait for conditions, so a passing run never reaches them.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // More than the cores of a small machine, since most tests spend their time waiting for daemons.
    maxWorkers: 3,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
