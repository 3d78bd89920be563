import type { MasterConfig } from '@muster/config';
import type { Login } from '@muster/protocol';
import {
  type Dict,
  globMatch,
  isDict,
  isList,
  MusterError,
  messageOf,
  pythonRegex,
  str,
  type Value,
} from '@muster/values';
import { type Rule, readRules } from './rules.ts';

export interface AccessList {
  /** As they were written. */
  readonly entries: readonly Value[];
  readonly rules: readonly Rule[];
}

export type Identity = Pick<Login, 'user' | 'eauth' | 'groups'>;

/** An expression is a name, a glob or a regular expression. */
export function matchesExpression(expression: string, name: string): boolean {
  if (expression === name) return true;
  // A dot alone is part of a name: `a.b` must not give its rights to `axb`.
  if (/^[\w.@ -]+$/.test(expression)) return false;
  try {
    return globMatch(expression, name) || pythonRegex(`(?:${expression})\\Z`).exec(name)?.index === 0;
  } catch {
    return false;
  }
}

const isGroup = (key: string): boolean => key.endsWith('%');

export function readList(list: Value, place: string, nodegroups: Dict): AccessList {
  const entries = isList(list) ? list : list === null ? [] : [list];
  try {
    return { entries, rules: entries.flatMap((entry) => readRules(entry, nodegroups)) };
  } catch (error) {
    throw new MusterError('INVALID_CONFIG', `${place}: ${messageOf(error)}`);
  }
}

/** `publisher_acl`, read once, so that a mistake in it stops the start. */
export class PublisherAcl {
  readonly hasGroups: boolean;
  readonly #lists: [string, AccessList][];

  constructor({ publisher_acl, nodegroups }: Pick<MasterConfig, 'publisher_acl' | 'nodegroups'>) {
    this.#lists = [...publisher_acl].map(([key, list]) => [
      str(key),
      readList(list, `publisher_acl.${str(key)}`, nodegroups),
    ]);
    this.hasGroups = this.#lists.some(([key]) => isGroup(key));
  }

  rulesOf(user: string, groups: readonly string[]): Rule[] {
    return this.#lists
      .filter(([key]) => (isGroup(key) ? groups.includes(key.slice(0, -1)) : matchesExpression(key, user)))
      .flatMap(([, { rules }]) => rules);
  }
}

/** `external_auth`, read once, so that a mistake in it stops the start. */
export class AccessLists {
  readonly #lists = new Map<string, Map<string, AccessList>>();

  constructor(private readonly config: Pick<MasterConfig, 'external_auth' | 'nodegroups' | 'permissive_acl'>) {
    for (const [eauth, users] of config.external_auth) {
      const place = `external_auth.${str(eauth)}`;
      if (!isDict(users)) throw new MusterError('INVALID_CONFIG', `${place} must be a dictionary of users`);
      const keys = [...users].filter(([key]) => !str(key).startsWith('^'));
      this.#lists.set(
        str(eauth),
        new Map(keys.map(([key, list]) => [str(key), readList(list, `${place}.${str(key)}`, config.nodegroups)])),
      );
    }
  }

  of({ user, eauth, groups }: Identity): AccessList {
    const all = [...(this.#lists.get(eauth) ?? [])];
    const own = all.filter(([key]) => key !== '*' && !isGroup(key) && matchesExpression(key, user));
    const shared = all.filter(([key]) =>
      key === '*' ? own.length === 0 || this.config.permissive_acl : isGroup(key) && groups.includes(key.slice(0, -1)),
    );
    const lists = [...own, ...shared].map(([, list]) => list);
    return { entries: lists.flatMap(({ entries }) => entries), rules: lists.flatMap(({ rules }) => rules) };
  }
}
