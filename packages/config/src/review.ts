import { globMatch, str } from '@muster/values';
import { MASTER_OPTIONS, MINION_OPTIONS } from './options.ts';
import { RESTRICTIONS } from './restrictions.ts';
import { UNSUPPORTED, WITHOUT_EFFECT } from './salt-keys.ts';
import type { Role, Settings } from './settings.ts';

const LONGEST_NAME = 64;

function names(list: string): string[] {
  return list.trim().split(/\s+/);
}

function isAmong(list: string, key: string): boolean {
  const patterns = names(list);
  return patterns.includes(key) || patterns.some((pattern) => pattern.includes('*') && globMatch(pattern, key));
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 0; row < a.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < b.length; column++) {
      const replaced = (above[column] ?? 0) + (a[row] === b[column] ? 0 : 1);
      current.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    above = current;
  }
  return above[b.length] ?? 0;
}

function nearestName(key: string, supported: readonly string[]): string | undefined {
  if (key.length > LONGEST_NAME) return undefined;
  const known = [...supported, ...RESTRICTIONS.map((one) => one.key), ...names(WITHOUT_EFFECT), ...names(UNSUPPORTED)];
  let nearest: string | undefined;
  let limit = key.length > 5 ? 3 : 2;
  for (const name of known) {
    if (name.includes('*') || Math.abs(name.length - key.length) >= limit) continue;
    const distance = editDistance(key.toLowerCase(), name);
    if (distance < limit) [nearest, limit] = [name, distance];
  }
  return nearest;
}

/** What to say of a key that Salt knows and this role does not read. */
function verdictOn(role: Role, key: string): string | undefined {
  if (Object.hasOwn(role === 'master' ? MINION_OPTIONS : MASTER_OPTIONS, key)) return `has no effect on a ${role}`;
  if (RESTRICTIONS.some((one) => one.key === key) || isAmong(WITHOUT_EFFECT, key)) {
    return 'is a Salt option that has no effect here';
  }
  return isAmong(UNSUPPORTED, key) ? 'is a Salt option that is not supported, and is ignored' : undefined;
}

/** A warning for each key in the files that is neither read nor refused. */
export function reviewKeys(
  role: Role,
  settings: Settings,
  supported: readonly string[],
  refused: ReadonlyMap<string, string>,
): string[] {
  const warnings: string[] = [];
  const custom: string[] = [];
  for (const key of settings.values.keys()) {
    const name = str(key);
    const place = supported.includes(name) || refused.has(name) ? undefined : settings.placeOf([key]);
    // SaltGUI keeps its settings in the master's file, and reads them through `config.values`.
    if (place === undefined || (role === 'master' && name.startsWith('saltgui_'))) continue;
    const verdict = verdictOn(role, name);
    const nearest = verdict === undefined ? nearestName(name, supported) : undefined;
    const hint = nearest === undefined ? '' : `; did you mean ${nearest}?`;
    if (verdict === undefined && role === 'minion') custom.push(`${name} (${place}${hint})`);
    else warnings.push(`${place}: ${name} ${verdict ?? 'is not a known option'}${hint}`);
  }
  // Keys of one's own are normal on a minion, so they share a line.
  if (custom.length > 0) warnings.push(`Not known options, and so only values for config.get: ${custom.join(', ')}`);
  return warnings;
}
