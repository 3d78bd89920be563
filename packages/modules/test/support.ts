import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMinionConfig, type MinionConfig, readGrainsFile, silentLogger } from '@muster/config';
import { systemHost } from '@muster/host';
import {
  type CallResult,
  type JobSummary,
  type MinionRuntime,
  type RunningJob,
  runJobCall,
  Secrets,
} from '@muster/runtime';
import { callArguments, type Dict, dict, isDict, type Plain, readWords, type Value, WholeFloat } from '@muster/values';
import { onTestFinished } from 'vitest';
import { signalProcess } from '../../../test/support/signals.ts';
import { builtinTables } from '../src/index.ts';

export const isRoot = process.geteuid?.() === 0;

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-modules-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function configIn(folder: string, options = ''): MinionConfig {
  writeFileSync(join(folder, 'minion'), `id: m1\nroot_dir: ${folder}\nmaster: 127.0.0.1\n${options}\n`);
  return loadMinionConfig(folder, new Map());
}

/** A value with its dicts as objects, for comparing with literals. */
export function plain(value: Value | undefined): unknown {
  if (isDict(value)) return Object.fromEntries([...value].map(([key, member]) => [key, plain(member)]));
  if (value instanceof WholeFloat) return value.value;
  return Array.isArray(value) ? value.map(plain) : value;
}

export function killAfterTest(pid: number): void {
  onTestFinished(() => void signalProcess(pid, 'SIGKILL'));
}

export const JOB: JobSummary = {
  jid: '20250101120000123456',
  fun: '',
  arg: [],
  tgt: '*',
  tgt_type: 'glob',
  user: 'ops',
};

interface Setup {
  readonly options?: string;
  readonly grainsFile?: string;
  readonly pillar?: Record<string, Plain>;
}

/** A minion in a temporary folder, whose grains are only those that it is configured with. */
export class TestMinion implements MinionRuntime {
  readonly folder = temporaryFolder();
  readonly log = silentLogger;
  readonly host = systemHost;
  readonly tables = builtinTables();
  readonly events: [string, Value][] = [];
  readonly running: RunningJob[] = [];
  readonly config: MinionConfig;
  readonly pillar: Dict;
  grains: Dict;

  readonly services = {
    secrets: new Secrets(),
    data: {
      compilePillar: async () => ({ pillar: this.pillar, secrets: [], options: dict() }),
      refreshPillar: async () => {},
      refreshGrains: async () => {
        this.grains = this.configuredGrains();
      },
    },
    events: {
      send: async (tag: string, data: Value) => void this.events.push([tag, data]),
      reportProgress() {},
      openOutput: () => undefined,
    },
    jobs: { running: async () => this.running, isQueued: async () => false, withdraw: async () => [] },
    daemon: {
      fingerprint: (whose: string, hash: string) => (whose === 'minion' ? `${hash} of the key` : undefined),
    },
  };

  constructor({ options, grainsFile, pillar }: Setup = {}) {
    if (grainsFile !== undefined) writeFileSync(join(this.folder, 'grains'), grainsFile);
    this.config = configIn(this.folder, options);
    this.pillar = dict(pillar);
    this.grains = this.configuredGrains();
  }

  private configuredGrains(): Dict {
    return new Map([...readGrainsFile(this.config), ...this.config.grains]);
  }

  /** Runs a job with the words of a command line. */
  job(fun: string, ...words: string[]): Promise<CallResult> {
    const arg = readWords(words);
    return runJobCall(this, { ...JOB, fun, arg }, fun, callArguments(arg, words));
  }

  async returnOf(fun: string, ...words: string[]): Promise<unknown> {
    return plain((await this.job(fun, ...words)).return);
  }
}
