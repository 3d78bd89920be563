import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signalChild, signalProcess } from '../support/signals.ts';
import { shell } from './network.ts';
import { preferredProgram } from './priority.ts';

const FAKETIME = readdirSync('/usr/lib')
  .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
  .find(existsSync);
const DISK_SIZE = '2g';

/** One machine: a network namespace, a disk and a clock of its own, and a daemon. */
export class Host {
  constructor(
    readonly name,
    readonly number,
    private readonly command,
    readonly folder,
  ) {}

  get #isMaster() {
    return this.command.endsWith('master');
  }

  path(...parts) {
    return join(this.folder, ...parts);
  }

  async prepare(settings) {
    if (!FAKETIME) throw new Error('libfaketime is not installed');
    for (const name of ['etc', 'disk']) mkdirSync(this.path(name), { recursive: true });
    await shell(`mount -t tmpfs -o size=${DISK_SIZE} tmpfs ${this.path('disk')}`);
    const config = { root_dir: this.path('disk'), ...settings };
    writeFileSync(this.path('etc', this.#isMaster ? 'master' : 'minion'), JSON.stringify(config));
    for (const name of ['marks', 'marks.scheduled']) writeFileSync(this.path(name), '');
    this.setClock(0);
  }

  start() {
    const env = {
      ...process.env,
      MARKS: this.path('marks'),
      JOURNAL: this.journal,
      LD_PRELOAD: FAKETIME,
      FAKETIME_TIMESTAMP_FILE: this.path('clock'),
      FAKETIME_CACHE_DURATION: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
      FAKETIME_FORCE_MONOTONIC_FIX: '0',
    };
    const log = openSync(this.path('log'), 'a');
    const program = [
      process.execPath,
      this.command,
      '-c',
      this.path('etc'),
      '-l',
      'info',
      '--log-file-level',
      'warning',
    ];
    // Unlike `ip netns exec`, this keeps the mounts, and the process id is the daemon's.
    const args = [`--net=/run/netns/${this.name}`, ...(this.#isMaster ? preferredProgram(program) : program)];
    // In a session of its own, as under a service manager, it also has its own share of the processors.
    const child = spawn('nsenter', args, { env, detached: true, stdio: ['ignore', log, log] });
    closeSync(log);
    this.daemon = child;
    this.exited = once(child, 'exit').then(([code]) => code);
  }

  get isRunning() {
    return this.daemon.exitCode === null && this.daemon.signalCode === null;
  }

  stop(signal) {
    signalChild(this.daemon, signal);
    return this.exited;
  }

  /** Ends the daemon and its jobs. */
  async cutPower() {
    await this.stop('SIGKILL');
    for (;;) {
      const pids = (await shell(`ip netns pids ${this.name}`)).stdout.split('\n').filter(Boolean);
      if (pids.length === 0) return;
      for (const pid of pids) signalProcess(Number(pid), 'SIGKILL');
    }
  }

  setClock(offsetSeconds) {
    writeFileSync(this.path('clock'), `${offsetSeconds < 0 ? '' : '+'}${offsetSeconds}\n`);
  }

  async fillDisk() {
    const { blocks, bfree, bsize } = statfsSync(this.path('disk'));
    const resize = (size) => shell(`mount -o remount,size=${size} ${this.path('disk')}`);
    // The daemon goes on writing, so the disk is made a little larger than its use, and the rest is filled.
    await resize((blocks - bfree) * bsize + 8 * 1024 * 1024);
    await shell(`cat /dev/zero > ${this.path('disk', 'filler')} 2>/dev/null || true`);
    return () => shell(`rm ${this.path('disk', 'filler')}`).then(() => resize(DISK_SIZE));
  }
}
