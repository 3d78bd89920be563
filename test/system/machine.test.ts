import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

test('a test machine keeps its files, processes and network to itself', async () => {
  const machine = await startMachine();
  const path = `/etc/${randomUUID()}`;
  await machine.write(path, 'inside');
  expect(await machine.call('cmd.run', `cat ${path}`)).toBe('inside');
  expect(existsSync(path)).toBe(false);
  expect(await machine.sh('ps -o args= 1')).toContain('boot.sh');
  expect(await machine.sh('ip -brief address show up | cut -d" " -f1')).toBe('lo');
  const writable = 'for file in kernel/panic net/ipv4/ip_forward; do [ ! -w /proc/sys/$file ] || echo $file; done';
  expect(await machine.sh(writable)).toBe('net/ipv4/ip_forward');
});

test('a test machine can boot systemd, with nothing running but its journal', async () => {
  const machine = await startMachine({ init: 'systemd' });
  await expect.poll(() => machine.call('service.get_running')).toContain('systemd-journald');
  expect(await machine.sh('ps -eo comm= | grep ^systemd')).toBe('systemd\nsystemd-journal');
});
