import type { Domain } from '@muster/runtime';
import { beaconFunctions } from './beacon-functions.ts';
import { builtinBeacons } from './beacons/table.ts';
import { scheduleFunctions } from './schedule-functions.ts';
import { scriptEngine } from './script-engine.ts';
import { automationStates } from './states.ts';

/** Edits a minion's schedule and beacons, and holds the built-in beacons and engines. */
export const automationDomain: Domain = {
  functions: () => [...beaconFunctions(), ...scheduleFunctions()],
  states: automationStates,
  beacons: builtinBeacons,
  engines: () => [scriptEngine()],
};
