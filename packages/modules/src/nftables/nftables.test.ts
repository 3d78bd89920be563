import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { testCases } from '../../test/cases.ts';
import { ruleText } from './rule-text.ts';

test.each([
  [
    { match: 'state', connstate: 'NEW', proto: 'tcp', dport: 22, jump: 'ACCEPT' },
    'ct state { new } tcp dport { 22 } accept',
  ],
  [{ if: 'lo', proto: 'udp', sports: '53,123', counter: true }, 'meta iifname lo counter udp sport { 123, 53 }'],
  [{ proto: 'udp', jump: 'drop' }, 'meta l4proto udp drop'],
  [{ source: ['::1', '::2'], destination: '::3' }, 'ip6 saddr { ::1, ::2 } ip6 daddr ::3'],
  [{ jump: 'reject', 'reject-with': 'tcp reset', counter: false }, 'reject with tcp reset'],
  [{ jump: 'log prefix \\"a; b\\"' }, 'log prefix "a; b"'],
])('%o is the rule %s', (args, rule) => {
  expect(ruleText(dict(args), 'inet')).toBe(rule);
});

test.each([
  [{ sorce: '10.0.0.1' }, 'no argument sorce'],
  [{ source: null }, 'source is empty'],
  [{ source: [] }, 'source is empty'],
  [{ dport: 22 }, 'needs proto'],
  [{ jump: 'accept; flush ruleset' }, 'not one rule'],
  [{ source: '10.0.0.1 accept #' }, 'not one rule'],
])('%o is refused', (args, reason) => {
  expect(() => ruleText(dict(args), 'ip')).toThrow(reason);
});

const LISTING = 'table ip filter {\n\tchain input {\n\t\tdrop # handle 2\n\t}\n}\n';
const saving = {
  state: 'nftables.append',
  args: { name: 'last', chain: 'input', jump: 'drop', save: '/etc/rules.nft' },
  commands: [],
};

testCases([
  {
    ...saving,
    title: 'keeps the saved file if nft cannot load its own listing',
    answers: { '--check': { retcode: 1, stderr: 'unsupported xtables compat expression' }, 'list ruleset': LISTING },
    changes: {},
    preview: { saved: '/etc/rules.nft' },
    fails: 'was not written',
  },
  {
    ...saving,
    title: 'does not take a rule set that it cannot read for an empty one',
    answers: { 'list ruleset': { retcode: 1, stderr: 'Operation not permitted' } },
    changes: {},
    fails: 'Operation not permitted',
  },
]);
