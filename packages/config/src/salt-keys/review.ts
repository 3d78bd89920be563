// A configuration that was written for Salt may hold options that Muster does not have. `sort.ts` classes each of
// Salt's options as obeyed, harmless to ignore, meant for the other role, or refused. An option is refused if ignoring
// it would change what a job does, what is kept, or who may do what. This file turns the classes into warnings, and
// into refusals that stop a daemon from starting.
import { type Dict, editDistance, isDict, str } from '@muster/values';
import type { Role, Settings } from '../settings.ts';
import { vaultWarnings } from './data-sources.ts';
import { pluginUses } from './plugins.ts';
import { EMPTY, type RefusedKeys, refusalMessage } from './refused.ts';
import { VERDICTS } from './sort.ts';
import { refusedValues, SUPPORTED } from './values.ts';

const LONGEST_NAME = 64;

export interface Review {
  readonly warnings: string[];
  readonly refusals: string[];
}

function hintFor(key: string, role: Role): string {
  if (key.length > LONGEST_NAME) return '';
  let hint = '';
  let limit = key.length > 5 ? 3 : 2;
  for (const [name, { kind }] of VERDICTS[role]()) {
    if (kind === 'elsewhere' || Math.abs(name.length - key.length) >= limit) continue;
    // Of two that are as near, the one that Muster obeys is the likelier.
    const distance = editDistance(key.toLowerCase(), name) + (kind === 'obeyed' ? 0 : 0.5);
    if (distance < limit) [hint, limit] = [`; did you mean ${name}?`, distance];
  }
  return hint;
}

function isInScope(scope: RefusedKeys['scope'], role: Role, opts: Dict): boolean {
  if (scope === 'salt_minions') return opts.get('salt_minions') === true;
  if (scope !== 'trees' || role === 'master') return true;
  return opts.get('file_client') === 'local' || opts.get('master_type') === 'disable';
}

/** SaltGUI keeps its settings in the master's file, an sdb profile may have any name, and plug-ins read theirs. */
function hasOtherReader(name: string, role: Role, { values }: Settings, opts: Dict): boolean {
  const value = values.get(name);
  const plugins = [...SUPPORTED.returners, ...pluginUses(role, opts).map((use) => use.name)];
  // As in `syslog`, `syslog.level` and `audit.syslog.level`.
  if (!VERDICTS[role]().has(name) && name.split('.', 2).some((part) => plugins.includes(part))) return true;
  return (role === 'master' && /^(saltgui_|whens$)/.test(name)) || (isDict(value) && value.has('driver'));
}

/** Says what stops the start, and warns of each key in the files that has no effect. `opts` are the final options. */
export function review(role: Role, settings: Settings, opts: Dict): Review {
  const warnings: string[] = [];
  const refusals: string[] = [];
  const custom: string[] = [];
  for (const [key, value] of settings.values) {
    const name = str(key);
    const verdict = VERDICTS[role]().get(name);
    if (verdict?.kind === 'refused') {
      const { scope, purpose, accepted = EMPTY } = verdict;
      if (settings.isSet(name) && !accepted.fits(value) && isInScope(scope, role, opts)) {
        refusals.push(settings.locate([key], refusalMessage(value === false ? `${name}: False` : name, purpose)));
      }
      continue;
    }
    const place = verdict?.kind === 'obeyed' ? undefined : settings.placeOf([key]);
    if (place === undefined || hasOtherReader(name, role, settings, opts)) continue;
    if (verdict?.kind === 'harmless') warnings.push(`${place}: ${name} is a Salt option that has no effect here`);
    else if (verdict) warnings.push(`${place}: ${name} has no effect on a ${role}`);
    else if (role === 'master') warnings.push(`${place}: ${name} is not a known option${hintFor(name, role)}`);
    else custom.push(`${name} (${place}${hintFor(name, role)})`);
  }
  // Keys of one's own are normal on a minion, so they share a line.
  if (custom.length > 0) warnings.push(`Not known options, and so only values for config.get: ${custom.join(', ')}`);
  for (const { path, message } of refusedValues(role, settings.values, opts, isInScope('trees', role, opts))) {
    refusals.push(settings.locate(path, message));
  }
  if (role === 'master')
    warnings.push(...vaultWarnings(opts).map(({ path, message }) => settings.locate(path, message)));
  return { warnings, refusals };
}
