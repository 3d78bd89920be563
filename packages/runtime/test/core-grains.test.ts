import { createSocket } from 'node:dgram';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { configIn, plain, temporaryFolder } from '../../modules/test/support.ts';
import { Machine, type SystemFacts } from '../src/grains/machine.ts';
import { type NameServer, nameGrains } from '../src/grains/names.ts';
import { collectGrains } from '../src/index.ts';

type Files = Record<string, string | { link: string }>;

const FACTS: SystemFacts = {
  kernel: 'Linux',
  kernelRelease: '6.1.0',
  kernelVersion: '#1',
  hostname: 'web1',
  cpuArchitecture: 'x86_64',
  programArchitecture: 'x64',
  runningInterfaces: {},
  env: {},
};

function machineWith(files: Files, facts: Partial<SystemFacts> = {}): Machine {
  const root = temporaryFolder();
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(root + path), { recursive: true });
    if (typeof contents === 'string') writeFileSync(root + path, contents);
    else symlinkSync(contents.link, root + path);
  }
  return new Machine({ ...FACTS, ...facts }, root);
}

async function grainsOf(files: Files, facts?: Partial<SystemFacts>): Promise<Record<string, unknown>> {
  const config = configIn(temporaryFolder(), 'enable_fqdns_grains: False');
  return plain(await collectGrains(config, machineWith(files, facts))) as Record<string, unknown>;
}

it.each([
  [
    'NAME="Debian GNU/Linux";ID=debian;VERSION_ID="12";VERSION_CODENAME=bookworm',
    'Debian|Debian|Debian GNU/Linux|bookworm|12|Debian-12|amd64',
  ],
  [
    'NAME="Ubuntu";ID=ubuntu;VERSION_ID="22.04";VERSION_CODENAME=jammy',
    'Ubuntu|Debian|Ubuntu|jammy|22.04|Ubuntu-22.04|amd64',
  ],
  [
    'NAME="Red Hat Enterprise Linux";ID="rhel";VERSION="9.3 (Plow)";VERSION_ID="9.3"',
    'RedHat|RedHat|Red Hat Enterprise Linux|Plow|9.3|Red Hat Enterprise Linux-9|x86_64',
  ],
  [
    'NAME="Rocky Linux";ID="rocky";VERSION="9.3 (Blue Onyx)";VERSION_ID="9.3"',
    'Rocky|RedHat|Rocky Linux|Blue Onyx|9.3|Rocky Linux-9|x86_64',
  ],
  [
    'NAME="AlmaLinux";ID="almalinux";VERSION="8.9 (Midnight Oncilla)";VERSION_ID="8.9"',
    'AlmaLinux|RedHat|AlmaLinux|Midnight Oncilla|8.9|AlmaLinux-8|x86_64',
  ],
  [
    'NAME="CentOS Stream";ID="centos";VERSION_ID="9";PRETTY_NAME="CentOS Stream 9"',
    'CentOS Stream|RedHat|CentOS Stream|CentOS Stream 9|9|CentOS Stream-9|x86_64',
  ],
  [
    'NAME="Oracle Linux Server";ID="ol";VERSION_ID="9.3"',
    'OEL|RedHat|Oracle Linux Server||9.3|Oracle Linux Server-9|x86_64',
  ],
  [
    'NAME="Fedora Linux";ID=fedora;VERSION_ID=39;VERSION_CODENAME="";PRETTY_NAME="Fedora Linux 39"',
    'Fedora|RedHat|Fedora Linux||39|Fedora Linux-39|x86_64',
  ],
  ['NAME="SLES";ID="sles";VERSION_ID="15.5"', 'SUSE|Suse|SLES||15.5|SLES-15|x86_64'],
  [
    'NAME="openSUSE Leap";ID="opensuse-leap";VERSION_ID="15.5";PRETTY_NAME="openSUSE Leap 15.5"',
    'SUSE|Suse|Leap|openSUSE Leap 15.5|15.5|Leap-15|x86_64',
  ],
  [
    'NAME="Amazon Linux";ID="amzn";VERSION_ID="2";PRETTY_NAME="Amazon Linux 2"',
    'Amazon|RedHat|Amazon Linux|Amazon Linux 2|2|Amazon Linux-2|x86_64',
  ],
  ['NAME="Alpine Linux";ID=alpine;VERSION_ID=3.19.1', 'Alpine|Alpine|Alpine Linux||3.19.1|Alpine Linux-3|x86_64'],
  ['NAME="Arch Linux";ID=arch;PRETTY_NAME="Arch Linux"', 'Arch|Arch|Arch Linux|Arch Linux||Arch Linux-|x86_64'],
  [
    'NAME="Kali GNU/Linux";ID=kali;ID_LIKE=debian;VERSION_ID="2023.4"',
    'Kali|Debian|Kali GNU/Linux||2023.4|Kali GNU/Linux-2023|amd64',
  ],
])('reads the os-release %s', async (release, expected) => {
  const grains = await grainsOf({ '/etc/os-release': release.replaceAll(';', '\n') });
  const names = ['os', 'os_family', 'osfullname', 'oscodename', 'osrelease', 'osfinger', 'osarch'];
  expect(names.map((name) => grains[name]).join('|')).toBe(expected);
});

it.each<[string, Files, Record<string, unknown>, Partial<SystemFacts>?]>([
  [
    'an empty machine',
    {},
    {
      os: 'Linux',
      virtual: 'physical',
      ip_gw: false,
      fqdn: 'web1',
      server_id: 890885657,
      pythonversion: [3, 10, 0, 'final', 0],
    },
  ],
  [
    'CentOS 7',
    {
      '/usr/lib/os-release': 'NAME="CentOS Linux"\nID=centos\nVERSION_ID=7',
      '/etc/centos-release': 'CentOS Linux release 7.9.2009 (Core)',
    },
    { os: 'CentOS', osrelease_info: [7, 9, 2009], osmajorrelease: 7 },
  ],
  [
    'processors and memory',
    {
      '/proc/cpuinfo':
        'processor\t: 0\ncpu family\t: 6\nmodel name\t: Xeon\nflags\t\t: fpu hypervisor\n\nprocessor\t: 1\n',
      '/proc/meminfo': 'MemTotal:  2098000 kB\nSwapTotal:  0 kB',
    },
    {
      num_cpus: 2,
      cpu_model: 'Xeon',
      cpu_flags: ['fpu', 'hypervisor'],
      mem_total: 2048,
      swap_total: 0,
      virtual: 'virtual',
    },
  ],
  ['a KVM guest', { '/sys/class/dmi/id/sys_vendor': 'QEMU\n' }, { manufacturer: 'QEMU', virtual: 'kvm' }],
  ['a container', { '/.dockerenv': '' }, { virtual: 'container', virtual_subtype: 'Docker' }],
  [
    'disks',
    { '/sys/block/sda/queue/rotational': '1', '/sys/block/nvme0n1/queue/rotational': '0' },
    { disks: ['sda'], ssds: ['nvme0n1'] },
  ],
  ['SELinux', { '/sys/fs/selinux/enforce': '0' }, { selinux: { enabled: true, enforced: 'Permissive' } }],
  [
    'kernel parameters',
    { '/proc/cmdline': 'ro a=b=c d="e f"\n' },
    {
      kernelparams: [
        ['ro', null],
        ['a', 'b=c'],
        ['d', 'e f'],
      ],
    },
  ],
  [
    'systemd',
    {
      '/run/systemd/system/x': '',
      '/usr/bin/systemctl': '',
      '/usr/lib64/systemd/libsystemd-shared-252.so': `${'\0'.repeat(32_760)}+PAM -AUDIT +SELINUX\0`,
    },
    { init: 'systemd', systemd: { version: '252', features: '+PAM -AUDIT +SELINUX' } },
  ],
  [
    'Python',
    {
      '/usr/bin/python3.12': '',
      '/usr/bin/python3': { link: 'python3.12' },
      '/usr/include/python3.12/patchlevel.h': '#define PY_MICRO_VERSION  3',
    },
    { pythonversion: [3, 12, 3, 'final', 0] },
  ],
  [
    'the locale',
    { '/etc/localtime': 'TZif\nJST-9\n' },
    { locale_info: { defaultlanguage: 'ja_JP', defaultencoding: 'UTF-8', timezone: 'JST' } },
    { env: { LANG: 'ja_JP.utf8' } },
  ],
  [
    'the hosts file',
    {
      '/etc/hosts': '127.0.0.1 localhost\n192.0.2.7 web1.example.com web1 # here\n',
      '/etc/resolv.conf': 'nameserver ::1\nsearch a.example b.example',
    },
    {
      fqdn: 'web1.example.com',
      host: 'web1',
      domain: 'example.com',
      fqdn_ip4: ['192.0.2.7'],
      dns: { ip6_nameservers: ['::1'], search: ['a.example', 'b.example'] },
    },
  ],
  [
    'interfaces, one with no carrier',
    {
      '/proc/net/dev': 'Inter-| Receive\n face |bytes\n    lo: 1\n  eth0: 2\n   br0: 0\n',
      '/proc/net/route':
        'Iface\neth0 00000000 010200C0 0003 0 0 0 00000000\nbr0 000011AC 00000000 0001 0 0 0 0000FFFF\n',
      '/proc/net/fib_trie': '|-- 172.17.0.1\n   /32 host LOCAL\n|-- 172.17.255.255\n   /32 link BROADCAST\n',
      '/proc/net/if_inet6': 'fe800000000000000000000000000001 03 40 20 80 br0\n',
      '/sys/class/net/eth0/address': '02:00:00:00:00:01\n',
    },
    {
      ipv4: ['127.0.0.1', '172.17.0.1', '192.0.2.9', '192.0.2.10'],
      ip_interfaces: { lo: ['127.0.0.1', '::1'], eth0: ['192.0.2.10', '192.0.2.9'], br0: ['172.17.0.1', 'fe80::1'] },
      hwaddr_interfaces: { eth0: '02:00:00:00:00:01' },
      ip4_gw: '192.0.2.1',
      ip6_gw: false,
    },
    {
      runningInterfaces: {
        lo: [{ address: '::1' }, { address: '127.0.0.1' }],
        eth0: [{ address: '192.0.2.10' }],
        'eth0:1': [{ address: '192.0.2.9' }],
      },
    },
  ],
])('describes %s', async (_, files, expected, facts) => {
  expect(await grainsOf(files, facts)).toMatchObject(expected);
});

it.each([
  ['', { b: 'config' }],
  ['grains_deep_merge: True', { a: 'file', b: 'config' }],
])('lays the option over the file over the core grains (%s)', async (option, deep) => {
  const folder = temporaryFolder();
  writeFileSync(`${folder}/grains`, 'os: file\nkernel: file\ndeep: {a: file}');
  const config = configIn(folder, `grains: {kernel: config, deep: {b: config}}\n${option}`);
  expect(plain(await collectGrains(config, machineWith({})))).toEqual(
    expect.objectContaining({ os: 'file', kernel: 'config', deep }),
  );
});

it('reads the machine that it runs on', async () => {
  class WithoutDns extends Machine {
    override read(path: string): string {
      return path === '/etc/resolv.conf' ? '' : super.read(path);
    }
  }
  expect(plain(await collectGrains(configIn(temporaryFolder()), new WithoutDns()))).toMatchObject({
    nodename: hostname(),
    mem_total: Math.floor(totalmem() / 2 ** 20),
    ipv4: expect.arrayContaining(['127.0.0.1']),
  });
});

describe('a name that only DNS has', () => {
  const files = { '/etc/resolv.conf': 'nameserver 127.0.0.1\nsearch a.example b.example' };

  it('is looked for in each search domain', async () => {
    const server = {
      resolve4: async (name: string) =>
        name === 'web1.b.example' ? ['192.0.2.7'] : Promise.reject(new Error('unknown')),
      resolve6: async () => [],
      reverse: async () => ['www.b.example'],
      cancel: () => {},
    } as NameServer;
    const grains = await nameGrains(machineWith(files), ['192.0.2.7'], async () => server);
    expect(grains).toMatchObject({ fqdn: 'web1.b.example', fqdn_ip4: ['192.0.2.7'], fqdns: ['www.b.example'] });
  });

  it('is given up when the server stays silent', async () => {
    const socket = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => void socket.close());
    await once(socket, 'listening');
    const server = new Resolver({ timeout: 600_000, tries: 1 });
    server.setServers([`127.0.0.1:${socket.address().port}`]);
    expect(await nameGrains(machineWith(files), ['192.0.2.7'], async () => server)).toMatchObject({
      fqdn: 'web1',
      fqdns: [],
    });
  });
});
