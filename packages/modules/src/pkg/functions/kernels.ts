import { ExecutionError, NotSupportedError } from '@muster/host';
import { defineFunction, type ExecutionFunction, type Observer } from '@muster/runtime';
import { str } from '@muster/values';
import { packageManager } from '../choose.ts';

function active(runtime: Observer): string {
  return packageManager(runtime).normalize(str(runtime.grains.get('kernelrelease') ?? ''));
}

/** What follows the numbers of a release: `cloud-amd64` in `6.1.0-18-cloud-amd64` and in `6.12.9+deb13-cloud-amd64`. */
const flavourOf = (release: string): string | undefined => /^\d.*?-([a-z].*?)(?:-unsigned)?$/.exec(release)?.[1];

/** The releases of the running kernel's flavour, oldest first. */
async function installed(runtime: Observer): Promise<string[]> {
  if (runtime.grains.get('os_family') === 'Suse')
    throw new NotSupportedError('kernelpkg on the Suse family of systems');
  const manager = packageManager(runtime);
  const packages = await manager.installed();
  if (manager.kind !== 'apt') {
    const names = active(runtime).includes('uek') ? ['kernel-uek', 'kernel-uek-core'] : ['kernel', 'kernel-core'];
    return [...new Set(names.flatMap((name) => packages.get(name) ?? []))].sort(manager.compare);
  }
  const flavour = flavourOf(active(runtime));
  const releases = [...packages.keys()]
    .flatMap((name) => /^linux-image-(?:unsigned-)?(\d.*?)(?:-unsigned)?$/.exec(name)?.[1] ?? [])
    .filter((release) => flavourOf(release) === flavour);
  // Without a revision, the whole release is compared from left to right.
  return [...new Set(releases)].sort((a, b) => manager.compare(`${a}-0`, `${b}-0`));
}

export function kernelReaders(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'kernelpkg.active',
      summary: 'Return the release of the running kernel.',
      run: (_, context) => active(context),
    }),
    defineFunction({
      name: 'kernelpkg.list_installed',
      summary: "List the installed kernels of the running one's flavour, oldest first.",
      run: (_, context) => installed(context),
    }),
    defineFunction({
      name: 'kernelpkg.latest_installed',
      summary: 'Return the newest of those kernels, or None.',
      run: async (_, context) => (await installed(context)).at(-1) ?? null,
    }),
    defineFunction({
      name: 'kernelpkg.needs_reboot',
      summary: 'Say whether a newer kernel is installed than the one that runs.',
      async run(_, context) {
        const [running, latest] = [active(context), (await installed(context)).at(-1)];
        if (latest === undefined) throw new ExecutionError(`no package has a kernel of the same flavour as ${running}`);
        return packageManager(context).compare(`${running}-0`, `${latest}-0`) < 0;
      },
    }),
  ];
}
