import { expect, test } from 'vitest';
import { TestMinion } from '../../test/support.ts';

test('iptables.build_rule gives a whole command', async () => {
  const words = ['nat', 'OUTPUT', 'I', '2', 'True', 'proto=tcp', 'jump=ACCEPT'];
  expect(await new TestMinion().returnOf('iptables.build_rule', ...words)).toBe(
    'iptables --wait -t nat -I OUTPUT 2 -p tcp -j ACCEPT',
  );
});
