import { expect, test } from 'vitest';
import { minionWith } from '../../test/cases.ts';

test('status.w does without the FROM column, and keeps a session that has no terminal', async () => {
  const rows = [
    `${'ann'.padEnd(32)} pts/1    20:00    3.00s  0.10s  0.08s vi a b`,
    `${'bob'.padEnd(41)} Fri10    2days  0.00s  0.01s sshd`,
  ];
  const answers = { 'w -f': `up\nUSER TTY LOGIN@\n${rows.join('\n')}\n`, w: 'up\nUSER TTY FROM LOGIN@\n' };
  expect(await minionWith({ answers }).returnOf('status.w')).toEqual([
    { user: 'ann', tty: 'pts/1', login: '20:00', idle: '3.00s', jcpu: '0.10s', pcpu: '0.08s', what: 'vi a b' },
    { user: 'bob', tty: '', login: 'Fri10', idle: '2days', jcpu: '0.00s', pcpu: '0.01s', what: 'sshd' },
  ]);
});
