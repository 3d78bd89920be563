import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { type Fleet, freePort, until } from '../support/fleet.ts';

export const ROOT_TOKEN = 'root-token-of-the-test';

/** A Vault in memory, with TLS, that ends with the fleet. It has version 2 of the store at `secret` and 1 at `old`. */
export async function startVault(fleet: Fleet) {
  const address = `127.0.0.1:${await freePort()}`;
  const [url, authority] = [`https://${address}`, fleet.path('tls/vault-ca.pem')];
  fleet.write('tls/.keep', '');
  const options = `-dev-tls -dev-no-store-token -dev-root-token-id=${ROOT_TOKEN} -dev-listen-address=${address}`;
  const args = ['vault', 'server', ...options.split(' '), `-dev-tls-cert-dir=${fleet.path('tls')}`];
  const process = fleet.launch('/usr/bin/env', args);

  /** Gives the answer's JSON. With a body it is a POST. */
  const api = (path: string, body = undefined) =>
    new Promise((resolve, reject) => {
      const settings = {
        method: body ? 'POST' : 'GET',
        ca: readFileSync(authority),
        headers: { 'x-vault-token': ROOT_TOKEN },
      };
      request(`${url}/v1/${path}`, settings, async (response) => {
        const answer = response.statusCode === 204 ? {} : await json(response);
        if (response.statusCode < 300) resolve(answer);
        else reject(new Error(`${path}: ${JSON.stringify(answer)}`));
      })
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  await until('Vault has started', () => {
    if (/No such file/.test(process.stderr)) return true;
    return api('secret/config', { max_versions: 5 });
  });
  if (/No such file/.test(process.stderr)) throw new Error('These tests need vault on the PATH');
  await api('sys/mounts/old', { type: 'kv' });
  await api('sys/auth/approle', { type: 'approle' });

  const policy = (name: string, paths: Record<string, string[]>) => {
    const path = Object.fromEntries(Object.entries(paths).map(([glob, capabilities]) => [glob, { capabilities }]));
    return api(`sys/policies/acl/${name}`, { policy: JSON.stringify({ path }) });
  };
  const appRole = async (name: string, settings: object) => {
    await api(`auth/approle/role/${name}`, settings);
    const { role_id } = (await api(`auth/approle/role/${name}/role-id`)).data;
    const { secret_id } = (await api(`auth/approle/role/${name}/secret-id`, {})).data;
    return { method: 'approle', role_id, secret_id };
  };
  return { url, authority, process, api, policy, appRole };
}
