import { ok } from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { MINION, type Part, startPair, timed } from './measure.ts';

export const largeReturn: Part = {
  size: 5,
  unit: 'MB',
  async measure(fleet, size) {
    // Lines of 100 bytes.
    const text = randomBytes(size * 742_500)
      .toString('base64')
      .replace(/.{99}/g, '$&\n');
    fleet.write('large.txt', text);
    await startPair(fleet);
    const args = [MINION, 'file.read', fleet.path('large.txt')];
    const { figure, stdout } = await timed(fleet, 'one return, stored and printed', 'salt', args);
    ok(stdout.replace(/^ +/gm, '').trimEnd() === `${MINION}:\n${text}`.trimEnd(), 'the return differs from the file');
    return [figure];
  },
};
