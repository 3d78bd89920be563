import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { MusterError } from '@muster/values';
import { freePort } from '../support/fleet.ts';
import { signalGroup } from '../support/signals.ts';
import { canonical, outcomeOf, type StepResult } from './judge.ts';
import { Namespaces } from './namespaces.ts';
import type { Files, Settings, Suite } from './suite.ts';

const STEP_MS = Number(process.env.COMPAT_STEP_SECONDS ?? 90) * 1000;
const RETRY_MS = 300;
const PORT_NAMES = ['PUB_PORT', 'RET_PORT', 'API_PORT', 'SPARE_PORT'];
const AS_RECORDED = { LC_ALL: 'C.UTF-8', TZ: 'UTC', SHELL: '/bin/bash' };
const OVERLAY = `for d in etc usr var home opt srv root; do
  mkdir -p "$T/.overlay/$d/upper" "$T/.overlay/$d/work"
  mount -t overlay overlay -o "lowerdir=/$d,upperdir=$T/.overlay/$d/upper,workdir=$T/.overlay/$d/work" "/$d" || exit 97
done
`;

async function freePorts(): Promise<Record<string, string>> {
  return Object.fromEntries(await Promise.all(PORT_NAMES.map(async (name) => [name, String(await freePort())])));
}

function endGroup({ pid }: ChildProcess): void {
  if (pid) signalGroup(pid, 'SIGKILL');
}

function configuration(suite: Suite): Files {
  const trees = { file_roots: { base: ['@T@/salt'] }, pillar_roots: { base: ['@T@/pillar'] } };
  const link = { master: '127.0.0.1', master_port: '@RET_PORT@', publish_port: '@PUB_PORT@' };
  const minion = { enable_fqdns_grains: false, ...link, ...suite.minion };
  const listening = { interface: '127.0.0.1', ret_port: '@RET_PORT@', publish_port: '@PUB_PORT@' };
  const files: Record<string, Settings> = {
    'etc/master': { root_dir: '@T@/master', ...listening, auto_accept: true, ...trees, ...suite.master },
    'etc/minion': { id: 'solo', root_dir: '@T@/solo', file_client: 'local', ...trees, ...minion },
  };
  for (const [id, settings] of Object.entries(suite.fleet ?? {})) {
    files[`${id}/etc/minion`] = { id, root_dir: `@T@/${id}`, ...minion, ...settings };
  }
  return Object.fromEntries(Object.entries(files).map(([path, settings]) => [path, JSON.stringify(settings, null, 2)]));
}

/** A temporary root with a configuration, a state tree and a pillar tree, and namespaces for what runs in it. */
export class Sandbox {
  private readonly root = mkdtempSync(join(tmpdir(), 'compat'));
  /** Kept apart, since cases search the root. */
  private readonly captures = mkdtempSync(join(tmpdir(), 'compat-output'));
  private readonly groups = new Set<ChildProcess>();

  private constructor(
    private bin: string,
    private readonly suite: Suite,
    private readonly ports: Record<string, string>,
    private readonly namespaces: Namespaces,
  ) {}

  static async create(bin: string, suite: Suite): Promise<Sandbox> {
    const box = new Sandbox(bin, suite, await freePorts(), await Namespaces.create());
    process.once('exit', box.close);
    for (const folder of ['salt', 'pillar', 'out']) mkdirSync(join(box.root, folder));
    box.write({ ...configuration(suite), ...suite.files });
    if (suite.other_users) await box.showCommandsToAll();
    return box;
  }

  /** The checkout may lie where other users cannot go, so it is mounted in this sandbox's own /run. */
  private async showCommandsToAll(): Promise<void> {
    const [top, shown] = [join(this.bin, '../..'), '/run/commands'];
    const mount = ['mount', '--no-mtab', '--mkdir', '--bind', top, shown];
    await promisify(execFile)('nsenter', this.namespaces.enter(this.root, mount));
    this.bin = join(shown, relative(top, this.bin));
  }

  write(files: Files): void {
    for (const [name, template] of Object.entries(files)) {
      let text = template.replaceAll('@T@', this.root);
      for (const [key, port] of Object.entries(this.ports))
        text = text.replaceAll(`"@${key}@"`, port).replaceAll(`@${key}@`, port);
      mkdirSync(dirname(join(this.root, name)), { recursive: true });
      writeFileSync(join(this.root, name), text);
    }
  }

  /** Output goes to files, not pipes, which a step's background processes would hold open. */
  private spawn(script: string, stdout: string, stderr: string, flags: 'w' | 'a'): ChildProcess {
    const { root, suite } = this;
    const shell = ['bash', '-o', 'pipefail', '-c', (suite.overlay ? OVERLAY : '') + script];
    const outputs = [openSync(stdout, flags), openSync(stderr, flags)];
    const place = { T: root, SALT_CONFIG_DIR: join(root, 'etc'), PATH: `${this.bin}:${process.env.PATH}` };
    const program = suite.overlay ? ['unshare', '--mount', ...shell] : shell;
    const child = spawn('nsenter', this.namespaces.enter(root, program), {
      env: { ...process.env, ...this.ports, ...place, ...AS_RECORDED },
      stdio: ['ignore', ...outputs],
      detached: true,
    });
    for (const descriptor of outputs) closeSync(descriptor);
    this.groups.add(child);
    return child;
  }

  async step(script: string): Promise<StepResult> {
    const captures = mkdtempSync(join(this.captures, 'step'));
    const [stdout, stderr] = [join(captures, 'stdout'), join(captures, 'stderr')];
    const child = this.spawn(script, stdout, stderr, 'w');
    const exit = await once(child, 'exit', { signal: AbortSignal.timeout(STEP_MS) }).then(
      () => child.exitCode ?? -constants.signals[child.signalCode ?? 'SIGKILL'],
      () => 'timed out',
    );
    endGroup(child);
    this.groups.delete(child);
    let text = readFileSync(stdout, 'utf8').replaceAll(this.root, '@T@');
    for (const [key, port] of Object.entries(this.ports))
      text = text.replace(new RegExp(`(?<=:)${port}\\b`, 'g'), `@${key}@`);
    return { outcome: outcomeOf(exit, text), errors: readFileSync(stderr, 'utf8') };
  }

  async startDaemons(): Promise<void> {
    const ids = Object.keys(this.suite.fleet ?? {}).sort();
    const fleet = ids.length > 0 ? ['salt-master', ...ids.map((id) => `salt-minion -c ${id}/etc`)] : [];
    const log = join(this.root, 'daemons.log');
    const [master] = [...fleet, ...(this.suite.daemons ?? [])].map((script) => this.spawn(script, log, log, 'a'));
    const allAnswer = canonical(new Map(ids.map((id) => [id, true])));
    for (const deadline = performance.now() + STEP_MS; ids.length > 0; await delay(RETRY_MS)) {
      const { outcome } = await this.step("salt '*' test.ping -t 3 -s --out json");
      if (canonical(outcome.get('json') ?? null) === allAnswer) return;
      if (performance.now() > deadline || master?.exitCode !== null) {
        throw new MusterError('NO_FLEET', `the fleet did not start:\n${readFileSync(log, 'utf8').slice(-1500)}`);
      }
    }
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    for (const child of this.groups) endGroup(child);
    this.namespaces.close();
    for (const folder of [this.root, this.captures]) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
}
