import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readlinkSync, statSync } from 'node:fs';
import { ExecutionError, type ReadOnlyHost, readLines, runTool } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { type Schema, t } from '@muster/values';
import { isBootedWithSystemd } from '../service/index.ts';

const LOCALTIME = '/etc/localtime';
const ADJTIME = '/etc/adjtime';

export const zoneName: Schema<string> = t.text.refined('a time zone, such as Europe/Oslo', (name) =>
  /^\w[\w+-]*(\/[\w+-]+)*$/.test(name) ? name : undefined,
);

export function isKnownZone(name: string): boolean {
  return statSync(`/usr/share/zoneinfo/${name}`, { throwIfNoEntry: false })?.isFile() ?? false;
}

export function currentZone(): string {
  const stats = lstatSync(LOCALTIME, { throwIfNoEntry: false });
  const linked = stats?.isSymbolicLink() ? /zoneinfo\/(.+)/.exec(readlinkSync(LOCALTIME))?.[1] : undefined;
  return linked ?? (stats ? (readLines('/etc/timezone')[0] ?? 'unknown') : 'UTC');
}

function usesTimedated(host: ReadOnlyHost): boolean {
  return isBootedWithSystemd(host) && host.hasTool('timedatectl');
}

export async function setZone(runtime: MinionRuntime, name: string): Promise<void> {
  if (!isKnownZone(name)) throw new ExecutionError(`there is no time zone ${name} in /usr/share/zoneinfo`);
  // This tells running services too. It needs D-Bus, so its failure leaves the work to the link below.
  if (usesTimedated(runtime.host)) await runTool(runtime, ['timedatectl', 'set-timezone', name]).catch(() => {});
  if (currentZone() !== name) {
    const temporary = `/etc/.muster-${randomUUID()}`;
    runtime.host.fs.symlinkSync(`/usr/share/zoneinfo/${name}`, temporary);
    runtime.host.fs.renameSync(temporary, LOCALTIME);
  }
  if (existsSync('/etc/timezone') || runtime.grains.get('os_family') === 'Debian')
    await runtime.host.writeLines('/etc/timezone', [name]);
}

export function isClockInUtc(): boolean {
  return readLines(ADJTIME)[2]?.trim() !== 'LOCAL';
}

/** Says how the hardware clock is to be read. */
export async function setClockInUtc(runtime: MinionRuntime, isUtc: boolean): Promise<void> {
  if (usesTimedated(runtime.host))
    await runTool(runtime, ['timedatectl', 'set-local-rtc', String(!isUtc)]).catch(() => {});
  const [drift = '0.0 0 0.0', calibrated = '0'] = readLines(ADJTIME);
  if (isClockInUtc() !== isUtc) await runtime.host.writeLines(ADJTIME, [drift, calibrated, isUtc ? 'UTC' : 'LOCAL']);
}
