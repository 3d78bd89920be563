import type { Domain } from '@muster/runtime';
import { debconfFunctions } from './functions/debconf.ts';
import { detailReaders } from './functions/details.ts';
import { kernelReaders } from './functions/kernels.ts';
import { packageReaders } from './functions/read.ts';
import { repositoryFunctions } from './functions/repositories.ts';
import { resourceFunctions } from './functions/resource.ts';
import { packageWriters } from './functions/write.ts';
import { debconfStates } from './states/debconf.ts';
import { holdStates } from './states/held.ts';
import { installedState } from './states/installed.ts';
import { removalStates } from './states/removed.ts';
import { repositoryStates } from './states/repository.ts';
import { upgradeStates } from './states/upgraded.ts';

export { keyserverUrl } from './apt-keys.ts';
export { parseLine } from './apt-sources.ts';
export { repositories } from './choose.ts';
export { keyring, readPublicKeys } from './openpgp.ts';

/** System packages, their repositories and debconf. `manager.ts` says what the drivers for apt, dnf and zypper provide. */
export const pkgDomain: Domain = {
  functions: () => [
    ...repositoryFunctions(),
    ...debconfFunctions(),
    ...packageWriters(),
    ...packageReaders(),
    ...detailReaders(),
    ...kernelReaders(),
    ...resourceFunctions(),
  ],
  states: () => [
    ...debconfStates(),
    installedState(),
    ...upgradeStates(),
    ...removalStates(),
    ...holdStates(),
    ...repositoryStates(),
  ],
};
