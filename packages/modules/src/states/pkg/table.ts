import type { State } from '../define.ts';
import { holdStates } from './held.ts';
import { installedState } from './installed.ts';
import { removalStates } from './removed.ts';
import { repositoryStates } from './repository.ts';
import { upgradeStates } from './upgraded.ts';

export function packageStates(): State[] {
  return [installedState(), ...upgradeStates(), ...removalStates(), ...holdStates(), ...repositoryStates()];
}
