import { indexOf } from '@muster/runtime';
import { once } from '@muster/values';
import * as domains from './registry.ts';

/** This loads every domain. The build calls it once, and gives the programs of jobs the result in place of this file. */
export const nameIndex = once(() => indexOf(domains));
