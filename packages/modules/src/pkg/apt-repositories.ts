import { existsSync } from 'node:fs';
import { isAbsolute, join, normalize } from 'node:path';
import { ExecutionError, withoutCredentials } from '@muster/host';
import { type Observer, readSource } from '@muster/runtime';
import { type Plain, str } from '@muster/values';
import { distrustKeys, fetchKeys, type KeySource, keyringsWith, keysAt, storeKeys } from './apt-keys.ts';
import { type Entry, LIST_FOLDER, Lists, MAIN_LIST } from './apt-lists.ts';
import { type AptSource, checkedSource, formatLine, inlineKeyOf, isEquivalent, parseLine } from './apt-sources.ts';
import { keyring } from './openpgp.ts';
import type { RemovalSettings, Repositories, RepositoryEdit, RepositorySettings } from './repositories.ts';

function describe(path: string, source: AptSource): Record<string, Plain> {
  const { type, uri, dist, comps, disabled, options } = source;
  return {
    file: path,
    comps,
    disabled,
    dist,
    type,
    uri: withoutCredentials(uri),
    line: withoutCredentials(formatLine(source)),
    architectures: options.get('arch')?.split(',') ?? [],
    signedby: options.get('signed-by') ?? '',
  };
}

function differencesOf({ path, source }: Entry, wanted: AptSource): Record<string, Plain> {
  const [before, after] = [describe(path, source), describe(path, wanted)];
  const keys = Object.keys(after).filter((key) => String(before[key]) !== String(after[key]));
  return Object.fromEntries(keys.map((key) => [key, { old: before[key], new: after[key] }]));
}

function archiveOf(name: string, ppa: string | undefined): { owner: string; archive: string } | undefined {
  const given = ppa ?? (name.startsWith('ppa:') ? name : undefined);
  if (given === undefined) return undefined;
  const [, owner, archive = 'ppa'] = /^(?:ppa:)?([\w.+-]+)(?:\/([\w.+-]+))?$/.exec(given) ?? [];
  if (owner === undefined)
    throw new ExecutionError(`${JSON.stringify(given)} is not owner/name of an archive on Launchpad`);
  return { owner, archive };
}

function hasOwnKey({ key_url, key_text, keyid }: KeySource): boolean {
  return Boolean(key_url || key_text || keyid?.length);
}

export class AptRepositories implements Repositories {
  constructor(private readonly runtime: Observer) {}

  list(): Plain {
    const byUri: Record<string, Plain[]> = {};
    for (const { path, source } of new Lists().entries()) {
      const uri = withoutCredentials(source.uri);
      byUri[uri] = [...(byUri[uri] ?? []), describe(path, source)];
    }
    return byUri;
  }

  find(name: string): Plain | undefined {
    const source = this.#named(name, undefined);
    const [entry] = source ? new Lists().matching(source) : [];
    return entry && describe(entry.path, entry.source);
  }

  async planSetting(name: string, settings: RepositorySettings): Promise<RepositoryEdit | undefined> {
    let wanted = this.#wanted(name, settings);
    const ppa = archiveOf(name, settings.ppa);
    const ppaFile = ppa && join(LIST_FOLDER, `${ppa.owner}-ubuntu-${ppa.archive}-${wanted.dist}.list`);
    const path = normalize(settings.file ?? ppaFile ?? MAIN_LIST);
    if (!isAbsolute(path)) throw new ExecutionError(`the file ${path} is not an absolute path`);
    if (settings.clean_file && !settings.file) throw new ExecutionError('clean_file needs file');

    const lists = new Lists(path);
    const matches = lists.matching(wanted);
    const active = matches.filter(({ source }) => !source.disabled);
    const found = active.find(({ source }) => isEquivalent(source, wanted)) ?? active[0] ?? matches[0];
    // add-apt-repository chooses the address and the key's place, and those are as good as ours.
    if (found && ppa) wanted = { ...found.source, disabled: wanted.disabled, comps: wanted.comps };
    if (found && !settings.comments) wanted = { ...wanted, comment: found.source.comment };
    const stays = found && (!settings.clean_file || found.path === path) ? found : undefined;

    // A line cannot spell out a key that a paragraph holds, so that key stays unless another is given.
    const inlineKey = stays && inlineKeyOf(stays.source);
    if (inlineKey && !wanted.options.has('signed-by') && !hasOwnKey(settings))
      wanted = { ...wanted, options: new Map([...wanted.options, ['signed-by', inlineKey]]) };

    if (settings.clean_file) lists.keepOnly(path, stays?.block);
    if (found && !stays && !found.source.disabled) lists.replace(found);
    if (!stays) lists.add(path, wanted);
    else if (!isEquivalent(stays.source, wanted)) lists.replace(stays, wanted);

    const keyPath = wanted.options.get('signed-by')?.split(',').find(isAbsolute);
    const installKeys = await this.#planKeys(settings, keyPath, lists.isEdited, found ? undefined : ppa);
    if (!lists.isEdited && !installKeys) return undefined;
    const differences = stays && !isEquivalent(stays.source, wanted) ? differencesOf(stays, wanted) : {};
    return {
      changes:
        Object.keys(differences).length > 0
          ? differences
          : { repo: withoutCredentials(ppa ? `ppa:${ppa.owner}/${ppa.archive}` : name) },
      // The key comes first: a repository without it would break every refresh.
      apply: async (acting) => {
        await installKeys?.(acting);
        await lists.save(acting.host);
      },
    };
  }

  planRemoval(
    name: string,
    { ppa, ppa_auth, keyid = [], aptkey, keydir }: RemovalSettings,
  ): RepositoryEdit | undefined {
    const unwanted = this.#named(name, ppa, ppa_auth);
    const lists = new Lists();
    const types = archiveOf(name, ppa) ? ['deb', 'deb-src'] : [unwanted?.type ?? ''];
    for (const entry of unwanted ? types.flatMap((type) => lists.matching({ ...unwanted, type })) : []) {
      const comps = entry.source.comps.filter((comp) => unwanted?.comps.length && !unwanted.comps.includes(comp));
      lists.replace(entry, comps.length > 0 ? { ...entry.source, comps } : undefined);
    }
    if (!lists.isEdited) return undefined;
    const folder = aptkey ? undefined : keydir;
    const hasKeys = keyid.length > 0 && keyringsWith(keyid, folder).length > 0;
    return {
      changes: { repo: withoutCredentials(ppa ? `ppa:${ppa.replace(/^ppa:/, '')}` : name) },
      apply: async (acting) => {
        await lists.save(acting.host);
        if (hasKeys) await distrustKeys(acting.host, keyid, folder);
      },
    };
  }

  #named(name: string, ppa: string | undefined, login?: string): AptSource | undefined {
    const archive = archiveOf(name, ppa);
    if (!archive) return parseLine(name);
    const { grains } = this.runtime;
    const codename = str(grains.get('lsb_distrib_codename') ?? grains.get('oscodename') ?? '');
    const host = login ? `${login}@private-ppa` : 'ppa';
    return parseLine(
      `deb https://${host}.launchpadcontent.net/${archive.owner}/${archive.archive}/ubuntu ${codename} main`,
    );
  }

  #wanted(name: string, settings: RepositorySettings): AptSource {
    const { dist, comps, architectures, signedby, trusted, comments, enabled, disabled, uri, type } = settings;
    const named = this.#named(name, settings.ppa, settings.ppa_auth);
    if (!named) throw new ExecutionError(`${JSON.stringify(withoutCredentials(name))} is not a line of a sources list`);
    if (type && type !== named.type) throw new ExecutionError(`type is ${type}, but the line is for ${named.type}`);
    const options = new Map(named.options);
    if (trusted) options.set('trusted', 'yes');
    else if (trusted === false && options.has('trusted')) options.set('trusted', 'no');
    if (architectures) options.set('arch', architectures.join(','));
    if (signedby) options.set('signed-by', signedby);
    return checkedSource({
      ...named,
      options,
      uri: uri ?? named.uri,
      dist: dist ?? named.dist,
      comps: comps?.flatMap((comp) => comp.match(/\S+/g) ?? []) ?? named.comps,
      disabled: disabled ?? (enabled === undefined ? named.disabled : !enabled),
      comment: comments?.length ? `#${comments.join(' ')}` : named.comment,
    });
  }

  /** A key on the network is fetched only with a change, or if its file is missing. Others are compared on each run. */
  async #planKeys(
    settings: RepositorySettings,
    keyPath: string | undefined,
    isEdited: boolean,
    newArchive: ReturnType<typeof archiveOf>,
  ): Promise<RepositoryEdit['apply'] | undefined> {
    const { key_url, key_text, aptkey, allow_insecure_key } = settings;
    if (!allow_insecure_key && /^\s*http:/i.test(key_url ?? ''))
      throw new ExecutionError('key_url is plain http, which allow_insecure_key forbids');
    if (!hasOwnKey(settings) && !newArchive) return undefined;
    if (!aptkey && keyPath === undefined)
      throw new ExecutionError('aptkey: False needs a signed-by option with a path');
    if (keyPath !== undefined && (key_text || (key_url && !/^https?:/i.test(key_url)))) {
      // An earlier state may be what supplies the file, so a failure is left for the real run to report.
      const keys = await fetchKeys(this.runtime, settings).catch(() => undefined);
      if (keys && keyring(keys, false).equals(keyring(keysAt(keyPath), false))) return undefined;
    } else if (!isEdited && (keyPath === undefined || existsSync(keyPath))) return undefined;

    return async (acting) => {
      const source = newArchive && !hasOwnKey(settings) ? await this.#launchpadKey(newArchive, settings) : settings;
      await storeKeys(acting.host, await fetchKeys(acting, source), keyPath);
    };
  }

  async #launchpadKey(
    { owner, archive }: { owner: string; archive: string },
    { proxy }: KeySource,
  ): Promise<KeySource> {
    const url = `https://api.launchpad.net/1.0/~${owner}/+archive/ubuntu/${archive}`;
    const page = (await readSource(this.runtime, url, undefined, { proxy }))?.toString() ?? '';
    const fingerprint = /"signing_key_fingerprint":\s*"(\w+)"/.exec(page)?.[1];
    if (!fingerprint) throw new ExecutionError(`Launchpad has no signed archive ${owner}/${archive}`);
    return { keyid: [fingerprint], keyserver: 'hkps://keyserver.ubuntu.com', proxy };
  }
}
