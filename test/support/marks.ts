import { existsSync, readFileSync } from 'node:fs';
import type { Fleet } from './fleet.ts';

/** `marking` gives a shell command that leaves a line each time that it runs, and `marks` counts those lines. */
export function marksIn(fleet: Fleet) {
  return {
    marking: (name: string): string => `echo ran >>${fleet.path(name)}`,
    marks: (name: string): number =>
      existsSync(fleet.path(name)) ? readFileSync(fleet.path(name), 'utf8').split('\n').length - 1 : 0,
  };
}
