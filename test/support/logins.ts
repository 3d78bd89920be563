import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as http } from 'node:http';
import { request as https } from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { MasterConnection } from '@muster/client';
import { loadMasterConfig, masterPaths } from '@muster/config';
import { onTestFinished } from 'vitest';
import { freePort, waitFor } from './fleet.ts';

export async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
  return true;
}

/** One more salt-api for the fleet's master, with settings of its own. It ends with the test. */
export async function launchApi(fleet, { rest = { disable_ssl: true }, ...settings }) {
  const port = await freePort();
  const master = JSON.parse(readFileSync(fleet.path('etc/master'), 'utf8'));
  const own = { api_pidfile: `/api-${port}.pid`, rest_cherrypy: { host: '127.0.0.1', port, ...rest } };
  fleet.write(`api-${port}/master`, JSON.stringify({ ...master, ...own, ...settings }));
  const process = fleet.launch('salt-api', ['-c', fleet.path(`api-${port}`)]);
  onTestFinished(() => process.stop('SIGKILL'));

  /** `options` are those of `https.request`. */
  const request = async (path, body, options = {}) => {
    const headers = { 'Content-Type': 'application/json', ...options.headers };
    const method = body ? 'POST' : 'GET';
    const sent = (rest.disable_ssl ? http : https)({
      host: '127.0.0.1',
      port,
      path,
      method,
      agent: false,
      ...options,
      headers,
    });
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    return { status: response.statusCode, headers: response.headers, body: JSON.parse(await text(response)) };
  };
  const [eauth] = Object.keys(settings.external_auth);
  const post = (username, password, options) => request('/login', { username, password, eauth }, options);
  /** Gives the login, or the status of the refusal. */
  const logIn = async (username, password) => {
    const { status, body } = await post(username, password);
    return status === 200 ? body.return[0] : status;
  };
  /** Gives the token's login, or the status of the refusal. */
  const session = async (token) => {
    const { status, body } = await request('/muster/session', undefined, { headers: { 'X-Auth-Token': token } });
    return status === 200 ? body : status;
  };
  return { port, process, request, post, logIn, session };
}

/** Stores a token as release 0.1.0 did, without evidence. */
export async function releasedToken(fleet, identity) {
  const token = randomBytes(32).toString('hex');
  const start = Date.now() / 1000;
  const master = new MasterConnection(masterPaths(loadMasterConfig(fleet.configDir)).controlSocket, 0);
  const login = { groups: [], ...identity, start, expire: start + 3600 };
  await master.call('tokens.set', { hash: createHash('sha256').update(token).digest('hex'), login });
  master.close();
  return token;
}

export async function startApi(fleet, settings) {
  const api = await launchApi(fleet, settings);
  await waitFor(
    () => isListening(api.port),
    () => `salt-api did not start: ${api.process.stderr}`,
  );
  return api;
}

/** What a salt-api that must not start says. */
export async function refusalToStart(fleet, settings) {
  const { code, stderr } = await (await launchApi(fleet, settings)).process.done;
  return code === 0 ? 'it ended without an error' : stderr;
}
