import { freePort, startFleet, waitFor } from './fleet.ts';

export const ADMIN = ['.*', '@runner', '@wheel', '@jobs'];
const CLIENTS = [
  'local',
  'local_async',
  'local_batch',
  'local_subset',
  'runner',
  'runner_async',
  'wheel',
  'wheel_async',
];

/**
 * A fleet with salt-api on plain HTTP. `users` gives the access list of each user of the `file` method, whose password
 * is `NAME-pw`. The fleet gains `url`, `api` (the process), `request` and `login`.
 */
export async function startApiFleet({ users, rest, master, ...others } = {}, onFinished = undefined) {
  return addApi(await startFleet({ ...others, master }, onFinished), { users, rest, master });
}

/** The same for a master that runs already. */
export async function addApi(fleet, { users = { admin: ADMIN }, rest = {}, master = {} } = {}) {
  const port = await freePort();
  fleet.write(
    'etc/users',
    Object.keys(users)
      .map((name) => `${name}:${name}-pw\n`)
      .join(''),
  );
  const settings = {
    rest_cherrypy: { host: '127.0.0.1', port, disable_ssl: true, ...rest },
    netapi_enable_clients: master.netapi_enable_clients ?? CLIENTS,
    external_auth: master.external_auth ?? { file: { '^filename': fleet.path('etc/users'), ...users } },
  };
  fleet.write('etc/master.d/api.conf', JSON.stringify(settings));
  fleet.url = `http://127.0.0.1:${port}`;
  fleet.api = fleet.launch('salt-api');
  await waitFor(
    () => fetch(fleet.url),
    () => `salt-api did not start: ${fleet.api.stderr}`,
  );

  /** A request with a `body` is a POST of JSON. Gives `{ status, headers, body }`. */
  fleet.request = async (path, { token, body, headers } = {}) => {
    const response = await fetch(fleet.url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'Content-Type': 'application/json', ...(token && { 'X-Auth-Token': token }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const isJson = response.headers.get('Content-Type') === 'application/json';
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  };
  fleet.login = async (username, password = `${username}-pw`, eauth = 'file') =>
    (await fleet.request('/login', { body: { username, password, eauth } })).body.return[0].token;
  return fleet;
}
