import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { type Dict, type InferFields, type Plain, t } from '@muster/values';
import { replaceFile } from '../host/replace-file.ts';
import { flag, textList, unused } from '../parameters.ts';

export function repositorySettings() {
  const apt = (description: string) => t.text.optional().about(`apt only: ${description}`);
  const aptList = (description: string) => textList.optional().about(`apt only: ${description}`);
  return {
    humanname: t.text.optional().about("dnf only: the repository's display name."),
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
    refresh: flag.optional().about('apt only: False skips the refresh of the index after a change.'),
    refresh_db: flag.optional().about('The older name of refresh.'),
    ppa_auth: apt('user:password for a private archive on Launchpad.').secret(),
    consolidate: unused,
  };
}

export type RepositorySettings = InferFields<ReturnType<typeof repositorySettings>> & {
  /** dnf: any other setting of the repository. */
  readonly keywords: Dict;
  readonly saltenv: string | undefined;
};

/** What must be done to the repositories. */
export interface RepositoryEdit {
  readonly changes: Plain;
  apply(): Promise<void>;
}

export interface Repositories {
  list(): Plain;
  find(name: string): Plain | undefined;
  /** Nothing if the repository is as it should be. */
  planSetting(name: string, settings: RepositorySettings): Promise<RepositoryEdit | undefined>;
  /** Nothing if there is no such repository. */
  planRemoval(name: string, settings: Pick<RepositorySettings, 'ppa' | 'keyid'>): RepositoryEdit | undefined;
}

/** Writes a file of repositories, or deletes it when there are no contents. */
export async function saveRepositoryFile(path: string, contents: string | undefined): Promise<void> {
  if (contents === undefined) return rm(path, { force: true });
  createFolders(dirname(path), 0o755);
  await replaceFile(path, contents, { createMode: 0o644 });
}
