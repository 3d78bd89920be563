import type { Domain } from '@muster/runtime';
import { eventFunctions } from './functions.ts';

/** Sends events to the master's bus, and to the minion's. */
export const eventDomain: Domain = {
  functions: eventFunctions,
};
