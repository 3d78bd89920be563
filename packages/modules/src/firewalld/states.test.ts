import { expect, test } from 'vitest';
import { testCases } from '../../test/cases.ts';
import { listedRule } from './rich-rules.ts';

const RULE = 'rule family="ipv4" source address="10.0.0.0/8" service name="ssh" log limit value="1/m" accept';
const FILE = '/etc/firewalld/zones/public.xml';
const answers = {
  '--state': 'running\n',
  '--list-all-zones': `home (active)
  interfaces: eth1

public (default, active)
  interfaces: eth0
  sources: AA:BB:CC:DD:EE:FF
  services: dhcpv6-client ssh
  ports: 80/tcp 100-300/tcp
  masquerade: yes
  forward-ports: 
\tport=22:proto=tcp:toport=2222:toaddr=::1
  rich rules: 
\t${RULE}
`,
  '--get-default-zone': 'public\n',
  '--get-services': 'dhcpv6-client http ssh\n',
  '--get-icmptypes': 'echo-reply\n',
  '--get-ipsets': '\n',
  '--info-service=http': 'http\n  ports: 80/tcp\n  protocols: \n',
  '--query-': { retcode: 1, stdout: 'no\n' },
};
const zone = (title: string, args: object) => ({
  state: 'firewalld.present',
  title,
  args: { name: 'public', ...args },
  answers,
  commands: [],
  changes: {},
});
const edit = (options: string, name = 'public') => `firewall-cmd --permanent --zone=${name} ${options}`;
const RELOAD = 'firewall-cmd --reload';

testCases([
  {
    ...zone('knows what firewalld lists in another form', {
      ports: ['www/tcp', '100-200/tcp', '300-150/tcp'],
      prune_ports: true,
      port_fwd: '22:2222:tcp:::1',
      sources: ['aa:bb:cc:dd:ee:ff'],
      rich_rules: ["rule service name=ssh accept log limit value=1/minute source address='10.0.0.0/8' family=ipv4"],
      prune_rich_rules: true,
      default: true,
      masquerade: null,
    }),
    files: { '/etc/services': 'http\t80/tcp\twww # the web\n' },
  },
  {
    ...zone('adds without removing', { services: ['http'], ports: ['80/udp', '120/tcp'] }),
    commands: [edit('--add-port=80/udp'), edit('--add-service=http'), RELOAD],
    changes: {
      ports: { old: ['80/tcp', '100-300/tcp'], new: ['80/tcp', '100-300/tcp', '80/udp'] },
      services: { old: ['dhcpv6-client', 'ssh'], new: ['dhcpv6-client', 'ssh', 'http'] },
    },
  },
  {
    ...zone('keeps a port of a range that it prunes', { ports: '120/tcp', prune_ports: true, masquerade: false }),
    commands: [
      edit('--remove-port=80/tcp --remove-port=100-300/tcp'),
      edit('--add-port=120/tcp'),
      edit('--remove-masquerade'),
      RELOAD,
    ],
    changes: {
      ports: { old: ['80/tcp', '100-300/tcp'], new: ['120/tcp'] },
      masquerade: { old: true, new: 'Masquerading successfully disabled.' },
    },
  },
  {
    ...zone('fills a new zone before it becomes the default', { name: 'edge', services: 'ssh', default: true }),
    commands: [
      'firewall-cmd --permanent --new-zone=edge',
      edit('--add-service=ssh', 'edge'),
      RELOAD,
      'firewall-cmd --set-default-zone=edge',
    ],
    changes: {
      edge: { old: ['home', 'public'], new: 'edge' },
      services: { old: [], new: ['ssh'] },
      default: { old: 'public', new: 'edge' },
    },
  },
  {
    ...zone('puts the file back when the tool only warns of an item', { sources: ['10.1.0.0/16', '10.2'] }),
    files: { [FILE]: '<zone/>' },
    answers: { ...answers, '--add-source': { stdout: 'success', stderr: 'Warning: INVALID_ADDR: 10.2' } },
    after: { '--add-source': { files: { [FILE]: '<zone>half</zone>' } } },
    commands: [edit('--add-source=10.1.0.0/16 --add-source=10.2'), RELOAD],
    written: { [FILE]: '<zone/>' },
    fails: 'INVALID_ADDR',
    preview: { sources: { old: ['AA:BB:CC:DD:EE:FF'], new: ['AA:BB:CC:DD:EE:FF', '10.1.0.0/16', '10.2'] } },
  },
  { ...zone('refuses a port without a protocol', { ports: [22] }), fails: "'22' is not PORT/PROTOCOL" },
  { ...zone('refuses an unknown ICMP type', { block_icmp: 'echo' }), fails: "no ICMP type 'echo'" },
  { ...zone('refuses an unknown IP set', { sources: 'ipset:bad' }), fails: "no IP set 'bad'" },
  {
    ...zone('refuses a rule for an unknown service', { rich_rules: 'rule service name=x drop' }),
    fails: "service 'x'",
  },
  { ...zone("leaves another zone's interface", { interfaces: 'eth1' }), fails: 'eth1 belongs to the zone home' },
  { ...zone('waits for the package', {}), missing: ['firewall-cmd'], fails: 'not installed' },
  { ...zone('waits for the daemon', {}), answers: { '--state': { retcode: 252 } }, fails: 'not running' },
  { ...zone('does not trust a failed daemon', {}), answers: { '--state': { retcode: 251 } }, fails: 'could not load' },
  {
    state: 'firewalld.service',
    title: 'removes the ports that are not listed',
    args: { name: 'http', ports: ['8080/tcp'] },
    answers,
    commands: [
      'firewall-cmd --permanent --service=http --remove-port=80/tcp',
      'firewall-cmd --permanent --service=http --add-port=8080/tcp',
      RELOAD,
    ],
    changes: { ports: { old: ['80/tcp'], new: ['8080/tcp'] } },
  },
  {
    state: 'firewalld.service',
    title: 'reports a new service that has no ports',
    args: { name: 'htt' },
    answers,
    commands: ['firewall-cmd --permanent --new-service=htt', RELOAD],
    changes: { htt: { old: '', new: 'htt' } },
  },
]);

test.each([
  ['rule priority=0 source mac=aa:bb:cc:dd:ee:ff not drop', 'rule source NOT mac="AA:BB:CC:DD:EE:FF" drop'],
  ['rule port protocol=tcp port=22 mark set="0x1"', 'rule port port="22" protocol="tcp" mark set=0x1'],
  [
    `rule family=ipv6 priority=-5 protocol value=ah reject limit value=2/hour log level=info prefix='a b'`,
    'rule priority="-5" family="ipv6" protocol value="ah" log prefix="a b" level="info" reject limit value="2/h"',
  ],
])('the rich rule %s is listed in one form', (given, listed) => {
  expect([listedRule(given), listedRule(listed)]).toEqual([listed, listed]);
});
