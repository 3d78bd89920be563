import { type IncomingMessage, type RequestOptions, request } from 'node:http';
import { type Duplex, pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { ExecutionError, observed } from '@muster/host';
import { type MinionRuntime, type Observer, type Plan, seconds, settingOf } from '@muster/runtime';
import { blocked } from '@muster/states';
import { codeOf, messageOf } from '@muster/values';

/** What the engine sends and takes. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** Nothing listens, which an earlier state may be about to change. */
class NoEngineError extends ExecutionError {}

/** The engine has refused a request. */
export class EngineError extends ExecutionError {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(`Error ${status}: ${reason}`);
  }
}

export interface Call {
  readonly query?: JsonObject;
  readonly body?: JsonObject | Readable;
  readonly headers?: Readonly<Record<string, string>>;
  /** How much longer than usual the engine may be silent, in seconds. */
  readonly patience?: number;
}

const USUAL_TIMEOUT = 60;
const LONGEST_SOCKET_TIMEOUT_MS = 2 ** 31 - 1;

export const clientTimeout = seconds
  .defaultIfEmpty(USUAL_TIMEOUT)
  .about('For how many seconds the engine may be silent.');

/** A path of the API. A name cannot leave its place in it, though an image's name keeps its slashes. */
export function route(pieces: TemplateStringsArray, ...names: string[]): string {
  const escaped = names.map((name) => {
    const parts = name.split('/');
    if (parts.some((part) => /^\.{0,2}$/.test(part))) throw new ExecutionError(`'${name}' is not a valid name`);
    return parts.map((part) => encodeURIComponent(part).replaceAll('%3A', ':').replaceAll('%40', '@')).join('/');
  });
  return String.raw(pieces, ...escaped);
}

function addressOf(url: string): RequestOptions {
  const [, socket] = /^(?:http\+)?unix:\/\/\/?(.+)$/.exec(url) ?? [];
  if (socket) return { socketPath: `/${socket}` };
  const [, host, port = '2375'] =
    /^(?:tcp|http):\/\/(localhost|127(?:\.\d+){3}|\[::1\])(?::(\d+))?\/?$/.exec(url) ?? [];
  if (host) return { host: host.replace(/[[\]]/g, ''), port };
  throw new ExecutionError(
    `The engine at ${url} is not supported. Give docker.url a unix:// socket, or tcp:// on loopback`,
  );
}

function parsed<T>(body: string): T {
  try {
    return JSON.parse(body) as T;
  } catch {
    throw new ExecutionError("The container engine's answer cannot be read as JSON");
  }
}

interface Answer {
  readonly response: IncomingMessage;
  /** Only after a request to upgrade that the engine has granted. */
  readonly connection?: Duplex;
}

async function send(url: string, method: string, path: string, call: Call, timeout: number): Promise<Answer> {
  const { query = {}, body, patience = 0 } = call;
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(
    given.map(([key, value]): [string, string] => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  ).toString();
  const kind = body && { 'content-type': body instanceof Readable ? 'application/x-tar' : 'application/json' };
  const silence = timeout + patience;
  const address = addressOf(url);
  const answer = await new Promise<Answer>((resolve, reject) => {
    const outgoing = request({
      ...address,
      method,
      path: search ? `${path}?${search}` : path,
      headers: { ...kind, ...call.headers },
      agent: false,
      timeout: silence * 1000 > LONGEST_SOCKET_TIMEOUT_MS ? 0 : silence * 1000,
    });
    let incoming: IncomingMessage | undefined;
    outgoing.on('response', (response) => {
      incoming = response;
      resolve({ response });
    });
    outgoing.on('upgrade', (response, connection, head) => {
      connection.unshift(head);
      resolve({ response, connection });
    });
    outgoing.on('timeout', () =>
      (incoming ?? outgoing).destroy(new ExecutionError(`no answer for ${silence} seconds`)),
    );
    outgoing.on('error', (error) => {
      const isAbsent = ['ENOENT', 'ECONNREFUSED'].includes(codeOf(error) ?? '');
      const Failure = isAbsent ? NoEngineError : ExecutionError;
      reject(new Failure(`The container engine at ${url} cannot be asked: ${messageOf(error)}`));
    });
    if (!(body instanceof Readable)) outgoing.end(body && JSON.stringify(body));
    else pipeline(body.on('error', reject), outgoing, () => {});
  });
  const status = answer.response.statusCode ?? 0;
  // 304 says that a container was started or stopped already.
  if (status < 300 || status === 304) return answer;
  const reason = (await text(answer.response)).trim();
  throw new EngineError(status, (reason.startsWith('{') && parsed<{ message?: string }>(reason).message) || reason);
}

/** The engine, for code that only looks. */
export class Engine {
  constructor(
    protected readonly url: string,
    readonly apiVersion: string,
    readonly isPodman: boolean,
    protected readonly timeout: number,
  ) {}

  hasApi(minor: number): boolean {
    return Number(this.apiVersion.split('.')[1]) >= minor;
  }

  protected send(method: string, path: string, call: Call): Promise<Answer> {
    return send(this.url, method, `/v${this.apiVersion}${path}`, call, this.timeout);
  }

  async open(path: string, call: Call = {}): Promise<IncomingMessage> {
    return (await this.send('GET', path, call)).response;
  }

  async get<T = JsonObject>(path: string, query?: JsonObject): Promise<T> {
    return parsed<T>(await text(await this.open(path, { query })));
  }

  /** Gives `undefined` only if the engine says that there is no such thing. */
  async find<T = JsonObject>(path: string): Promise<T | undefined> {
    try {
      return await this.get<T>(path);
    } catch (error) {
      if (error instanceof EngineError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** A plan has no runtime that acts, so it cannot get this. */
  actingFor(runtime: MinionRuntime): ActingEngine {
    return new ActingEngine(runtime, this.url, this.apiVersion, this.isPodman, this.timeout);
  }
}

export class ActingEngine extends Engine {
  constructor(
    readonly runtime: MinionRuntime,
    ...settings: ConstructorParameters<typeof Engine>
  ) {
    super(...settings);
  }

  async post<T = JsonObject>(path: string, call: Call = {}): Promise<T> {
    const body = (await text((await this.send('POST', path, call)).response)).trim();
    // Podman answers some requests with a word where Docker sends nothing.
    return parsed<T>(body === '' || body === 'OK' ? '{}' : body);
  }

  async delete(path: string, query?: JsonObject): Promise<void> {
    await text((await this.send('DELETE', path, { query })).response);
  }

  /** For a pull or a build, which reports as it goes. Its status is 200 even if it then fails. */
  async progress(path: string, call: Call): Promise<JsonObject[]> {
    const lines = (await text((await this.send('POST', path, call)).response)).split('\n');
    const events = lines.filter((line) => line.trim()).map((line) => parsed<JsonObject>(line));
    const errors = events.flatMap(({ error, errorDetail }) => error || (errorDetail as JsonObject)?.message || []);
    if (errors.length > 0) throw new ExecutionError(errors.join('\n').trim());
    return events;
  }

  /** Gives a process its input, and gives what it writes. */
  async converse(path: string, body: JsonObject, input: string | undefined): Promise<Readable> {
    const headers = { connection: 'Upgrade', upgrade: 'tcp' };
    const { response, connection } = await this.send('POST', path, { body, headers, patience: Infinity });
    if (input === undefined) return connection ?? response;
    if (!connection) throw new ExecutionError('The container engine takes no input for a command');
    return connection.end(input);
  }
}

async function engineOf(runtime: Observer, timeout = USUAL_TIMEOUT): Promise<Engine> {
  const url = settingOf(runtime, 'docker.url') || process.env.DOCKER_HOST || 'unix:///var/run/docker.sock';
  if (settingOf(runtime, 'docker.machine')) throw new ExecutionError('The setting docker.machine is not supported');
  const headers = await observed(runtime, `docker ${url}`, async () => {
    const { response } = await send(url, 'GET', '/_ping', {}, timeout);
    return response.resume().headers;
  });
  const chosen = settingOf(runtime, 'docker.version');
  const version = String(chosen && chosen !== 'auto' ? chosen : headers['api-version']);
  if (!/^1\.\d+$/.test(version)) throw new ExecutionError(`${url} has no known version of the Engine API: ${version}`);
  return new Engine(url, version, 'libpod-api-version' in headers, timeout);
}

export async function actingEngine(runtime: MinionRuntime, timeout?: number): Promise<ActingEngine> {
  return (await engineOf(runtime, timeout)).actingFor(runtime);
}

/** The plan of a state that needs the engine. */
export async function withEngine(
  runtime: Observer,
  plan: (engine: Engine) => Promise<Plan>,
  timeout?: number,
): Promise<Plan> {
  try {
    return await plan(await engineOf(runtime, timeout));
  } catch (error) {
    if (error instanceof NoEngineError) return blocked(error.message);
    throw error;
  }
}
