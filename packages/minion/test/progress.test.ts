import { expect, test } from 'vitest';
import { progressReporter } from '../src/jobs/progress.ts';

test('a report that fails is logged, and later ones are still sent', async () => {
  const [sent, logged] = [[], []];
  const call = async (_, { state }) => (state === 2 ? Promise.reject(new Error('No daemon')) : sent.push(state));
  const reporter = progressReporter('1', { call }, { warn: (_, message) => logged.push(message) });
  for (const state of [1, 2, 3]) reporter.report(state, 3);
  await reporter.sent();
  expect([sent, logged]).toEqual([[1, 3], ['1 progress events may not have reached the master. No daemon']]);
});
