import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

const INSPECT = 'nft -s list ruleset; cat /etc/nftables';
/** nft lists each of these in other words. */
const RULES = [
  'match: state, connstate: "RELATED,ESTABLISHED", jump: ACCEPT',
  'if: lo, proto: tcp, dports: "443,80,81", counter: True, jump: accept',
  'source: 10.1.2.3/8, proto: tcp, dport: ssh, jump: jump extra',
  'source: ["2001:DB8:0:0::1", "2001:db8::/64"], proto: udp, sport: "1000:2000", jump: drop',
  'source: "@blocked", reject-with: icmp type port-unreachable',
  'proto: icmp, icmp-type: 8, jump: limit rate 5/second log prefix "ping; " accept',
  'jump: meta iif lo accept',
];
const rules = (state: string): string =>
  RULES.map((rule, n) => `r${n}: {nftables.${state}: [family: inet, chain: input, save: True, ${rule}]}`).join('\n');

test('recognises rules however nft lists them, saves every family, and removes what it added', async () => {
  const machine = await startMachine();
  await machine.sh(`rm -rf /etc/nftables
    nft 'add table ip6 other; add table inet filter; add set inet filter blocked { type ipv4_addr; elements = { 192.0.2.1 }; }'`);
  const start = `
nat: {nftables.table_present: []}
post: {nftables.chain_present: [table: nat, table_type: nat, hook: postrouting, priority: srcnat]}
snat: {nftables.append: [table: nat, chain: post, jump: snat, to-source: 192.0.2.9]}
input: {nftables.chain_present: [family: inet, table_type: filter, hook: input, priority: -5]}
extra: {nftables.chain_present: [family: inet]}
inner: {nftables.insert: [family: inet, chain: extra, jump: return]}
policy: {nftables.set_policy: [family: inet, chain: input, policy: drop]}
`;
  expect((await machine.converge(start + rules('append'), INSPECT)).r0).toEqual({ locale: 'r0' });
  const ruleset = await machine.sh('nft -s list ruleset');
  expect(ruleset).toContain('priority filter - 5; policy drop;');
  expect(ruleset).toContain('ip saddr 10.0.0.0/8 tcp dport 22 jump extra');
  const reloaded = await machine.sh('nft flush ruleset; nft -f /etc/nftables; nft -s list ruleset');
  expect(reloaded).toBe(ruleset.replace('{ 2001:db8::/64 }', '2001:db8::/64'));
  expect(new Set(Object.values(verdicts(await machine.apply(start + rules('append')))))).toEqual(
    new Set(['true same']),
  );

  const refused = await machine.apply(`
extra: {nftables.chain_absent: [family: inet]}
input: {nftables.chain_present: [family: inet, table_type: filter, hook: output, priority: -5]}
port: {nftables.append: [family: inet, chain: input, proto: tcp, dport: 70000]}
target: {nftables.append: [family: inet, chain: input, jump: jump nowhere]}
typo: {nftables.delete: [family: inet, chain: input, jump: acept]}`);
  expect(new Set(Object.values(verdicts(refused)))).toEqual(new Set(['false same']));
  expect(await machine.sh('nft -s list ruleset')).toBe(reloaded);

  const calls = await machine.callEach('nftables', {
    has: "check('filter', 'input', 'iif lo accept', 'inet').result",
    byName: "check('filter', 'input', 'iifname lo accept', 'inet').result",
    policy: "get_policy('filter', 'input', 'inet')",
    tables: "list_tables('ipv6')",
  });
  expect(calls).toMatchObject({ has: true, byName: false, policy: 'drop', tables: [{ name: 'other' }] });

  await machine.sh('nft add rule inet filter input iif lo accept');
  await machine.converge(`${rules('delete')}\nextra: {nftables.chain_absent: [family: inet]}`, INSPECT);
  expect(await machine.sh('cat /etc/nftables')).toMatch(/chain input \{\n.*policy drop;\n\t\}/);
});
