import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, globMatch, parseJson, t } from '@muster/values';
import { parse } from 'smol-toml';

export type Settings = Record<string, unknown>;
export type Files = Record<string, string>;

export interface Case {
  readonly name: string;
  readonly steps?: readonly string[];
  readonly files?: Files;
  /** Written to the suite's `source_path`. */
  readonly source?: string;
}

/** A TOML file of cases. With `fleet`, they share one master and those minions; without, each gets a root of its own. */
export interface Suite {
  readonly name: string;
  readonly case: readonly Case[];
  readonly steps?: readonly string[];
  readonly source_path?: string;
  readonly files?: Files;
  readonly master?: Settings;
  readonly minion?: Settings;
  readonly fleet?: Record<string, Settings>;
  readonly daemons?: readonly string[];
  /** Runs every step on a throw-away overlay of the system, which needs root. */
  readonly overlay?: boolean;
  /** Its steps act as other users too, which needs root. */
  readonly other_users?: boolean;
  /** The environment variable without which it is skipped. */
  readonly needs?: string;
}

export function loadSuites(folder: string, patterns: readonly string[]): Suite[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith('.toml'))
    .map((file) => file.slice(0, -'.toml'.length))
    .filter((name) => patterns.some((pattern) => globMatch(pattern, name)))
    .sort()
    .map((name) => ({ ...parse(readFileSync(join(folder, `${name}.toml`), 'utf8')), name }) as unknown as Suite);
}

export function stepsOf(suite: Suite, { steps }: Case): readonly string[] {
  return steps ?? suite.steps ?? [];
}

export function recordPath(folder: string, { name }: Suite): string {
  return join(folder, `${name}.expected.json`);
}

/** What Salt did at each step, by the name of the case. */
export function loadRecord(folder: string, suite: Suite): Dict {
  const path = recordPath(folder, suite);
  return existsSync(path) ? t.dict.read(parseJson(readFileSync(path, 'utf8'))) : new Map();
}
