// Finds the services that still run code which an upgrade has replaced.
import { bareLinesOf, complaintOf, ExecutionError, runQuery, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';

/** checkrestart names a service by its package. */
async function byCheckrestart(runtime: Observer): Promise<string[]> {
  if (!runtime.host.hasTool('checkrestart'))
    throw new ExecutionError('checkrestart is not installed. The package debian-goodies has it');
  const output = await runQuery(runtime, ['checkrestart', '--machine', '--package']);
  return [...output.matchAll(/^SERVICE:([^,]+),/gm)].map(([, name = '']) => name);
}

/** dnf names processes, and the control group of each tells its service. */
async function byDnf(runtime: Observer): Promise<string[]> {
  const result = await tryQuery(runtime, ['dnf', '--quiet', 'needs-restarting']);
  if (result.retcode !== 0) throw new ExecutionError(`dnf needs-restarting failed: ${complaintOf(result)}`);
  return [...result.stdout.matchAll(/^(\d+) : /gm)].flatMap(
    ([, pid]) => /\/([^/\n]+)\.service(?:\/|$)/m.exec(runtime.host.readSystemFile(`/proc/${pid}/cgroup`))?.[1] ?? [],
  );
}

async function byZypper(runtime: Observer): Promise<string[]> {
  return bareLinesOf(await runQuery(runtime, ['zypper', '--non-interactive', '--quiet', 'ps', '-sss'])).filter(Boolean);
}

export async function outdatedServices(runtime: Observer, kind: 'apt' | 'rpm'): Promise<string[]> {
  const forRpm = runtime.grains.get('os_family') === 'Suse' ? byZypper : byDnf;
  return [...new Set(await (kind === 'apt' ? byCheckrestart : forRpm)(runtime))].sort();
}
