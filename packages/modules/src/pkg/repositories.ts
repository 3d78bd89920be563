import type { Host } from '@muster/host';
import {
  blankable,
  commandKeywords,
  each,
  flag,
  type MinionRuntime,
  moot,
  textList,
  unsupported,
} from '@muster/runtime';
import { type Dict, type InferFields, type Plain, t } from '@muster/values';

export function repositorySettings() {
  const apt = (description: string) => blankable(t.text).about(`apt only: ${description}`);
  const aptList = (description: string) => blankable(textList).about(`apt only: ${description}`);
  return {
    ...commandKeywords,
    humanname: t.text.optional().about("dnf and zypper: the repository's display name."),
    enabled: flag.optional(),
    disabled: flag.optional(),
    comments: t.custom('text or a list', (value) => [value].flat().map(String)).optional(),
    proxy: t.text.optional().about("apt: the proxy for keys and the refresh. dnf: the repository's proxy setting."),
    file: apt('the .list or .sources file for a new entry.'),
    clean_file: flag.default(false).about('apt only: drops everything else from that file.'),
    ppa: apt("an archive on Launchpad, as owner/name. It replaces the name's line."),
    dist: apt("replaces the line's suite."),
    comps: aptList("replaces the line's components."),
    architectures: aptList("replaces the line's arch option."),
    signedby: apt("replaces the line's signed-by option."),
    key_url: apt('the location of the signing key.'),
    key_text: apt('the signing key itself.'),
    keyid: aptList('the signing keys to fetch from keyserver.'),
    keyserver: apt('a host, or an hkp, hkps, http or https URL.'),
    aptkey: flag
      .default(true)
      .about('apt only: False refuses to trust a key for all repositories, so needs signed-by.'),
    refresh: flag
      .optional()
      .about("apt: False skips the refresh of the index after a change. zypper: the repository's autorefresh."),
    gpgautoimport: flag.default(false).about("zypper only: trusts the repository's signing key after a change."),
    force: moot('The refresh for gpgautoimport is always forced.'),
    refresh_db: flag.optional().about('The older name of refresh.'),
    ppa_auth: apt('user:password for a private archive on Launchpad.').secret(),
    uri: apt("replaces the line's address."),
    trusted: flag.optional().about("apt only: replaces the line's trusted option."),
    allow_insecure_key: flag.default(true).about('apt only: False refuses a key_url with plain http.'),
    type: t.text.optional().about("dnf: the repository's setting. apt: it must be the line's."),
    timeout: t.text.optional().about("dnf: the repository's setting. apt: the seconds that the refresh may take."),
    password: t.text.optional().secret().about("dnf only: the repository's setting."),
    consolidate: unsupported(false),
    ...each('uris Trusted copr basedir root', unsupported()),
    strict_config: moot('A repeated setting or section in a .repo file is accepted.'),
  };
}

export function removalSettings() {
  const { ppa, ppa_auth, keyid, strict_config } = repositorySettings();
  return {
    ppa,
    ppa_auth,
    keyid: keyid.about('apt only: keys to stop trusting when the repository is removed.'),
    aptkey: flag.default(true).about('apt only: with False, those keys are in keydir.'),
    keydir: t.text.defaultIfEmpty('/etc/apt/keyrings'),
    keyid_ppa: unsupported(false, "Give the archive's key as keyid."),
    ...each('copr basedir root', unsupported()),
    strict_config,
  };
}

export type RemovalSettings = InferFields<ReturnType<typeof removalSettings>>;

export type RepositorySettings = InferFields<ReturnType<typeof repositorySettings>> & {
  /** dnf and zypper: any other setting of the repository. */
  readonly keywords: Dict;
  readonly saltenv: string | undefined;
};

/** What must be done to the repositories. */
export interface RepositoryEdit {
  readonly changes: Plain;
  apply(acting: MinionRuntime): Promise<void>;
}

export interface Repositories {
  list(): Plain;
  find(name: string): Plain | undefined;
  /** Nothing if the repository is as it should be. */
  planSetting(name: string, settings: RepositorySettings): Promise<RepositoryEdit | undefined>;
  /** Nothing if there is no such repository. */
  planRemoval(name: string, settings: RemovalSettings): RepositoryEdit | undefined;
}

/** Writes a file of repositories, or deletes it when there are no contents. */
export async function saveRepositoryFile(host: Host, path: string, contents: string | undefined): Promise<void> {
  await (contents === undefined ? host.fs.promises.rm(path, { force: true }) : host.writeSystemFile(path, contents));
}
