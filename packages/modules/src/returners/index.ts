import type { Domain } from '@muster/runtime';
import { returnerFunctions } from './functions.ts';
import { rawFileReturner } from './raw-file.ts';
import { syslogReturner } from './syslog.ts';

/** The built-in returners, and the functions that list returners. */
export const returnersDomain: Domain = {
  functions: returnerFunctions,
  returners: () => [rawFileReturner(), syslogReturner()],
};
