import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

test('a crontab keeps what people wrote, and a random minute is drawn once', async () => {
  const machine = await startMachine();
  await machine.sh(
    'crontab -',
    '0 0 * * * above\n# Lines below here are managed by Salt, do not edit\n5 5 * * * below\n# a last word\n',
  );
  await machine.converge(
    'backup:\n  cron.present: [minute: random, hour: \'2:4\', comment: "two\\nlines"]\nEMPTY: cron.env_present',
    'crontab -l',
  );
  expect(await machine.sh('crontab -l')).toMatch(
    /^0 0 \* \* \* above\n# Lines below.*\nEMPTY=""\n5 5 \* \* \* below\n# two\n# lines SALT_CRON_IDENTIFIER:backup\n\d+ [234] \* \* \* backup\n# a last word$/,
  );
  const refused = await machine.apply(
    'a: {cron.present: [name: "one\\n* * * * * two"]}\nb: {cron.present: [minute: 61]}',
  );
  expect(refused).toMatchObject({
    a: { result: false, comment: expect.stringContaining('one line') },
    b: { result: false, comment: expect.stringContaining('minute') },
  });
  await machine.write('/srv/salt/tab', '@daily {{ job }}\r\n');
  await machine.converge('salt://tab: {cron.file: [template: jinja, context: {job: tidy}]}', 'crontab -l');
  expect(await machine.sh('crontab -l')).toBe('@daily tidy');
});

test('hosts and aliases, also where the file is a mount point or has CRLF', async () => {
  const machine = await startMachine();
  await machine.sh(
    "printf '127.0.0.1 localhost\\r\\n\\r\\n# caf\\xe9\\r\\n' >/tmp/hosts; mount --bind /tmp/hosts /etc/hosts",
  );
  await machine.write('/etc/aliases', '# mail\nteam: ann,\n  bob\nold: root\nroot: ann # on call\n');
  const changes = await machine.converge(
    `db: {host.present: [ip: [192.0.2.7, '2001:db8::7'], comment: primary]}
team: {alias.present: [target: [ann, bob]]}
root: {alias.present: [target: bob]}
old: alias.absent`,
    'cat /etc/hosts /etc/aliases',
  );
  expect(changes).toMatchObject({
    db: { added: { '192.0.2.7': ['db'] } },
    team: {},
    root: { alias: 'root' },
    old: { alias: 'old' },
  });
  expect(await machine.sh('iconv -f latin1 /tmp/hosts')).toBe(
    '127.0.0.1\t\tlocalhost\r\n\r\n# café\r\n192.0.2.7\t\tdb\t\t# primary\r\n2001:db8::7\t\tdb\t\t# primary\r',
  );
  expect(await machine.sh('cat /etc/aliases')).toBe('# mail\nteam: ann,\n  bob\nroot: bob # on call');
});

test('a kernel setting is stored only if the kernel takes it', async () => {
  const machine = await startMachine();
  await machine.write('/etc/sysctl.conf', '#net.ipv4.ip_forward=1\nnet.ipv4.ip_default_ttl=64\n');
  const sls =
    'net.ipv4.ip_default_ttl: {sysctl.present: [value: 99]}\nnet.ipv4.ip_local_port_range: {sysctl.present: [value: 20000 30000]}';
  expect(await machine.converge(sls, 'cat /etc/sysctl.conf /proc/sys/net/ipv4/ip_default_ttl')).toMatchObject({
    'net.ipv4.ip_default_ttl': { 'net.ipv4.ip_default_ttl': 99 },
  });
  const refused = await machine.apply(
    'net.ipv4.ip_default_ttl: {sysctl.present: [value: 9999]}\nnet.absent: {sysctl.present: [value: 1]}\nno-such-module: kmod.present',
  );
  expect(Object.values(refused).map(({ result }) => result)).toEqual([false, false, false]);
  expect(await machine.sh('cat /etc/sysctl.conf /proc/sys/net/ipv4/ip_default_ttl')).toBe(
    '#net.ipv4.ip_forward=1\nnet.ipv4.ip_default_ttl = 99\nnet.ipv4.ip_local_port_range = 20000 30000\n99',
  );
});

test('a locale is generated and made the default, and the clock may run in local time', async () => {
  const machine = await startMachine();
  await machine.converge(
    'nb_NO.UTF-8: locale.present\ndefault: {locale.system: [name: nb_NO.UTF-8]}\nEurope/Oslo: {timezone.system: [utc: false]}',
    'locale -a; cat /etc/default/locale /etc/locale.gen /etc/adjtime; readlink /etc/localtime',
  );
  expect(await machine.sh('. /etc/default/locale; LC_ALL=$LANG date -d @0 "+%A %H"; tail -1 /etc/adjtime')).toBe(
    'torsdag 01\nLOCAL',
  );
});

test('mounts are made, remounted, moved and removed, with their lines in fstab', async () => {
  const machine = await startMachine();
  await machine.sh("echo '# kept' >/etc/fstab; mkdir /srv/one /srv/two; touch /srv/two/file");
  const inspect = 'cat /etc/fstab /proc/self/mounts';
  const sls = (opts, bound) => `/mnt/a b: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, opts: "${opts}"]}
/mnt/bound: {mount.mounted: [device: ${bound}, fstype: none, mkmnt: true, opts: [bind]]}`;
  expect(await machine.converge(sls('size=1m,nofail', '/srv/one'), inspect)).toMatchObject({
    '/mnt/a b': { mount: true, persist: 'new' },
  });
  await machine.sh('touch "/mnt/a b/survives"');
  await machine.converge(sls('size=2m,noexec', '/srv/two'), inspect);
  expect(await machine.sh('findmnt -no OPTIONS "/mnt/a b"; ls /mnt/a* /mnt/bound')).toMatch(
    /noexec.*size=2048k.*survives.*file/s,
  );
  expect(await machine.sh('cat /etc/fstab')).toBe(
    '# kept\ntmpfs\t\t/mnt/a\\040b\ttmpfs\tsize=2m,noexec\t0 0\n/srv/two\t\t/mnt/bound\tnone\tbind\t0 0',
  );
  expect(await machine.converge('/mnt/a b/: {mount.unmounted: [persist: true]}', inspect)).toEqual({
    '/mnt/a b/': { umount: true, persist: 'purged' },
  });
});

test('iptables rules, chains and policies converge and are saved', async () => {
  const machine = await startMachine();
  await machine.converge(
    `web: iptables.chain_present
ports: {iptables.append: [chain: web, proto: tcp, dports: [80, 443], source: '! 192.0.2.0/24', comment: web "ports", jump: ACCEPT]}
known: {iptables.append: [chain: INPUT, match: state, connstate: 'RELATED,ESTABLISHED', jump: ACCEPT]}
reject: {iptables.append: [chain: INPUT, protocol: tcp, dport: 25, jump: REJECT, reject-with: tcp-reset]}
loopback: {iptables.insert: [chain: INPUT, position: 1, i: lo, jump: ACCEPT]}
policy: {iptables.set_policy: [chain: FORWARD, policy: DROP, save: true]}`,
    'iptables -S; cat /etc/iptables/rules.v4',
  );
  expect((await machine.sh('grep -e ^-A -e ^:FORWARD /etc/iptables/rules.v4')).split('\n')).toEqual([
    ':FORWARD DROP [0:0]',
    '-A INPUT -i lo -j ACCEPT',
    '-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT',
    '-A INPUT -p tcp -m tcp --dport 25 -j REJECT --reject-with tcp-reset',
    '-A web ! -s 192.0.2.0/24 -p tcp -m multiport --dports 80,443 -m comment --comment "web \\"ports\\"" -j ACCEPT',
  ]);
  await machine.converge(
    'web: iptables.chain_absent\nloopback: {iptables.delete: [chain: INPUT, i: lo, jump: ACCEPT]}\nall: iptables.flush',
    'iptables -S',
  );
  expect(await machine.sh('iptables -S')).toBe('-P INPUT ACCEPT\n-P FORWARD DROP\n-P OUTPUT ACCEPT');
});

test("Apache's modules, configurations and sites are switched by its own tools", async () => {
  const machine = await startMachine();
  await machine.write('/etc/apache2/sites-available/shop.conf', '');
  const changes = await machine.converge(
    'rewrite: apache_module.enabled\nautoindex: apache_module.disabled\nshop: apache_site.enabled\ndefault: apache_site.disabled\ncharset: apache_conf.disabled',
    'ls /etc/apache2/*-enabled',
  );
  expect(changes).toMatchObject({ rewrite: { old: null, new: 'rewrite' }, default: { old: 'default', new: null } });
  expect(await machine.sh('ls /etc/apache2/*-enabled | grep -E "rewrite|autoindex|shop|default|charset"')).toBe(
    'rewrite.load\nshop.conf',
  );
});

test('the machine describes its interfaces, routes and processes', async () => {
  const machine = await startMachine();
  await machine.sh(
    'ip link add eth0 up type veth peer eth1; ip link set eth1 up; ip address add 192.0.2.9/24 dev eth0; ip address add 10.1.2.3/16 dev eth1; ip route add default via 192.0.2.1; sleep 600 >/dev/null 2>&1 &',
  );
  expect(await machine.call('network.ip_addrs')).toEqual(['10.1.2.3', '192.0.2.9']);
  expect(await machine.call('network.subnets')).toEqual(['10.1.0.0/16', '192.0.2.0/24']);
  expect(await machine.call('network.default_route', 'inet')).toMatchObject([
    { gateway: '192.0.2.1', interface: 'eth0' },
  ]);
  const pids = await machine.call('ps.pgrep', 'sleep 600', 'full=True');
  expect(pids).toHaveLength(1);
  expect(await machine.call('status.pid', '^sleep 6')).toBe(String(pids[0]));
  expect(await machine.call('ps.pkill', 'sleep')).toEqual({ killed: pids });
  await expect.poll(() => machine.call('ps.pgrep', 'sleep 600', 'full=True')).toBe(null);
});

test('a crontab keeps bytes that are not UTF-8, and a job that gains an identifier runs once', async () => {
  const machine = await startMachine();
  await machine.sh("printf '# caf\\xe9\\n0 0 * * * echo \\xe9\\r\\n' | tee /tmp/own | crontab -");
  await machine.apply('backup: {cron.present: [hour: 1]}\nwarm: {cron.present: [special: "@reboot"]}');
  await machine.converge(
    `named: {cron.present: [name: backup, hour: 2, identifier: nightly]}
sync: {cron.present: [hour: 3]}
second: {cron.present: [name: sync, hour: 4, identifier: late]}
warm: {cron.absent: [special: "@daily"]}`,
    'crontab -l',
  );
  await machine.sh('sed -n 4,5p /var/spool/cron/crontabs/root | cmp - /tmp/own');
  expect(await machine.sh("crontab -l | sed 1,2d | grep -v '^#'")).toBe(
    '* 2 * * * backup\n* 3 * * * sync\n* 4 * * * sync\n@reboot warm',
  );
  const removal = (hour: string) => machine.call('cron.rm_job', 'root', 'sync', `hour=${hour}`, 'identifier=late');
  expect([await removal('3'), await removal('4')]).toEqual(['absent', 'removed']);
});

test('cron.file heeds replace, source_hash and backup', async () => {
  const machine = await startMachine();
  await machine.sh("echo '@daily old' | crontab -; echo '@daily new' >/tmp/tab");
  const results = await machine.apply(`
kept: {cron.file: [name: /tmp/tab, replace: False]}
unset: {cron.file: [name: /tmp/tab, replace: ]}
forged: {cron.file: [name: /tmp/tab, source_hash: ${'0'.repeat(64)}]}
first: {cron.file: [name: /tmp/tab, replace: False, user: nobody]}
saved: {cron.file: [name: /tmp/tab, backup: minion, source_hash: ${await machine.sh('sha256sum </tmp/tab | cut -c-64')}]}`);
  expect(verdicts(results)).toEqual({
    kept: 'true same',
    unset: 'true same',
    forged: 'false same',
    first: 'true changed',
    saved: 'true changed',
  });
  expect(await machine.sh('crontab -l; cat /var/cache/salt/minion/file_backup/crontabs/root_*')).toBe(
    '@daily new\n@daily old',
  );
});

test('a device that is missing is not taken for the one that is mounted', async () => {
  const machine = await startMachine();
  await machine.sh(': >/etc/fstab; mkdir /mnt/{t,empty}; mount -t tmpfs -o size=1m scratch /mnt/t; touch /mnt/t/kept');
  const results = await machine.apply(`
uuid: {mount.mounted: [name: /mnt/t, device: UUID=0000-0000, fstype: ext4]}
path: {mount.mounted: [name: /mnt/t, device: /dev/sdz9, fstype: ext4]}
bind: {mount.mounted: [name: /mnt/t, device: /none, fstype: none, opts: bind]}
nofail: {mount.mounted: [name: /mnt/empty, device: /dev/sdz9, fstype: ext4, opts: nofail]}
blank: {mount.mounted: [name: /mnt/t, device: '', fstype: tmpfs]}
gone: {mount.unmounted: [name: /mnt/t, device: /dev/sdz9]}
function: {module.run: [name: mount.umount, m_name: /mnt/t, device: /dev/sdz9]}
other: {mount.unmounted: [name: /mnt/t, device: 'server:/export']}
pattern: {mount.mounted: [name: /mnt/t, device: 'server:/x', fstype: nfs, persist: False, device_name_regex: [scr]]}
key: {mount.mounted: [name: /mnt/t, device: tmpfs, fstype: tmpfs, persist: False, opts: size=2m, extra_mount_invisible_keys: [size]]}`);
  const refused = ['uuid', 'path', 'bind', 'nofail', 'blank', 'gone', 'function'].map((id) => [id, 'false same']);
  expect(verdicts(results)).toEqual({
    ...Object.fromEntries(refused),
    other: 'true same',
    pattern: 'true same',
    key: 'true same',
  });
  expect(await machine.sh('cat /etc/fstab; ls /mnt/t')).toBe('kept');
  const watched = await machine.apply(`
/tmp/changed: {file.managed: [contents: x]}
/mnt/t: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: nr_inodes=50, watch: [/tmp/changed]]}`);
  expect(watched['/mnt/t']?.changes).toEqual({ umount: expect.stringContaining('watched'), persist: 'new' });
  expect(await machine.call('mount.active', 'True')).toMatchObject({
    '/mnt/t': { root: '/', superopts: expect.arrayContaining(['nr_inodes=50']) },
  });
  expect(await machine.call('mount.umount', '/mnt/t', 'scratch')).toBe(true);
});

test('iptables.delete removes every copy, and fails for a rule that iptables cannot read', async () => {
  const machine = await startMachine();
  await machine.sh('for port in 22 22 80; do iptables -A INPUT -p tcp --dport $port -j ACCEPT; done');
  const results = await machine.apply(`
twice: {iptables.delete: [chain: INPUT, proto: tcp, dport: 22, jump: ACCEPT]}
garbled: {iptables.delete: [chain: INPUT, proto: tcp, dprot: 80, jump: ACCEPT]}
chain: {iptables.delete: [chain: none, jump: ACCEPT]}
target: {iptables.delete: [chain: INPUT, jump: none]}
empty: {iptables.flush: [chain: ]}`);
  expect(verdicts(results)).toEqual({
    twice: 'true changed',
    garbled: 'false same',
    chain: 'true same',
    target: 'true same',
    empty: 'false same',
  });
  expect(await machine.sh('iptables -S INPUT')).toBe('-P INPUT ACCEPT\n-A INPUT -p tcp -m tcp --dport 80 -j ACCEPT');
});

test('edits keep the inode, and an alias that the mail server refuses is taken back', async () => {
  const machine = await startMachine();
  await machine.sh(`useradd -m ann; runuser ann -c 'mkdir ~/.ssh; : >~/.ssh/authorized_keys; mkdir ~/linked'
    echo 'root: ann' >/etc/aliases; echo '# kept' >/etc/other; ln /etc/other ~ann/linked/keys; cd /tmp; touch hosts keys
    mount --bind /etc/hosts hosts; mount --bind ~ann/.ssh/authorized_keys keys; ln -sf /bin/false /usr/local/sbin/newaliases`);
  const key = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`;
  const results = await machine.apply(`
db: {host.present: [ip: 192.0.2.7]}
key: {ssh_auth.present: [name: ${key}, user: ann]}
linked: {ssh_auth.present: [name: ${key}, user: ann, config: linked/keys]}
root: {alias.present: [target: bob]}`);
  expect(verdicts(results)).toEqual({
    db: 'true changed',
    key: 'true changed',
    linked: 'true changed',
    root: 'false same',
  });
  expect(await machine.sh('tail -1 /tmp/hosts; cat /tmp/keys /etc/other /etc/aliases')).toBe(
    `192.0.2.7\t\tdb\n${key}\n# kept\nroot: ann`,
  );
});
