import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { MasterConfig, MinionConfig } from '@muster/config';
import { isDict } from '@muster/values';
import { ANY_ENVIRONMENT, isWithin, type LinkPolicy } from './roots.ts';

type Config = MasterConfig | MinionConfig;

/** A folder that is not there yet has no links to be resolved. */
function realPlace(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** A root with `__env__` stands for a folder of each environment. */
function holds(place: string, real: string): boolean {
  const [before = '', after] = resolve(place).split(ANY_ENVIRONMENT);
  if (after === undefined) return isWithin(realPlace(before), real);
  const parent = before.slice(0, before.lastIndexOf('/') + 1);
  const start = join(realPlace(parent), '/', before.slice(parent.length));
  return real.startsWith(start) && `${real}/`.includes(`${after}/`, start.length);
}

function barring(places: Readonly<Record<string, readonly unknown[]>>): LinkPolicy {
  return (real) =>
    Object.keys(places).find((what) => places[what]?.some((place) => typeof place === 'string' && holds(place, real)));
}

function ownPlaces(config: Config): Record<string, unknown[]> {
  const { opts } = config;
  const within = (option: string, key: string): unknown => {
    const settings = opts.get(option);
    return isDict(settings) ? settings.get(key) : undefined;
  };
  return {
    keys: [
      config.pki_dir,
      config.gpg_keydir ?? join(config.config_dir, 'gpgkeys'),
      within('nacl.config', 'sk_file'),
      within('rest_cherrypy', 'ssl_key'),
      within('rest_tornado', 'ssl_key'),
    ],
    'the store or the cache': [opts.get('data_dir'), config.cachedir],
    'the configuration': [config.conf_file, `${config.conf_file}.d`],
  };
}

/** Where the links of a pillar tree may lead. */
export function pillarLinks(config: Config): LinkPolicy {
  return barring(ownPlaces(config));
}

/** The same for a state tree, all of which every minion can read. */
export function stateLinks(config: Config): LinkPolicy {
  return barring({ ...ownPlaces(config), pillar: [...config.pillar_roots.values()].flat() });
}
