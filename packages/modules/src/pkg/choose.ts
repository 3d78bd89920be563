import { NotSupportedError } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { str } from '@muster/values';
import { Apt } from './apt.ts';
import { AptRepositories } from './apt-repositories.ts';
import { Dnf } from './dnf.ts';
import { DnfRepositories } from './dnf-repositories.ts';
import type { PackageManager, PackageOptions } from './manager.ts';
import type { Repositories } from './repositories.ts';
import { Zypper } from './zypper.ts';
import { ZypperRepositories } from './zypper-repositories.ts';

export function usesZypper({ grains }: Observer): boolean {
  return grains.get('os_family') === 'Suse';
}

/** Goes by the `os_family` grain, since one family's tools can be installed on another. */
export function packageManager(runtime: Observer, given: PackageOptions = {}): PackageManager {
  const options = { ...given, fromrepo: given.fromrepo || given.repo };
  const family = str(runtime.grains.get('os_family') ?? null);
  if (family === 'Debian') return new Apt(runtime, options);
  if (family === 'RedHat') return new Dnf(runtime, options, runtime.host.hasTool('dnf') ? 'dnf' : 'yum');
  if (usesZypper(runtime)) return new Zypper(runtime, options);
  throw new NotSupportedError(`managing packages on the ${family} family of systems`);
}

export function repositories(runtime: Observer): Repositories {
  if (usesZypper(runtime)) return new ZypperRepositories();
  return packageManager(runtime).kind === 'apt' ? new AptRepositories(runtime) : new DnfRepositories();
}
