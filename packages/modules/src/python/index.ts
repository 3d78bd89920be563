import { endPython, pythonRenderer } from '@muster/custom';
import type { Domain } from '@muster/runtime';

/** The `py` renderer, which runs in the job's Python process. */
export const pythonDomain: Domain = {
  renderers: () => [pythonRenderer],
  release: endPython,
};
