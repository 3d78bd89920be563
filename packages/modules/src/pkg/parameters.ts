import { blankable, commandKeywords, each, flag, moot, seconds, textList, unsupported } from '@muster/runtime';
import { isDict, isList, type Schema, str, t, type Value } from '@muster/values';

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

/** What Salt's package functions hand each other, and no caller has a reason to set. */
export const handedOn = {
  ...each('removed purge_desired show_installed get_extra_options', unsupported(false)),
  ...each('attr diff_attr advisory_ids branch includes', unsupported()),
  ...each('scope split_arch', unsupported(true)),
  check_update: moot('A refresh always reads the repositories.'),
};

export const normalize = flag
  .default(true)
  .about("False keeps an ending of a name that looks like the machine's architecture.");

export const debconf = t.text.optional().about('apt only: a file of debconf selections to set before installing.');

export const resolve_capabilities = flag
  .default(false)
  .about('zypper only: a name may be a capability, which stands for the package that provides it.');

/** Which repositories are read, and how they are reached. */
export function repositoryParameters() {
  return {
    fromrepo: textList
      .refined('repositories', (names) => names.join(','))
      .optional()
      .about('apt: the release to prefer. dnf: the only repositories to use. zypper: those to take the packages from.'),
    repo: t.text.optional().about('The older name of fromrepo.'),
    enablerepo: blankable(textList).about('dnf only.'),
    disablerepo: blankable(textList).about('dnf only.'),
    disableexcludes: t.text.optional().about('dnf only.'),
    setopt: blankable(textList).about('dnf only: settings as name=value.'),
    gpgautoimport: flag.default(false).about('zypper only: a refresh trusts the new signing keys of repositories.'),
    ignore_repo_failure: flag.default(false).about('zypper only: an upgrade goes on without a repository that fails.'),
    repos: blankable(textList).about('zypper only: the repositories to refresh.'),
    root: unsupported(),
    cache_valid_time: blankable(seconds).about('apt only: an index younger than this is not refreshed.'),
    timeout: blankable(seconds).about('Ends a command of the package manager that takes longer.'),
    proxy: t.text.optional(),
    env: variables.optional().about("Added to the package manager's environment."),
  };
}

export function transactionParameters() {
  return {
    ...commandKeywords,
    ...handedOn,
    ...repositoryParameters(),
    normalize,
    skip_verify: flag.default(false).about('Accepts packages without a valid signature.'),
    install_recommends: flag.optional().ifEmpty(false).about('False leaves out packages that are only recommended.'),
    no_recommends: flag.default(false).about('zypper only: the same as install_recommends: False.'),
    only_upgrade: flag.default(false).about('apt only: installs nothing that is not installed already.'),
    force_conf_new: flag.default(false).about("apt only: replaces edited configuration files with the package's."),
    force_yes: flag.default(false).about('apt only: allows downgrades, unsigned packages and changes to held ones.'),
    update_holds: flag
      .optional()
      .ifEmpty(false)
      .about('Whether a held package may change. By default it may only with apt, and not for pkg.latest.'),
  };
}

export function upgradeParameters() {
  return {
    ...transactionParameters(),
    allow_downgrades: flag.default(false).about('apt only: follows a pin to an older version.'),
    resolve_capabilities,
    novendorchange: flag.default(false).about('zypper only: dist_upgrade keeps each package with its vendor.'),
    dryrun: unsupported(false, 'Apply pkg.uptodate with test=True.'),
    minimal: unsupported(false),
    obsoletes: unsupported(true),
    ...each('version', unsupported()),
  };
}
