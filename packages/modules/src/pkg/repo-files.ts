import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ExecutionError, endingOf, readSystemFile, withoutCredentials } from '@muster/host';
import { isList, type Plain, str, type Value } from '@muster/values';
import { type Repositories, type RepositoryEdit, type RepositorySettings, saveRepositoryFile } from './repositories.ts';

export const ADDRESSES = ['baseurl', 'mirrorlist', 'metalink'];
/** A setting, with the indented lines that continue it. */
const SETTING = /^([^\s#;[=][^=\n]*?)[ \t]*=([^\n]*(?:\n[ \t]+\S[^\n]*)*)\n?/gm;

export interface Dialect {
  readonly ids: RegExp;
  /** What a setting means when the file leaves it out. */
  readonly defaults: Readonly<Record<string, string>>;
  /** The settings that are reported as True or False. */
  readonly switches: readonly string[];
  /** What a description has besides the settings. */
  origin(id: string, path: string): Record<string, string>;
  /** Turns a state's arguments into the file's settings. */
  inOwnWords(wanted: Map<string, string>, settings: RepositorySettings): Map<string, string>;
}

interface Section {
  readonly path: string;
  readonly id: string;
  readonly text: string;
  /** The file with other text in this section's place. */
  replaced(text: string): string;
}

function sectionsOf(path: string, contents: string): Section[] {
  const pieces = contents.split(/^(?=\[.+\])/m);
  return pieces.flatMap((text, index) => {
    const id = /^\[(.+?)\]/.exec(text)?.[1];
    return id === undefined ? [] : { path, id, text, replaced: (other: string) => pieces.with(index, other).join('') };
  });
}

function spaced(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}

function settingsIn(text: string): Map<string, string> {
  return new Map([...text.matchAll(SETTING)].map(([, key = '', value = '']) => [key, spaced(value)]));
}

/** An empty value removes the setting. Other lines stay as they are. */
function withSetting(text: string, key: string, value: string): string {
  const line = value === '' ? '' : `${key}=${value}${endingOf(text)}`;
  if (settingsIn(text).has(key)) return text.replace(SETTING, (whole, found) => (found === key ? line : whole));
  const last = [...text.matchAll(SETTING)].at(-1);
  const end = last ? last.index + last[0].length : text.length;
  return `${text.slice(0, end).replace(/\n?$/, '\n')}${line}${text.slice(end)}`;
}

function settingText(value: Value): string {
  if (typeof value === 'boolean') return value ? '1' : '0';
  return spaced(isList(value) ? value.map(settingText).join(' ') : str(value ?? ''));
}

function isSameSetting(a: string, b: string): boolean {
  // zypper writes file:/// with one slash.
  const plain = (text: string): string =>
    text
      .replace(/^file:\/+/, 'file:/')
      .replace(/^(true|yes|on)$/i, '1')
      .replace(/^(false|no|off)$/i, '0');
  return plain(a) === plain(b);
}

function wantedSettings(settings: RepositorySettings): Map<string, string> {
  const { humanname, enabled, disabled, proxy, type, timeout, password, keywords } = settings;
  const wanted = new Map<string, string>(humanname ? [['name', spaced(humanname)]] : []);
  for (const [key, value] of keywords) {
    if (!/^[\w.-]+$/.test(str(key))) throw new ExecutionError(`${str(key)} is not a setting of a repository`);
    // An empty gpgcheck or sslverify must not take the check away.
    if (!str(key).startsWith('__') && value !== null) wanted.set(str(key), settingText(value));
  }
  for (const [key, value] of Object.entries({ proxy, type, timeout, password })) {
    if (value !== undefined) wanted.set(key, spaced(value));
  }
  wanted.set('enabled', settingText(enabled ?? !disabled));
  // An old list of mirrors would be preferred to a new address.
  if (ADDRESSES.some((key) => wanted.get(key))) for (const key of ADDRESSES) wanted.set(key, wanted.get(key) ?? '');
  return wanted;
}

/** A folder of `.repo` files, which dnf and zypper write alike. */
export class RepoFiles implements Repositories {
  constructor(
    private readonly folder: string,
    private readonly dialect: Dialect,
  ) {}

  list(): Plain {
    return Object.fromEntries(this.#sections().map((section) => [section.id, this.#describe(section)]));
  }

  find(name: string): Plain | undefined {
    const section = this.#section(name);
    return section && this.#describe(section);
  }

  async planSetting(name: string, settings: RepositorySettings): Promise<RepositoryEdit | undefined> {
    if (!this.dialect.ids.test(name))
      throw new ExecutionError(`${JSON.stringify(name)} is not a valid id of a repository`);
    const section = this.#section(name);
    const wanted = this.dialect.inOwnWords(wantedSettings(settings), settings);
    if (!section && !ADDRESSES.some((key) => wanted.get(key))) {
      throw new ExecutionError(`the new repository ${name} needs baseurl, mirrorlist or metalink`);
    }
    const current = settingsIn(section?.text ?? '');
    const defaults = section ? this.dialect.defaults : {};
    const differing = [...wanted].filter(
      ([key, value]) => !isSameSetting(current.get(key) ?? defaults[key] ?? '', value),
    );
    if (differing.length === 0) return undefined;
    const start = section?.text ?? `[${name}]\nname=${name}\n`;
    const text = differing.reduce((edited, [key, value]) => withSetting(edited, key, value), start);
    if (section) {
      const changes = differing.map(([key, value]) => [
        key,
        { old: this.#shown(key, current.get(key)), new: this.#shown(key, value) },
      ]);
      return {
        changes: Object.fromEntries(changes),
        apply: ({ host }) => saveRepositoryFile(host, section.path, section.replaced(text)),
      };
    }
    const path = this.fileOf(name);
    const others = existsSync(path) ? readSystemFile(path).replace(/\n*$/, '\n\n') : '';
    const comments = (settings.comments ?? []).map((comment) => `#${spaced(comment)}\n`).join('');
    return { changes: { repo: name }, apply: ({ host }) => saveRepositoryFile(host, path, others + text + comments) };
  }

  planRemoval(name: string): RepositoryEdit | undefined {
    const section = this.#section(name);
    if (!section) return undefined;
    const rest = section.replaced('');
    const contents = sectionsOf(section.path, rest).length > 0 ? rest : undefined;
    return { changes: { repo: name }, apply: ({ host }) => saveRepositoryFile(host, section.path, contents) };
  }

  /** The file that has the repository, or would get it. */
  protected fileOf(name: string): string {
    return this.#section(name)?.path ?? join(this.folder, `${name}.repo`);
  }

  #sections(): Section[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder).filter((name) => name.endsWith('.repo')) : [];
    const paths = names.sort().map((name) => join(this.folder, name));
    return paths.flatMap((path) => sectionsOf(path, readSystemFile(path)));
  }

  #section(name: string): Section | undefined {
    return this.#sections().find(({ id }) => id === name);
  }

  #shown(key: string, value: string | undefined): Plain {
    if (!value) return null;
    if (this.dialect.switches.includes(key)) return isSameSetting(value, '1');
    return key.endsWith('password') ? '(password hidden)' : withoutCredentials(value);
  }

  #describe({ id, path, text }: Section): Plain {
    const settings = [...settingsIn(text)].map(([key, value]) => [key, this.#shown(key, value) ?? '']);
    return { ...Object.fromEntries(settings), ...this.dialect.origin(id, path) };
  }
}
