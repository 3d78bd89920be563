import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, waitFor } from './fleet.ts';
import { signalChild } from './signals.ts';

const RELEASES = '/usr/lib/postgresql';
const BIN = (existsSync(RELEASES) ? readdirSync(RELEASES) : [])
  .map((release) => join(RELEASES, release, 'bin'))
  .findLast((folder) => existsSync(join(folder, 'initdb')));
export const hasPostgres = BIN !== undefined;
/** `PSQL` may name a later release's. */
export const PSQL = process.env.PSQL ?? join(BIN ?? '', 'psql');
export const POSTGRES_PASSWORD = 'p@ss w/rd';

/** The server refuses to run as root. */
export function unprivileged() {
  if (process.getuid() !== 0) return [];
  return ['setpriv', '--reuid=nobody', `--regid=${idOf('-g')}`, '--clear-groups'];
}

const idOf = (kind) => Number(execFileSync('id', [kind, 'nobody'], { encoding: 'utf8' }));

/** A server from Debian's package, in a temporary folder. Muster's login is no superuser. */
export class Postgres {
  folder = mkdtempSync(join(tmpdir(), 'muster-postgres-'));
  #databases = 0;

  /** `launcher` is put in front of the server's command, as to enter a namespace. */
  constructor(
    readonly address = '127.0.0.1',
    private readonly launcher = [],
  ) {}

  async create() {
    if (!BIN) throw new Error('PostgreSQL is not installed');
    if (process.getuid() === 0) chownSync(this.folder, idOf('-u'), idOf('-g'));
    this.port = await freePort();
    const settings = [
      '--no-sync',
      '-E',
      'UTF8',
      '--locale=C',
      '-U',
      'admin',
      '--auth-local=trust',
      '--auth-host=scram-sha-256',
    ];
    const [command, ...args] = [...unprivileged(), join(BIN, 'initdb'), ...settings, join(this.folder, 'data')];
    await promisify(execFile)(command, args, { cwd: this.folder });
    await promisify(execFile)('sh', ['-c', 'echo "host all all all scram-sha-256" >> data/pg_hba.conf'], {
      cwd: this.folder,
    });
    await this.start();
    await this.sql(`CREATE ROLE fleet LOGIN PASSWORD '${POSTGRES_PASSWORD}'`);
    return this;
  }

  /** Makes this a standby of `primary`, with its files and settings. */
  async follow(primary) {
    if (process.getuid() === 0) chownSync(this.folder, idOf('-u'), idOf('-g'));
    this.port = await freePort();
    const source = ['-h', primary.folder, '-p', String(primary.port), '-U', 'admin'];
    const [command, ...args] = [...unprivileged(), join(BIN, 'pg_basebackup'), ...source, '-NR', '-cfast', '-Ddata'];
    await promisify(execFile)(command, args, { cwd: this.folder });
    await this.start();
    return this;
  }

  /** A file that only the server's user may read. Gives its path. */
  write(name, text) {
    const path = join(this.folder, name);
    writeFileSync(path, text, { mode: 0o600 });
    if (process.getuid() === 0) chownSync(path, idOf('-u'), idOf('-g'));
    return path;
  }

  /** Restarts with TLS, and with `rules` before the others in `pg_hba.conf`. Clients' certificates come from `authority`. */
  async secure({ crt, key }, authority, rules = []) {
    await this.stop();
    for (const [name, from] of Object.entries({ 'server.crt': crt, 'server.key': key, 'root.crt': authority.crt }))
      this.write(`data/${name}`, readFileSync(from));
    this.write('data/postgresql.auto.conf', "ssl = on\nssl_ca_file = 'root.crt'\n");
    this.write('data/pg_hba.conf', [...rules, readFileSync(join(this.folder, 'data/pg_hba.conf'))].join('\n'));
    await this.start();
  }

  async start() {
    const settings = ['-D', 'data', '-k', this.folder, '-h', this.address, '-p', String(this.port)];
    const [command, ...args] = [...this.launcher, ...unprivileged(), join(BIN, 'postgres'), ...settings];
    const log = openSync(join(this.folder, 'log'), 'a');
    this.process = spawn(command, args, { cwd: this.folder, stdio: ['ignore', log, log] });
    this.exited = once(this.process, 'exit');
    await waitFor(
      () => this.sql('SELECT 1'),
      () => `PostgreSQL did not start: ${readFileSync(join(this.folder, 'log'), 'utf8')}`,
    );
  }

  /** SIGINT is its fast shutdown, and SIGQUIT leaves it to recover as from a crash. */
  async stop(signal = 'SIGINT') {
    signalChild(this.process, signal);
    await this.exited;
  }

  async sql(text, database = 'postgres') {
    const args = ['-XAtq', '-h', this.folder, '-p', String(this.port), '-U', 'admin', '-d', database, '-c', text];
    return (await promisify(execFile)(join(BIN, 'psql'), args)).stdout.trim();
  }

  /** An empty one, as `{ name, url }`. */
  async newDatabase() {
    const name = `fleet${++this.#databases}`;
    await this.sql(`CREATE DATABASE ${name} OWNER fleet`);
    return {
      name,
      url: `postgres://fleet:${encodeURIComponent(POSTGRES_PASSWORD)}@${this.address}:${this.port}/${name}`,
    };
  }

  async close() {
    if (this.process) await this.stop('SIGQUIT');
    rmSync(this.folder, { recursive: true, force: true });
  }
}
