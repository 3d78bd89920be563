import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const PREFIX = '/opt/muster';

export interface Manifest {
  readonly version: string;
  readonly description: string;
  readonly license: string;
  readonly bin: Record<string, string>;
  readonly dependencies?: Record<string, string>;
  readonly optionalDependencies?: Record<string, string>;
}

/** What each format is made from. */
export interface Release {
  readonly manifest: Manifest;
  /** Counts the packages of one version. */
  readonly revision: string;
  /** Holds the files as they are to lie under `/`. */
  readonly root: string;
  /** An empty folder for the format's own use. */
  readonly scratch: string;
  readonly outFolder: string;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}
