// `muster up` runs a master, the API and a few minions on one machine, for trying Muster out. This file writes their
// configurations and trees into one folder. `processes.ts` starts the daemons, and `tour.ts` shows the fleet.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join, relative } from 'node:path';
import { API_CLIENTS, createFolders } from '@muster/config';
import { dict, dumpYaml, MusterError, type Plain } from '@muster/values';

const LOOPBACK = '127.0.0.1';
const HEADER =
  '# Written by `muster up` at every start. Put your own settings in master.d/*.conf or minion.d/*.conf.\n';
const ROLES = ['web', 'web', 'db'];

export interface Layout {
  /** Holds the master's file, and the first minion's for `salt-call`. */
  readonly configDir: string;
  readonly minions: readonly { readonly id: string; readonly configDir: string }[];
}

export function isDemoId(id: string): boolean {
  return /^minion\d+$/.test(id);
}

export function layoutOf(folder: string, count: number): Layout {
  const ids = Array.from({ length: count }, (_, index) => `minion${index + 1}`);
  return { configDir: join(folder, 'etc'), minions: ids.map((id) => ({ id, configDir: join(folder, id, 'etc') })) };
}

/** Holds each port until all are chosen, so that they differ. */
async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export function checkOurs(path: string): void {
  if (existsSync(path) && !readFileSync(path, 'utf8').startsWith(HEADER)) {
    throw new MusterError('FOLDER_IN_USE', `${path} was not written by muster up: choose another --dir`);
  }
}

function yamlOf(settings: Record<string, Plain | undefined>): string {
  return dumpYaml(dict(settings), { flow: false });
}

export interface Dashboard {
  readonly url: string;
  readonly user: string;
  readonly password: string;
}

/** Only the hash of the password is kept, and each start makes a new one. */
function dashboardSettings(
  folder: string,
  port: number | undefined,
): { dashboard: Dashboard; settings: Record<string, Plain> } {
  const dashboard = {
    url: `http://${LOOPBACK}:${port}/`,
    user: 'admin',
    password: randomBytes(12).toString('base64url'),
  };
  const users = join(folder, 'master', 'users');
  createFolders(dirname(users));
  writeFileSync(users, `${dashboard.user}:${createHash('sha256').update(dashboard.password).digest('hex')}\n`, {
    mode: 0o600,
  });
  const file = { '^filename': users, '^hashtype': 'sha256', [dashboard.user]: ['.*', '@runner', '@wheel', '@jobs'] };
  const settings = {
    rest_cherrypy: { host: LOOPBACK, port, disable_ssl: true },
    netapi_enable_clients: API_CLIENTS,
    external_auth: { file },
  };
  return { dashboard, settings };
}

export async function writeConfiguration(folder: string, { configDir, minions }: Layout): Promise<Dashboard> {
  const [publishPort, returnPort, apiPort] = await freePorts(3);
  checkOurs(join(configDir, 'master'));
  const { dashboard, settings } = dashboardSettings(folder, apiPort);
  // Inside the master's `root_dir`, which would otherwise be put in front of it.
  const autosign = join(folder, 'master', 'autosign');
  const trees = { file_roots: { base: [join(folder, 'salt')] }, pillar_roots: { base: [join(folder, 'pillar')] } };
  const files = new Map([
    [autosign, minions.map(({ id }) => `${id}\n`).join('')],
    [
      join(configDir, 'master'),
      yamlOf({
        root_dir: join(folder, 'master'),
        interface: LOOPBACK,
        publish_port: publishPort,
        ret_port: returnPort,
        autosign_file: autosign,
        reactor: [{ 'muster/presence/*/lost': ['salt://reactor/lost.sls'] }],
        ...trees,
        ...settings,
      }),
    ],
  ]);
  minions.forEach((minion, index) => {
    const own = {
      id: minion.id,
      root_dir: join(folder, minion.id),
      master: LOOPBACK,
      master_port: returnPort,
      publish_port: publishPort,
      grains: { role: ROLES[index % ROLES.length] },
    };
    // The settings of all minions, and then this one's own. The paths are relative, since a folder's name could read as a glob.
    const folders = [configDir, minion.configDir];
    for (const place of index === 0 ? folders : [minion.configDir]) {
      const includes = folders.map((each) => join(relative(place, each), 'minion.d/*.conf'));
      files.set(join(place, 'minion'), yamlOf({ ...own, default_include: includes }));
    }
  });

  for (const path of files.keys()) checkOurs(path);
  // Copies, made once, so that they can be edited and the edits last.
  for (const tree of ['salt', 'pillar'].filter((name) => !existsSync(join(folder, name)))) {
    cpSync(join(__dirname, '../../examples', tree), join(folder, tree), { recursive: true });
  }
  for (const [path, text] of files) {
    createFolders(dirname(path));
    writeFileSync(path, HEADER + text, { mode: 0o644 });
  }
  return dashboard;
}
