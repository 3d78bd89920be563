// A master and minions of either system, set up and driven through the same files and commands.
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../test/support/fleet.ts';
import { signalProcess } from '../../test/support/signals.ts';
import { type Booted, boot, ENVIRONMENT } from '../../test/system/boot.ts';

const START_PATIENCE_MS = 60_000;

export interface Finished {
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
}

function descendantsOf(pid: number): number[] {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, 'latin1').split(' ').filter(Boolean).map(Number),
    );
    return [pid, ...children.flatMap(descendantsOf)];
  } catch {
    return [];
  }
}

export class Site {
  readonly root = mkdtempSync(join(tmpdir(), 'bench-'));
  readonly #daemons = new Map<string, ChildProcess>();
  readonly #started = new Map<string, () => void>();
  #port: number | undefined;

  #machine: Booted | undefined;
  readonly #fileRoots = [join(this.root, 'salt')];

  constructor(private readonly bin: string) {}

  /** From now on, every command runs in a throw-away copy of this machine under systemd, and also serves `trees`. */
  async moveIntoMachine(trees: readonly string[]): Promise<void> {
    this.#machine = await boot('systemd', [this.root, dirname(this.bin), ...trees]);
    const { entry } = this.#machine;
    this.#fileRoots.push(...trees);
    // The machine's own files are in memory, where a sync costs nothing. The site's stay on the real disk.
    execFileSync('nsenter', [...entry, 'mount', '-o', 'remount,bind,rw', this.root], { env: ENVIRONMENT });
    const isUp = () => spawnSync('nsenter', [...entry, 'systemctl', 'is-active', 'multi-user.target']).status === 0;
    for (const giveUpAt = performance.now() + START_PATIENCE_MS; !isUp(); await sleep(100)) {
      if (performance.now() > giveUpAt) throw new Error('systemd did not start');
    }
  }

  write(name: string, contents: string): void {
    mkdirSync(dirname(join(this.root, name)), { recursive: true });
    writeFileSync(join(this.root, name), contents);
  }

  #configure(name: string, file: 'master' | 'minion', settings: object): void {
    const trees = {
      file_roots: { base: this.#fileRoots },
      pillar_roots: { base: [join(this.root, 'pillar')] },
    };
    const own = { root_dir: join(this.root, name), user: userInfo().username, enable_fqdns_grains: false };
    this.write(`${name}/etc/${file}`, JSON.stringify({ ...own, ...trees, ...settings }));
  }

  configureMinion(id: string): void {
    const grains = { workspace: join(this.root, id, 'work') };
    this.#configure(id, 'minion', { id, grains, master: '127.0.0.1', master_port: this.#port });
  }

  #spawn(command: string, name: string, args: readonly string[], hasOutput: boolean): ChildProcess {
    const words = [join(this.bin, command), '-c', join(this.root, name, 'etc'), ...args];
    const [program = '', ...rest] = this.#machine ? ['nsenter', ...this.#machine.entry, ...words] : words;
    return spawn(program, rest, {
      detached: true,
      stdio: hasOutput ? ['ignore', 'pipe', 'pipe'] : 'ignore',
      env: { ...(this.#machine ? ENVIRONMENT : process.env), PYTHONUNBUFFERED: '1' },
    });
  }

  /** The whole command, from its start until it has ended. */
  async run(command: string, name: string, ...args: string[]): Promise<Finished> {
    const startedAt = performance.now();
    const child = this.#spawn(command, name, args, true);
    const read = (stream: Readable | null) => (stream ? text(stream) : '');
    const [stdout, stderr] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'close')]);
    return { seconds: (performance.now() - startedAt) / 1000, stdout, stderr };
  }

  async startMaster(): Promise<void> {
    this.#port = await freePort();
    const ports = { ret_port: this.#port, publish_port: await freePort() };
    this.#configure('master', 'master', { ...ports, interface: '127.0.0.1', auto_accept: true });
    this.#daemons.set('master', this.#spawn('salt-master', 'master', [], false));
    // The listener is known to work once it has shown the events of another runner.
    let isListening = false;
    for (const giveUpAt = performance.now() + START_PATIENCE_MS; !isListening; ) {
      if (performance.now() > giveUpAt) throw new Error('The master did not start');
      if ((this.#daemons.get('events')?.exitCode ?? null) !== null || !this.#daemons.has('events')) {
        this.#listen((tag) => {
          isListening = true;
          this.#started.get(tag)?.();
        });
      }
      await this.run('salt-run', 'master', 'test.arg');
      await sleep(200);
    }
  }

  #listen(onTag: (tag: string) => void): void {
    const listener = this.#spawn('salt-run', 'master', ['state.event'], true);
    this.#daemons.set('events', listener);
    listener.stderr?.resume();
    if (listener.stdout) createInterface(listener.stdout).on('line', (line) => onTag(line.split('\t')[0] ?? ''));
  }

  /** Resolves when the minion's start event is on the bus. */
  startMinion(id: string): Promise<void> {
    this.configureMinion(id);
    return new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`${id} did not start`)), START_PATIENCE_MS).unref();
      this.#started.set(`salt/minion/${id}/start`, resolve);
      this.#daemons.set(id, this.#spawn('salt-minion', id, [], false));
    });
  }

  /** Of a daemon and every process under it. */
  pssMiB(name: string): number {
    const pssOf = (pid: number): number =>
      Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'latin1'))?.[1] ?? 0);
    return descendantsOf(this.#daemons.get(name)?.pid ?? -1).reduce((sum, pid) => sum + pssOf(pid), 0) / 1024;
  }

  async killDaemon(name: string): Promise<void> {
    const daemon = this.#daemons.get(name);
    this.#daemons.delete(name);
    if (daemon?.pid === undefined || daemon.exitCode !== null || daemon.signalCode !== null) return;
    const exited = once(daemon, 'exit');
    // Children first: Salt's processes overwrite their environment, so only their ancestry shows that they are ours.
    for (const pid of descendantsOf(daemon.pid).reverse()) signalProcess(pid, 'SIGKILL');
    await exited;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#daemons.keys()].map((name) => this.killDaemon(name)));
    await this.#machine?.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
