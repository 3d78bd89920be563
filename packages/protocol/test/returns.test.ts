import { spawnSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { adoptCause, currentCause, maskedCopy } from '../src/index.ts';

test('a masked copy is given up where it would cost the return its place', () => {
  const large = new Uint8Array(70_000_000);
  expect(maskedCopy(large, large)).toBeUndefined();
  expect(maskedCopy([large, 'hush'], ['***'])).toEqual(['***']);
  expect(maskedCopy([large, 'hush'], [large, '***'])).toBe('VALUE_TRIMMED');
});

test("a cause holds for as long as its job's process lives", () => {
  vi.stubEnv('MUSTER_CAUSE', `${spawnSync('true').pid} ended`);
  expect(currentCause()).toBeUndefined();
  adoptCause('one two');
  expect(currentCause()).toBe('one two');
  adoptCause(undefined);
  expect(currentCause()).toBeUndefined();
});
