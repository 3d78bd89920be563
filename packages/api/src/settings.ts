import { API_SERVER_OPTIONS, type ApiServerOptions, type MasterConfig } from '@muster/config';
import { MusterError, str, t } from '@muster/values';

export function readServerOptions(config: MasterConfig, warn: (message: string) => void): ApiServerOptions {
  const key = config.rest_cherrypy ? 'rest_cherrypy' : 'rest_tornado';
  const given = config[key];
  if (!given)
    throw new MusterError('INVALID_CONFIG', `${config.conf_file} has no rest_cherrypy, so there is nothing to serve`);
  const ignored = [...given.keys()].map(str).filter((name) => !Object.hasOwn(API_SERVER_OPTIONS, name));
  if (ignored.length > 0) warn(`These keys of ${key} have no effect: ${ignored.join(', ')}`);
  return t.record(API_SERVER_OPTIONS).readAt(key, given);
}
