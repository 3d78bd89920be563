import { expect, test } from 'vitest';
import { minionWith } from '../../test/cases.ts';
import { TestMinion } from '../../test/support.ts';

test('iptables.build_rule gives a whole command', async () => {
  const words = ['nat', 'OUTPUT', 'I', '2', 'True', 'proto=tcp', 'jump=ACCEPT'];
  expect(await new TestMinion().returnOf('iptables.build_rule', ...words)).toBe(
    'iptables --wait -t nat -I OUTPUT 2 -p tcp -j ACCEPT',
  );
});

test('iptables.get_rules lists the options of each rule, with negations and free text', async () => {
  const saved = String.raw`*filter
:INPUT DROP [3:120]
-A INPUT ! -s 10.0.0.0/8 -p tcp -m tcp --dport 22 --tcp-flags SYN,ACK SYN -m comment --comment "-it\'s" -j ACCEPT
COMMIT
`;
  const rule = {
    ...{ source: ['! 10.0.0.0/8'], protocol: ['tcp'], match: ['tcp', 'comment'], destination_port: ['22'] },
    ...{ 'tcp-flags': ['SYN,ACK SYN'], comment: ["-it's"], jump: ['ACCEPT'] },
  };
  expect(await minionWith({ answers: { 'iptables-save': saved } }).returnOf('iptables.get_rules')).toEqual({
    filter: {
      INPUT: {
        policy: 'DROP',
        'packet count': '3',
        'byte count': '120',
        rules: [rule],
        rules_comment: { "-it's": rule },
      },
    },
  });
});
