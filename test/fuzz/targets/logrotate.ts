import assert from 'node:assert/strict';
import { parseLogrotate } from '../../../packages/modules/src/logrotate/syntax.ts';
import { type FuzzTarget, unlessRefused } from '../target.ts';

/** An edit replaces the lines of one directive or block, so each must own its lines and mean the same alone. */
export const target: FuzzTarget = {
  covers: /modules\/src\/logrotate\/syntax\.ts$/,
  seeds: [
    'weekly\nrotate 4\n/a "/b c"\n{\n  size=1M\n  postrotate\n    x }\n  endscript\n}\n',
    '/a {}\n# note\ninclude /d',
  ],
  words: ['{', '}', '\n', '"', "'", '#', '=', 'prerotate\n', 'endscript\n', '/log ', 'rotate 1\n'],
  check(input) {
    const lines = input.toString().split('\n');
    let next = 0;
    for (const { first, last } of unlessRefused(() => parseLogrotate(lines, 'input')) ?? []) {
      assert(next <= first && first <= last && last < lines.length);
      next = last + 1;
      const alone = parseLogrotate(lines.slice(first, next), 'part');
      assert.deepEqual(
        alone.map((item) => [item.first, item.last]),
        [[0, last - first]],
      );
    }
  },
};
