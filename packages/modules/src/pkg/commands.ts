import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  describeRoute,
  type Host,
  proxyPolicy,
  type ReadOnlyHost,
  throughFiles,
  withoutCredentials,
} from '@muster/host';
import type { Observer } from '@muster/runtime';
import { isBootedWithSystemd } from '../service/index.ts';
import type { Target } from './manager.ts';

/** Takes a transaction out of the minion's unit, so that a package that restarts the minion does not end it halfway. */
export function apartFromMinion(host: ReadOnlyHost, argv: readonly string[]): readonly string[] {
  const isService = /\/system\.slice\/.*\.service$/m.test(host.readSystemFile('/proc/self/cgroup'));
  const canLeave = isService && process.geteuid?.() === 0 && isBootedWithSystemd(host) && host.hasTool('systemd-run');
  return throughFiles(canLeave ? ['systemd-run', '--scope', '--quiet', '--', ...argv] : argv);
}

/** A manager's complaint, with the way by which each server that it names was tried. */
export function withRoutes(runtime: Observer, complaint: string, proxy: string | undefined): string {
  const urls = (complaint.match(/https?:\/\/[^\s'"]+/g) ?? []).filter((url) => URL.canParse(url));
  const routes = [...new Set(urls.map((url) => new URL(url).origin))].map((origin) =>
    proxyPolicy(runtime, proxy)
      ? `${origin} was tried ${describeRoute(runtime, new URL(origin), proxy)}.`
      : `${origin} was tried as the package manager's own configuration says (no proxy is set).`,
  );
  return withoutCredentials([complaint, ...routes].join('\n'));
}

/** The managers tell a file from a package name by its extension, which a download may lack. */
export async function withNamedFiles(
  { fs }: Host,
  targets: readonly Target[],
  extension: string,
  use: (targets: readonly Target[]) => Promise<void>,
): Promise<void> {
  if (targets.every(({ file }) => file === undefined || file.endsWith(extension))) return use(targets);
  const folder = await fs.promises.mkdtemp(join(tmpdir(), 'muster-pkg-'));
  try {
    const named = targets.map(async (target, index) => {
      if (target.file === undefined) return target;
      const file = join(folder, `${index}${extension}`);
      await fs.promises.copyFile(target.file, file);
      return { ...target, file };
    });
    await use(await Promise.all(named));
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}
