import { isIP } from 'node:net';
import type { Host } from '@muster/host';
import { type Observer, settingOf } from '@muster/runtime';
import { type Plain, type Schema, t } from '@muster/values';

export const ipAddress: Schema<string> = t.text.refined('an IP address', (text) => (isIP(text) ? text : undefined));

interface Entry {
  readonly ip: string;
  readonly names: readonly string[];
  readonly comment: string | undefined;
}

function entryOf(line: string): Entry | undefined {
  const [, fields = '', comment] = /^([^#]*)(?:#\s*(.*))?$/s.exec(line) ?? [];
  const [ip, ...names] = fields.trim().split(/\s+/);
  return ip ? { ip, names, comment: comment || undefined } : undefined;
}

function lineOf({ ip, names, comment }: Entry): string {
  return [ip, names.join(' '), ...(comment ? [`# ${comment}`] : [])].join('\t\t');
}

export class HostsFile {
  readonly #path: string;
  #lines: string[];

  constructor(runtime: Observer) {
    this.#path = settingOf(runtime, 'hosts.file') ?? '/etc/hosts';
    this.#lines = runtime.host.readLines(this.#path);
  }

  get entries(): Entry[] {
    return this.#lines.flatMap((line) => entryOf(line) ?? []);
  }

  namesOf(ip: string): string[] {
    return this.entries.flatMap((entry) => (entry.ip === ip ? entry.names : []));
  }

  addressesOf(name: string): string[] {
    return [...new Set(this.entries.flatMap(({ ip, names }) => (names.includes(name) ? [ip] : [])))];
  }

  commentOf(ip: string): string | undefined {
    return this.entries.findLast((entry) => entry.ip === ip && entry.comment)?.comment;
  }

  /** Gives the address one line, where its first was. With no names it has none. */
  set(ip: string, names: readonly string[], comment = this.commentOf(ip)): void {
    const isOwn = (line: string): boolean => entryOf(line)?.ip === ip;
    const first = this.#lines.findIndex(isOwn);
    const others = this.#lines.filter((line) => !isOwn(line));
    this.#lines =
      names.length === 0
        ? others
        : others.toSpliced(first < 0 ? others.length : first, 0, lineOf({ ip, names, comment }));
  }

  /** As in Salt, adding a name also aligns the other entries. */
  add(ip: string, name: string): void {
    this.set(ip, [...this.namesOf(ip), name]);
    this.#lines = this.#lines.map((line) => {
      const entry = entryOf(line);
      return entry ? lineOf(entry) : line;
    });
  }

  remove(ip: string, name: string): void {
    this.#lines = this.#lines.flatMap((line) => {
      const entry = entryOf(line);
      if (entry?.ip !== ip || !entry.names.includes(name)) return line;
      const names = entry.names.filter((each) => each !== name);
      return names.length > 0 ? lineOf({ ...entry, names }) : [];
    });
  }

  /** In Salt's shape: by address, with each line of comment under a key of its own. */
  list(): Plain {
    const listed = new Map<string, Plain>();
    const byAddress = new Map<string, { aliases: string[]; comment?: string | undefined }>();
    let comments = 0;
    for (const line of this.#lines) {
      const entry = entryOf(line);
      if (entry) {
        const { aliases = [], comment } = byAddress.get(entry.ip) ?? {};
        const merged = { aliases, comment: entry.comment ?? comment };
        aliases.push(...entry.names);
        byAddress.set(entry.ip, merged);
        listed.set(entry.ip, merged);
      } else if (line.trim() !== '') listed.set(`comment-${comments++}`, [line.trim()]);
    }
    return Object.fromEntries(listed);
  }

  save(host: Host): Promise<void> {
    return host.writeLines(this.#path, this.#lines);
  }
}
