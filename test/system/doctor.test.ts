import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

const AS_NOBODY = 'setpriv --reuid=nobody --regid=nogroup --clear-groups';

test('doctor names a full disk, closed folders, and a network that leads nowhere', async () => {
  const machine = await startMachine();
  const doctor = async (settings, prefix = '') => {
    await machine.write('/etc/salt/minion', `id: web\n${settings}\n`);
    const { status, stdout, stderr } = await machine.attempt(`${prefix} muster doctor -t 1`);
    expect([status, stderr]).toEqual([1, '']);
    return stdout;
  };
  const local = 'master: 127.0.0.1\n';

  await machine.sh('mkdir /small /fixed; mount -t tmpfs -o size=1m tmpfs /small; mount -t tmpfs -o ro tmpfs /fixed');
  expect(await doctor(`${local}cachedir: /small/cache`)).toMatch(/PROBLEM disk +1 MiB are free at \/small/);
  expect(await doctor(`${local}cachedir: /fixed/cache`)).toMatch(/PROBLEM permissions +\/fixed is on a read-only/);

  await machine.sh('mkdir -p /etc/salt/pki/minion; mkdir -m 700 /closed /etc/salt/pki/minion/muster');
  expect(await doctor(local, AS_NOBODY)).toMatch(/PROBLEM permissions +This user cannot write.*\n.*as root/);
  expect(await doctor(`${local}user: nobody\ncachedir: /closed/cache`)).toContain('nobody cannot reach /closed');

  await machine.sh('iptables -A INPUT -p tcp --dport 4506 -j DROP');
  expect(await doctor(local)).toMatch(/127.0.0.1:4506 does not answer\n.*firewall/);
  expect(await doctor(`${local}source_address: 192.0.2.1`)).toMatch(/cannot be reached.*\n.*source_address/);
});
