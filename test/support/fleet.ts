import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect, dumpJson } from '@muster/client';
import { onTestFinished } from 'vitest';
import { allProcesses, environmentOf, signalChild, signalProcess } from './signals.ts';

export const BIN = fileURLToPath(new URL('../../dist/bin', import.meta.url));

/** Dictionaries as plain objects, for comparing. */
export const plain = (value) => JSON.parse(dumpJson(value));

async function tryListening(...address) {
  const server = createServer().listen(...address);
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
  }
}

/** Below the kernel's range for outgoing connections, which could otherwise take a restarting master's port. */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    // Held until this process ends, so that no other test is given the port while nothing listens on it.
    const reservation = await tryListening(`\0muster-test-port-${port}`);
    reservation?.unref();
    const server = reservation && (await tryListening(port, '127.0.0.1'));
    if (!server) continue;
    await once(server.close(), 'close');
    return port;
  }
}

/** Gives the first truthy result of `attempt`. */
export async function waitFor(attempt, describeFailure) {
  for (const giveUpAt = performance.now() + 30_000; performance.now() < giveUpAt; await setTimeout(10)) {
    const result = await Promise.resolve()
      .then(attempt)
      .catch(() => undefined);
    if (result) return result;
  }
  throw new Error(describeFailure());
}

export const until = (what, attempt) => waitFor(attempt, () => `never true: ${what}`);

export function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').split(' ').filter(Boolean).map(Number);
}

/** SIGSTOP reaches one thread first, and until that has run, the others go on answering. */
export function freeze(pid) {
  signalProcess(pid, 'SIGSTOP');
  const isStopped = (thread) => /\) T /.test(readFileSync(`/proc/${pid}/task/${thread}/stat`, 'latin1'));
  return waitFor(
    () => readdirSync(`/proc/${pid}/task`).every(isStopped),
    () => `the process ${pid} does not stop`,
  );
}

/** A running program of this build, or the one at an absolute path. `done` resolves with its exit code and output. */
export function launch(command, args, { env = {}, input = '', cwd } = {}) {
  const child = spawn(resolve(BIN, command), args, { cwd, env: { ...process.env, ...env } });
  const running = { pid: child.pid, stdout: '', stderr: '', signal: (name) => signalChild(child, name) };
  child.stdout.setEncoding('utf8').on('data', (text) => {
    running.stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    running.stderr += text;
  });
  child.stdin.on('error', () => {}).end(input);
  running.done = once(child, 'close').then(([code, signal]) => ({
    code,
    signal,
    stdout: running.stdout,
    stderr: running.stderr,
  }));
  running.stop = (name = 'SIGTERM') => {
    signalChild(child, name);
    return running.done;
  };
  return running;
}

/** A master and minions as real processes on loopback, in a temporary root. */
export class Fleet {
  root = mkdtempSync(join(tmpdir(), 'muster-'));
  configDir = join(this.root, 'etc');
  minions = {};
  /** Every event since the master's first start, as `{ tag, data, cursor }` with plain data. */
  events = [];
  #processes = [];

  path(...parts) {
    return join(this.root, ...parts);
  }

  write(name, text) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  /** For a file that a daemon may read at any moment, such as a pillar that it retries: `write` empties it first. */
  replace(name, text) {
    this.write(`${name}.new`, text);
    renameSync(this.path(`${name}.new`), this.path(name));
  }

  async configure(master = {}) {
    this.ports ??= { ret_port: await freePort(), publish_port: await freePort() };
    const trees = { file_roots: { base: [this.path('salt')] }, pillar_roots: { base: [this.path('pillar')] } };
    const defaults = { root_dir: this.path('master'), interface: '127.0.0.1', auto_accept: true };
    this.write('etc/master', JSON.stringify({ ...defaults, ...trees, ...this.ports, ...master }));
  }

  /** Gives the minion's configuration folder. */
  configureMinion(name, settings = {}) {
    const link = { master: '127.0.0.1', master_port: this.ports.ret_port, enable_fqdns_grains: false };
    this.write(`${name}/etc/minion`, JSON.stringify({ id: name, root_dir: this.path(name), ...link, ...settings }));
    return this.path(name, 'etc');
  }

  launch(command, args = [], options = {}) {
    const running = launch(command, args, { ...options, env: { SALT_CONFIG_DIR: this.configDir, ...options.env } });
    this.#processes.push(running);
    return running;
  }

  /** Has a program that was started elsewhere end with the fleet. It needs a `stop(signal)`. */
  adopt(running) {
    this.#processes.push(running);
    return running;
  }

  run(command, ...args) {
    return this.launch(command, args).done;
  }

  connect() {
    return connect({ configDir: this.configDir });
  }

  async startMaster({ recordsEvents = true } = {}) {
    this.master = this.launch('salt-master');
    const open = () => this.connect();
    (await waitFor(open, () => `the master did not start: ${this.master.stderr}`)).close();
    if (this.client || !recordsEvents) return;
    this.client = await open();
    void this.#record();
  }

  async #record() {
    try {
      for await (const { data, ...event } of this.client.events({ since: 'oldest' })) {
        this.events.push({ ...event, data: plain(data) });
      }
    } catch (error) {
      this.events.push({ tag: 'test/recording-failed', data: { code: error.code } });
    }
  }

  /** Starts the daemon without waiting for it. Without settings, an existing configuration is kept. */
  launchMinion(name, settings) {
    if (settings || !this.minions[name]) this.configureMinion(name, settings);
    this.minions[name] = this.launch('salt-minion', ['-c', this.path(name, 'etc')]);
    return this.minions[name];
  }

  async startMinion(name, settings) {
    const starts = () => this.tagged(`salt/minion/${settings?.id ?? name}/start`).length;
    const before = starts();
    const minion = this.launchMinion(name, settings);
    await waitFor(
      () => starts() > before,
      () => `${name} did not start: ${minion.stderr}`,
    );
    return minion;
  }

  tagged(tag) {
    return this.events.filter((event) => event.tag === tag).map((event) => event.data);
  }

  /** Waits until the recording has all that happened before now. Masters get over an outage each in its own time. */
  async catchUp() {
    const tag = `test/mark/${this.events.length}/${Math.random()}`;
    await waitFor(
      () => this.client.fireEvent(tag, {}).then(() => true),
      () => `the master takes no event: ${this.master.stderr}`,
    );
    await waitFor(
      () => this.tagged(tag).length > 0,
      () => 'the recording of events has stopped',
    );
  }

  async runner(fun, ...arg) {
    return plain((await this.client.runner({ fun, arg })).result.return);
  }

  async publish(tgt, fun, ...arg) {
    return (await this.client.publish({ tgt, calls: [{ fun, arg }] })).jid;
  }

  /** Runs a job to its end. Gives `{ id: { outcome, return, retcode } }`. */
  async job(tgt, fun, ...arg) {
    const { outcomes } = await this.client.run({ tgt, calls: [{ fun, arg }] });
    const entry = ({ id, outcome, result }) => [
      id,
      { outcome, return: result && plain(result.return), retcode: result?.retcode },
    ];
    return Object.fromEntries([...outcomes.values()].map(entry));
  }

  async close() {
    this.client?.close();
    await Promise.all(this.#processes.map((running) => running.stop('SIGKILL')));
    // Jobs outlive their daemon on purpose. Each leads a process group, and has this fleet's environment.
    // One that is just starting can slip through a sweep and write again, so this repeats until the folder is gone.
    await until(`${this.root} is removed`, () => {
      for (const pid of allProcesses()) {
        if (environmentOf(pid).includes(`SALT_CONFIG_DIR=${this.configDir}`)) signalProcess(pid, 'SIGKILL');
      }
      rmSync(this.root, { recursive: true, force: true });
      return true;
    });
  }
}

/**
 * `minions` is a list of ids, or settings by id. The fleet ends with the test; pass the context's `onTestFinished`
 * from a concurrent test, or `afterAll` for a fleet that a whole file shares.
 */
export async function startFleet({ master = {}, minions = [], files = {} } = {}, onFinished = onTestFinished) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  for (const [name, text] of Object.entries(files)) fleet.write(name, text);
  await fleet.configure(master);
  await fleet.startMaster();
  const settings = Array.isArray(minions) ? minions.map((id) => [id, {}]) : Object.entries(minions);
  await Promise.all(settings.map(([id, each]) => fleet.startMinion(id, each)));
  return fleet;
}
