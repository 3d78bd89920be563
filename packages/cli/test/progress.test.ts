import { expect, it } from 'vitest';
import { progressText } from '../src/jobs/progress.ts';

it('the progress line counts what is left', () => {
  const counts = { returned: ['a', 'b'], failed: ['b'], silent: ['c'] };
  expect(progressText(counts, 10, 3400)).toBe('2/10 returned, 1 failed, 1 silent, 7 to go (3 s)');
});
