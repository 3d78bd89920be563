import { expect } from 'vitest';
import { type Machine, type MachineOptions, startMachine } from './machine.ts';

/** A machine whose own podman serves the Engine API, on the socket where Docker would. */
export async function startPodmanMachine(options?: MachineOptions): Promise<Machine> {
  const machine = await startMachine(options);
  // An overlay cannot lie on an overlay, and the control groups are the real machine's.
  await machine.write(
    '/etc/containers/storage.conf',
    '[storage]\ndriver = "vfs"\ngraphroot = "/tmp/storage"\nrunroot = "/run/containers"\n',
  );
  await machine.write(
    '/etc/containers/containers.conf',
    `[containers]
cgroups = "disabled"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
`,
  );
  await machine.write(
    '/etc/containers/registries.conf',
    '[[registry]]\nlocation = "localhost:5000"\ninsecure = true\n',
  );
  await machine.sh(`mount -t cgroup2 -o ro cgroup2 /sys/fs/cgroup
podman system service --time 0 unix:///run/docker.sock </dev/null >/tmp/podman.log 2>&1 &`);
  await expect.poll(() => machine.sh('ss -Hlx src /run/docker.sock')).not.toBe('');
  return machine;
}
