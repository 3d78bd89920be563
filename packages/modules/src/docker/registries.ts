// The logins of image registries. They come from the setting `docker-registries`, or from what `docker login` stored.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { complaintOf, ExecutionError, runTool, tryQuery } from '@muster/host';
import { type MinionRuntime, settingSources, settingValue } from '@muster/runtime';
import { isDict, str } from '@muster/values';

export interface Login {
  readonly serveraddress: string;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly identitytoken?: string | undefined;
}

interface ClientFile {
  auths?: Record<string, { auth?: string; identitytoken?: string }>;
  credsStore?: string;
  credHelpers?: Record<string, string>;
}

const HUB = 'https://index.docker.io/v1/';

/** The one name of a registry, under which Docker's client stores its login. */
function serverOf(registry: string): string {
  const host = registry.replace(/^https?:\/\/|\/.*/g, '');
  return /^(hub|((index|registry-1)\.)?docker\.io)$/i.test(host) ? HUB : host;
}

/** The first part of an image's name is a registry only if it looks like a host. */
function serverOfImage(image: string): string {
  const [, host] = /^(localhost|[^/]*[.:][^/]*)\//.exec(image) ?? [];
  return host ? serverOf(host) : HUB;
}

function hidden({ services }: MinionRuntime, login: Login): Login {
  services.secrets.withhold([login.password, login.identitytoken].filter((text) => text !== undefined));
  return login;
}

/** By the name under which each is configured. */
export function configuredLogins(runtime: MinionRuntime): Map<string, Login> {
  const logins = new Map<string, Login>();
  for (const [key, registries] of settingSources(runtime, {})
    .reverse()
    .flatMap((source) => [...source])) {
    if (!/(^|-)docker-registries$/.test(str(key)) || registries === null) continue;
    if (!isDict(registries)) throw new ExecutionError(`${str(key)} must be a dictionary of registries`);
    for (const [name, login] of registries) {
      const [username, password] = ['username', 'password'].map((field) => {
        const value = isDict(login) ? (login.get(field) ?? null) : null;
        if (value === null) throw new ExecutionError(`${str(key)} has no ${field} for ${str(name)}`);
        return str(settingValue(runtime, value));
      });
      logins.set(str(name), hidden(runtime, { serveraddress: serverOf(str(name)), username, password }));
    }
  }
  return logins;
}

const clientPath = (): string => join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');

function readJson<T>(text: string, origin: string): T {
  try {
    return JSON.parse(text.trim() || '{}') as T;
  } catch {
    // The parser's own message would quote the text.
    throw new ExecutionError(`${origin} cannot be read as JSON`);
  }
}

const clientFile = ({ host }: MinionRuntime): ClientFile => readJson(host.readSystemFile(clientPath()), clientPath());

function helperOf({ credHelpers, credsStore }: ClientFile, server: string): string | undefined {
  const helper = credHelpers?.[server] ?? credsStore;
  return helper && `docker-credential-${helper}`;
}

async function storedLogin(runtime: MinionRuntime, serveraddress: string): Promise<Login | undefined> {
  const file = clientFile(runtime);
  const helper = helperOf(file, serveraddress);
  if (helper) {
    const result = await tryQuery(runtime, [helper, 'get'], { stdin: serveraddress });
    if (result.retcode !== 0 && /not found/i.test(complaintOf(result))) return undefined;
    if (result.retcode !== 0) throw new ExecutionError(`${helper} failed: ${complaintOf(result)}`);
    const { Username, Secret } = readJson<Record<string, string>>(result.stdout, `The answer of ${helper}`);
    return Username === '<token>'
      ? { serveraddress, identitytoken: Secret }
      : { serveraddress, username: Username, password: Secret };
  }
  const [, entry] = Object.entries(file.auths ?? {}).find(([name]) => serverOf(name) === serveraddress) ?? [];
  const [, username, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(entry?.auth ?? '', 'base64').toString()) ?? [];
  return username || entry?.identitytoken
    ? { serveraddress, username, password, identitytoken: entry?.identitytoken }
    : undefined;
}

async function loginFor(runtime: MinionRuntime, server: string): Promise<Login | undefined> {
  const configured = [...configuredLogins(runtime).values()].find(({ serveraddress }) => serveraddress === server);
  const login = configured ?? (await storedLogin(runtime, server));
  return login && hidden(runtime, login);
}

/** Go's URL encoding of base 64 has padding, which Node's lacks. */
function headerOf(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString('base64').replaceAll('+', '-').replaceAll('/', '_');
}

/** Only the login of the image's own registry is sent. */
export async function authHeader(runtime: MinionRuntime, image: string): Promise<Record<string, string>> {
  const login = await loginFor(runtime, serverOfImage(image));
  return login ? { 'x-registry-auth': headerOf(login) } : {};
}

/** A Dockerfile may name any registry, so the engine gets every login, and picks. */
export async function buildHeader(runtime: MinionRuntime): Promise<Record<string, string>> {
  const { auths, credHelpers } = clientFile(runtime);
  const names = [...configuredLogins(runtime).keys(), ...Object.keys({ ...auths, ...credHelpers })];
  const logins: Record<string, Login | undefined> = {};
  for (const server of new Set(names.map(serverOf))) logins[server] = await loginFor(runtime, server);
  return names.length > 0 ? { 'x-registry-config': headerOf(logins) } : {};
}

/** Stores a login where Docker's own client finds it, or without one, takes it away. */
export async function storeLogin(runtime: MinionRuntime, server: string, login: Login | undefined): Promise<void> {
  const file = clientFile(runtime);
  const helper = helperOf(file, server);
  if (helper && login) {
    const stdin = JSON.stringify({ ServerURL: server, Username: login.username, Secret: login.password });
    await runTool(runtime, [helper, 'store'], { stdin });
  } else if (helper && (await storedLogin(runtime, server)))
    await runTool(runtime, [helper, 'erase'], { stdin: server });
  const auths = Object.fromEntries(Object.entries(file.auths ?? {}).filter(([name]) => serverOf(name) !== server));
  if (login)
    auths[server] = helper ? {} : { auth: Buffer.from(`${login.username}:${login.password}`).toString('base64') };
  runtime.host.createFolders(dirname(clientPath()), 0o700);
  await runtime.host.replaceFile(clientPath(), `${JSON.stringify({ ...file, auths }, null, '\t')}\n`, { mode: 0o600 });
}
