import { dict, type Plain, toValue } from '@muster/values';
import { expect, test } from 'vitest';
import { type DataMatchOptions, dataMatcher } from '../src/data.ts';
import { compileTarget, type Minion } from '../src/index.ts';

const matchesData = (data, expression, options?: DataMatchOptions) => dataMatcher(expression, options)(data);

const FLEET: Minion[] = [
  {
    id: 'web1',
    grains: dict({
      role: 'web',
      site: { region: 'eu-west', rack: 12 },
      labels: ['blue', 'edge'],
      monitored: true,
      url: 'http://alpha:81',
      ipv4: ['127.0.0.1', '192.0.2.11'],
      ipv6: ['2001:db8::1', 'fe80::1%eth0'],
    }),
    pillar: dict({ team: 'shop' }),
  },
  {
    id: 'web2',
    grains: dict({ role: 'web', site: { region: 'us-east', rack: 7 }, labels: ['edge'], ipv4: ['192.0.2.200'] }),
    pillar: dict({ team: 'sh*' }),
  },
  {
    id: 'db1',
    grains: dict({
      role: 'DB',
      motto: 'two words',
      volumes: [{ kind: 'ssd' }, { kind: 'tape' }],
      ipv4: ['nonsense', 7],
    }),
    pillar: dict({}),
  },
];

const nodegroups = dict({
  front: 'G@role:web',
  pair: ['web1', 'db1'],
  either: 'web1 or db1',
  spelled: ['G@role:web', 'and', 'not', 'web1'],
  numbered: 'web[2-9]',
  nested: 'N@front and N@pair',
  ring: 'N@round',
  round: 'web1 or N@ring',
  broken: 'web* db*',
});

test.each<[string, Plain, string]>([
  ['glob', 'web?', 'web1 web2'],
  ['glob', 'web', ''],
  ['pcre', 'web', 'web1 web2'],
  ['pcre', 'eb1', ''],
  ['list', 'web2, db1 web*', 'web2 db1'],
  ['list', ['db1', 7], 'db1'],
  ['grain', 'role:d*', 'db1'],
  ['grain', 'site:rack:12', 'web1'],
  ['grain', 'site:reg*', 'web1 web2'],
  ['grain', 'site:*:us-east', 'web2'],
  ['grain', '*:blue', 'web1'],
  ['grain', 'monitored:True', 'web1'],
  ['grain', 'volumes:kind:tape', 'db1'],
  ['grain', 'url:http://alpha:81', 'web1'],
  ['grain', 'absent:*', ''],
  ['grain_pcre', 'site:region:(?:eu|af)-', 'web1'],
  ['pillar', 'team:sh*', 'web1 web2'],
  ['pillar_exact', 'team:sh*', 'web2'],
  ['pillar_pcre', 'team:.*p$', 'web1'],
  ['ipcidr', '192.0.2.128/25', 'web2'],
  ['ipcidr', '192.0.2.0/255.255.255.0', 'web1 web2'],
  ['ipcidr', '192.0.2.11', 'web1'],
  ['ipcidr', '2001:DB8:0::1', 'web1'],
  ['ipcidr', 'fe80::/10', 'web1'],
  ['nodegroup', 'pair', 'web1 db1'],
  ['nodegroup', 'spelled', 'web2'],
  ['nodegroup', 'numbered', 'web2'],
  ['nodegroup', 'nested', 'web1'],
  ['compound', 'db1 or web* and G@labels:blue', 'web1 db1'],
  ['compound', '( db1 or web* ) and G@labels:blue', 'web1'],
  ['compound', 'web* not L@web1,db1', 'web2'],
  ['compound', 'not N@either', 'web2'],
  ['compound', 'G|@site|rack|7 or S@127.0.0.0/8 and E@w and I@team:shop', 'web1 web2'],
  ['compound', ['G@motto:two words', 'or', 'web1'], 'web1 db1'],
])('%s %j selects %j', (type, tgt, expected) => {
  const target = compileTarget(toValue(tgt), type, { nodegroups });
  expect(FLEET.flatMap((minion) => (target.matches(minion) ? [minion.id] : [])).join(' ')).toBe(expected);
});

test.each<[string, Plain, string]>([
  ['compound', 'web1 and', 'match here\n  web1 and\n          ^'],
  ['compound', 'or web1', "before 'or'\n  or web1\n  ^"],
  ['compound', 'web1 AND db1', "expected 'and' or 'or'\n  web1 AND db1\n       ^"],
  ['compound', '(web1 or db1)', 'needs a space'],
  ['compound', 'a and ( b', 'never closed'],
  ['compound', 'a )', 'closes nothing'],
  ['compound', 'a or E@b(c', 'never closed\n  a or E@b(c\n          ^'],
  ['compound', 'not X@a', 'X@ is not one of'],
  ['compound', 'not L@', 'expected a pattern'],
  ['compound', '( '.repeat(10_000), 'nested more than'],
  ['grain', 'role', 'key:value'],
  ['grain_pcre', 'site:region:*a', 'nothing to repeat\n  site:region:*a\n              ^'],
  ['ipcidr', '10.1', 'expected an IPv4 or IPv6 address'],
  ['ipcidr', '10.0.0.0/33', 'from 0 to 32'],
  ['ipcidr', '10.0.1.5/23', 'subnet 10.0.0.0/23'],
  ['nodegroup', 'absent', "no nodegroup named 'absent'"],
  ['nodegroup', 'ring', 'ring > round > ring'],
  ['nodegroup', 'broken', "Invalid nodegroup 'broken'"],
  ['pcre', 'a'.repeat(40_000), 'too large'],
  ['pcre', '', 'it is empty'],
  ['glob', ['web1'], 'not a list'],
  ['range', '%all', 'must be one of glob'],
])('malformed %s target %# is refused', (type, tgt, message) => {
  const fault = { code: 'INVALID_TARGET', message: expect.stringContaining(message) };
  expect(() => compileTarget(toValue(tgt), type, { nodegroups })).toThrow(expect.objectContaining(fault));
});

test('a chain of nodegroups that would overflow the stack is refused', () => {
  const chain = new Map(Array.from({ length: 5000 }, (_, index) => [`g${index}`, `N@g${index + 1}`]));
  expect(() => compileTarget('g0', 'nodegroup', { nodegroups: chain })).toThrow('nested more than 20 deep');
});

test('only a list names its ids', () => {
  expect(compileTarget('a,b,a', 'list').listedIds).toEqual(['a', 'b']);
  expect(compileTarget('pair', 'nodegroup', { nodegroups }).listedIds).toEqual(['web1', 'db1']);
  expect(compileTarget('not L@a', 'compound').listedIds).toBeUndefined();
});

test('grains and pillar are read only when they decide the match', () => {
  const unread = (): never => expect.unreachable();
  const minion = Object.defineProperties({ id: 'db1' }, { grains: { get: unread }, pillar: { get: unread } }) as Minion;
  expect(compileTarget('web* and G@a:b or db1 or I@a:b', 'compound').matches(minion)).toBe(true);
});

test('the delimiter can be changed', () => {
  expect(matchesData(dict({ 'a:b': { c: 1 } }), 'a:b|c|1', { delimiter: '|' })).toBe(true);
  expect(matchesData(dict({ a: 1 }), 'a')).toBe(false);
});

test('deep data is searched once', () => {
  const deep = Array.from({ length: 40 }).reduce<Plain>((inner) => ({ a: inner }), 'end');
  expect(matchesData(dict({ a: deep }), `${'a:'.repeat(40)}other`)).toBe(false);
});
