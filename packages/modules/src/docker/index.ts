// Containers, images, networks and volumes, through the Engine API that Docker and podman serve. `engine.ts` makes the
// requests. `definition.ts` turns Salt's arguments into the body of a request, `comparison.ts` holds that against a
// container that exists, and `replacement.ts` swaps the two without losing the old one.
import type { Domain } from '@muster/runtime';
import { commandFunctions } from './functions/commands.ts';
import { containerFunctions } from './functions/containers.ts';
import { imageFunctions } from './functions/images.ts';
import { inspectionFunctions } from './functions/inspection.ts';
import { resourceFunctions } from './functions/resources.ts';
import { containerStates } from './states/containers.ts';
import { imageStates } from './states/images.ts';
import { networkStates } from './states/networks.ts';
import { runningState } from './states/running.ts';
import { volumeStates } from './states/volumes.ts';

/** Docker's and podman's containers, images, networks and volumes. */
export const dockerDomain: Domain = {
  functions: () => [
    ...inspectionFunctions(),
    ...containerFunctions(),
    ...commandFunctions(),
    ...imageFunctions(),
    ...resourceFunctions(),
  ],
  states: () => [runningState(), ...containerStates(), ...imageStates(), ...networkStates(), ...volumeStates()],
};
