import { isDict, isList, type Schema, str, t, type Value } from '@muster/values';
import { flag, seconds, textList } from '../parameters.ts';

/** A package with the version that is asked for, or with the place of its file. */
export type PackageEntry = readonly [name: string, detail: string | undefined];

function entriesOf(value: Value): PackageEntry[] {
  if (isList(value)) return value.flatMap(entriesOf);
  if (!isDict(value)) return [[str(value), undefined]];
  return [...value].map(([name, detail]) => [str(name), detail === null || detail === '' ? undefined : str(detail)]);
}

export const packageList: Schema<PackageEntry[]> = t.custom('a list of packages', (value) =>
  isList(value) && value.includes(null) ? undefined : entriesOf(value),
);

const variables = t.custom('a dictionary of variables', (value) =>
  isDict(value) || (isList(value) && value.every(isDict))
    ? Object.fromEntries(entriesOf(value).map(([name, text]) => [name, text ?? '']))
    : undefined,
);

/** Which repositories are read, and how they are reached. */
export function repositoryParameters() {
  return {
    fromrepo: t.text.optional().about('apt: the release to prefer. dnf: the only repositories to use.'),
    enablerepo: textList.optional().about('dnf only.'),
    disablerepo: textList.optional().about('dnf only.'),
    disableexcludes: t.text.optional().about('dnf only.'),
    setopt: textList.optional().about('dnf only: settings as name=value.'),
    cache_valid_time: seconds.optional().about('apt only: an index younger than this is not refreshed.'),
    proxy: t.text.optional(),
    env: variables.optional().about("Added to the package manager's environment."),
  };
}

export function transactionParameters() {
  return {
    ...repositoryParameters(),
    skip_verify: flag.default(false).about('Accepts packages without a valid signature.'),
    install_recommends: flag.optional().about('False leaves out packages that are only recommended.'),
    only_upgrade: flag.default(false).about('apt only: installs nothing that is not installed already.'),
    force_conf_new: flag.default(false).about("apt only: replaces edited configuration files with the package's."),
    force_yes: flag.default(false).about('apt only: allows downgrades, unsigned packages and changes to held ones.'),
    update_holds: flag.default(false).about('dnf only: changes the version of a held package. apt always does.'),
  };
}
