import { isDict, isList, MusterError, pythonRegex, str, t, type Value } from '@muster/values';
import { kind } from './kinds.ts';

function names() {
  return t
    .custom('a list of names', (value) => t.list(kind.text).read(isList(value) ? value : [value]))
    .refined('a list of names, without commas or wildcards in them', (list) =>
      list.some((name) => /[\s,*?[]/.test(name)) ? undefined : list,
    )
    .default([]);
}

/** What a minion will not do. On a master, they hold for pillar templates, orchestrations and `salt.cmd`. */
export function restrictionOptions() {
  const globs = kind.globs.default([]);
  return {
    disable_modules: names().about('The modules that are [barred](../guides/restrictions.md), with their states.'),
    whitelist_modules: names().about('If given, the only modules whose functions can be called.'),
    disable_states: names().about('The state modules that are barred.'),
    whitelist_state_modules: names().about('If given, the only state modules that can run.'),
    disable_beacons: names().about('The beacons that are barred.'),
    disable_engines: names().about('The engines that are barred.'),
    disable_returners: names().about('The returners that are barred.'),
    disable_sdb: names().about('The sdb drivers that are barred.'),
    disable_pillars: names().about('The sources of `ext_pillar` that are left out.'),
    exclude_ext_pillar: names().about('The same.'),
    cmd_blacklist_glob: globs.about('Commands that match one of these are not run.'),
    cmd_whitelist_glob: globs.about('If given, only commands that match one of these are run.'),
  };
}

function readMineRules(value: Value): Map<string, string[]> | undefined {
  if (!isDict(value)) return undefined;
  const pattern = t.text.refined('a regular expression', (text) => {
    try {
      return pythonRegex(text) && text;
    } catch {
      return undefined;
    }
  });
  return new Map(Array.from(value, ([id, list]) => [pattern.read(id), t.list(pattern).readAt(str(id), list)]));
}

export function masterRestrictionOptions() {
  return {
    disable_runners: names().about('The runner modules that are barred.'),
    disable_wheels: names().about('The wheel modules that are barred.'),
    mine_get: t
      .custom("a dictionary of minions' ids, each with a list of functions", readMineRules)
      .optional()
      .about('If given, which minions may read which entries of the mine, both as regular expressions.'),
  };
}

/** Whether a list of modules and functions has `fun`, or its module. */
export function isListed(list: readonly string[], fun: string): boolean {
  return list.includes(fun) || list.includes(fun.replace(/\..*/s, ''));
}

export function isBarredRunner(
  config: { opts: ReadonlyMap<Value, Value> },
  kind: 'runner' | 'wheel',
  fun: string,
): boolean {
  return isListed([config.opts.get(`disable_${kind}s`) ?? []].flat().map(str), fun);
}

/** Throws if the master's configuration bars this runner or wheel function. */
export function refuseBarredRunner(
  config: { opts: ReadonlyMap<Value, Value> },
  kind: 'runner' | 'wheel',
  fun: string,
): void {
  if (isBarredRunner(config, kind, fun))
    throw new MusterError('UNKNOWN_FUNCTION', `'${fun}' is not available. It is barred by disable_${kind}s.`);
}
