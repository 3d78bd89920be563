import { type Dict, equals, isDict, isList, str, type Value } from '@muster/values';

/** Stands in for a secret, wherever one is hidden. */
export const MASK = '**********';

/** The entry of `opts` that lists where values from `sdb://` references stand, each place as a list of keys. */
export const SDB_PATHS = '__sdb__';
/** The same for those of them that came from Vault. */
export const VAULT_PATHS = '__sdb_vault__';

/** Salt's modules read their settings under names such as `mysql.pass`, so a name counts at any depth. */
const SECRET_NAME =
  /pass(wd|word|phrase)?$|pwd?$|secret|token$|role_id$|credentials?$|(^|[._-])(sk|key|(api|access|private)_?key)$/i;

/** These say who may log in and how, or hold commands and arguments, in which a secret has no name to be known by. */
const MASTERS_OWN =
  /^(store|ext_pillar|external_auth|vault|schedule|engines|rest_(cherrypy|tornado)|nacl\.config|auth\..*|__.*)$/;

function withoutUrlPasswords(text: string): string {
  return (
    text
      // libpq takes a password with spaces in it.
      .replace(/(:\/\/[^\s/:@]*:)[^/]*@/g, `$1${MASK}@`)
      .replace(/([?&](?:ssl)?password=)[^&]*/g, `$1${MASK}`)
  );
}

/** A token often takes the place of a URL's user. */
function hasUrlCredentials(text: string): boolean {
  return /https?:\/\/[^\s/]*@/.test(text) || withoutUrlPasswords(text) !== text;
}

function secretFinder(opts: Dict): (path: Value[], value: Value) => boolean {
  const fromSdb = [opts.get(SDB_PATHS) ?? []].flat();
  return (path, value) =>
    fromSdb.some((place) => equals(place, path)) ||
    // These unseal it.
    equals(path, ['vault', 'keys']) ||
    (SECRET_NAME.test(str(path.at(-1) ?? '')) && value !== null && typeof value !== 'boolean');
}

/** Whether the configuration has an `sdb://` reference anywhere in this option. */
export function hasReferences(opts: Dict, key: string): boolean {
  return [opts.get(SDB_PATHS) ?? []].flat().some((path) => isList(path) && path[0] === key);
}

function textsAt(opts: Dict, paths: Value[][]): string[] {
  const memberOf = (holder: Value, key: Value): Value =>
    (isDict(holder) ? holder.get(key) : isList(holder) ? holder[Number(key)] : null) ?? null;
  return paths.flatMap((path) => secretTextsIn(path.reduce(memberOf, opts)));
}

/** What to mask of a value that is secret as a whole. */
export function secretTextsIn(value: Value): string[] {
  if (isDict(value) || isList(value)) return [...value.values()].flatMap(secretTextsIn);
  return value === null || typeof value === 'boolean' ? [] : [str(value)];
}

/** The texts that `sdb://` references gave to the schedule, whose jobs must keep them out of their events. */
export function scheduleSecrets(opts: Dict): string[] {
  const paths = [opts.get(SDB_PATHS) ?? []].flat().filter(isList);
  return textsAt(
    opts,
    paths.filter(([option]) => option === 'schedule'),
  );
}

/** The texts that Vault gave to any option. They are masked as decrypted values are. */
export function vaultSecrets(opts: Dict): string[] {
  return textsAt(opts, [opts.get(VAULT_PATHS) ?? []].flat().filter(isList));
}

/** The options for an administrator to read, with each secret replaced by stars. */
export function maskedOptions(opts: Dict): Value {
  const isSecret = secretFinder(opts);
  const shown = (value: Value, path: Value[]): Value => {
    if (isSecret(path, value)) return MASK;
    if (isList(value)) return value.map((item, index) => shown(item, [...path, index]));
    if (!isDict(value)) return typeof value === 'string' ? withoutUrlPasswords(value) : value;
    return new Map(
      Array.from(value, ([key, member]) => [
        typeof key === 'string' ? withoutUrlPasswords(key) : key,
        shown(member, [...path, key]),
      ]),
    );
  };
  return shown(opts, []);
}

/** The options that any minion may know. A secret is left out and not masked, since a state could use the stars. */
export function publicOptions(opts: Dict): Dict {
  const isSecret = secretFinder(opts);
  const isPublic = (value: Value, path: Value[]): boolean =>
    !isSecret(path, value) && ![path.at(-1), value].some((text) => typeof text === 'string' && hasUrlCredentials(text));
  const keptOf = (entries: [Value, Value][], path: Value[]): [Value, Value][] =>
    entries
      .filter(([key, member]) => isPublic(member, [...path, key]))
      .map(([key, member]) => [key, kept(member, [...path, key])]);
  const kept = (value: Value, path: Value[]): Value => {
    if (isList(value)) return keptOf([...value.entries()], path).map(([, item]) => item);
    return isDict(value) ? new Map(keptOf([...value], path)) : value;
  };
  return new Map(
    keptOf(
      [...opts].filter(([key]) => !MASTERS_OWN.test(str(key))),
      [],
    ),
  );
}
