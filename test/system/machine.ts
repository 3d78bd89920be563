import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { boot, ENVIRONMENT } from './boot.ts';

export interface Finished {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface StateResult {
  readonly result: boolean | null;
  readonly changes: Record<string, unknown>;
  readonly comment: string;
  readonly warnings?: string[];
}

/** By state ID. */
export type Results = Record<string, StateResult>;

export interface MachineOptions {
  /** By default no init system runs. */
  readonly init?: 'systemd';
  /** More lines for /etc/salt/minion. */
  readonly config?: string;
  /** Paths of the real machine that it can read. */
  readonly shared?: readonly string[];
}

/** A throw-away copy of this machine, with processes of its own and no network but loopback. */
export class Machine {
  constructor(private readonly entry: readonly string[]) {}

  /** Runs a bash script, which ends at its first failing command. */
  async attempt(script: string, stdin: string | Uint8Array = '', ...args: string[]): Promise<Finished> {
    const child = spawn(
      'nsenter',
      [...this.entry, 'bash', '--norc', '-euo', 'pipefail', '-c', script, 'bash', ...args],
      {
        env: ENVIRONMENT,
      },
    );
    child.stdin.on('error', () => {}).end(stdin);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { status, stdout, stderr };
  }

  /** The output of a script that must succeed, without its final line break. */
  async sh(script: string, stdin: string | Uint8Array = '', ...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.attempt(script, stdin, ...args);
    if (status !== 0) throw new Error(`Status ${status} from: ${script}\n${stdout}${stderr}`);
    return stdout.replace(/\n$/, '');
  }

  async write(path: string, contents: string | Uint8Array, mode = '644'): Promise<void> {
    await this.sh('mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"', contents, path, mode);
  }

  /** Starts a server, which ends with the machine, and waits until it listens on the port. */
  async serve(command: string, port: number): Promise<void> {
    await this.sh(`(${command}) </dev/null >/tmp/server-${port}.log 2>&1 &`);
    await expect.poll(() => this.sh(`ss -Hltn sport = :${port}`), { message: command }).not.toBe('');
  }

  /** What `salt-call` returns for these words, whatever its exit status. */
  async call(...words: string[]): Promise<unknown> {
    const { stdout, stderr } = await this.attempt('salt-call --out json "$@"', '', ...words);
    if (!stdout.startsWith('{')) throw new Error(`salt-call ${words.join(' ')}: ${stdout}${stderr}`);
    return JSON.parse(stdout).local;
  }

  /** Calls several functions of a module in one process. Each call is written as in a template, such as `exists('web')`. */
  async callEach(module: string, calls: Record<string, string>): Promise<Record<string, unknown>> {
    const lines = Object.entries(calls).map(([key, call]) => `"${key}": {{ salt.${module}.${call} | tojson }}`);
    await this.write('/srv/salt/calls.sls', `{\n${lines.join(',\n')}\n}`);
    const returned = await this.call('slsutil.renderer', '/srv/salt/calls.sls', 'default_renderer=jinja|json');
    expect(returned).toBeTypeOf('object');
    return returned as Record<string, unknown>;
  }

  /** Applies a state file. Other files of the tree go under /srv/salt. */
  async apply(sls: string, ...words: string[]): Promise<Results> {
    await this.write('/srv/salt/case.sls', sls);
    const returned = await this.call('state.apply', 'case', ...words);
    if (typeof returned !== 'object' || Array.isArray(returned)) throw new Error(`Nothing ran: ${returned}`);
    return Object.fromEntries(Object.values(returned ?? {}).map((state) => [state.__id__, state]));
  }

  /**
   * Previews, applies, and applies again. The preview must leave the output of `inspect` as it was and announce every
   * state that then changes, all states must succeed, and the second run must change nothing. Gives the first's changes.
   */
  async converge(sls: string, inspect: string): Promise<Record<string, Record<string, unknown>>> {
    const before = await this.attempt(inspect);
    const preview = await this.apply(sls, 'test=True');
    expect(await this.attempt(inspect), 'after the preview').toEqual(before);
    const first = await this.apply(sls);
    const troubled = ({ result, warnings }: StateResult): boolean => result !== true || warnings !== undefined;
    expect(select(first, troubled), 'the first run').toEqual({});
    const unannounced = select(first, (state, id) => hasChanges(state) && preview[id]?.result !== null);
    expect(unannounced, 'changes that the preview did not announce').toEqual({});
    const second = await this.apply(sls);
    expect(
      select(second, (state) => troubled(state) || hasChanges(state)),
      'the second run',
    ).toEqual({});
    return Object.fromEntries(Object.entries(first).map(([id, { changes }]) => [id, changes]));
  }
}

function hasChanges({ changes }: StateResult): boolean {
  return Object.keys(changes).length > 0;
}

/** For each state, its result and whether it changed anything. */
export function verdicts(results: Results): Record<string, string> {
  const verdictOf = (state: StateResult): string => `${state.result} ${hasChanges(state) ? 'changed' : 'same'}`;
  return Object.fromEntries(Object.entries(results).map(([id, state]) => [id, verdictOf(state)]));
}

function select(results: Results, wanted: (state: StateResult, id: string) => boolean): Results {
  return Object.fromEntries(Object.entries(results).filter(([id, state]) => wanted(state, id)));
}

/** Starts a machine for the running test. It needs root. */
export async function startMachine({ init, config = '', shared }: MachineOptions = {}): Promise<Machine> {
  const { entry, stop } = await boot(init, shared);
  onTestFinished(stop);
  const machine = new Machine(entry);
  await machine.sh('rm -rf /etc/salt /srv/salt /srv/pillar /var/cache/salt; mkdir -p /srv/salt /srv/pillar');
  await machine.write('/etc/salt/minion', `id: testbox\nfile_client: local\n${config}\n`);
  if (init) {
    await expect.poll(async () => (await machine.attempt('systemctl is-active multi-user.target')).status).toBe(0);
  }
  return machine;
}
