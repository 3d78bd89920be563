import { ExecutionError, readSystemFile, tryTool } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { ADDRESSES, type Dialect, RepoFiles } from './repo-files.ts';
import { type RepositoryEdit, type RepositorySettings, saveRepositoryFile } from './repositories.ts';
import { Zypper } from './zypper.ts';

/** Salt's names for settings, where they are not zypper's own. */
const SPELLINGS: Readonly<Record<string, string>> = { url: 'baseurl', cache: 'keeppackages' };

const DIALECT: Dialect = {
  ids: /^\w[\w.:+@ -]*$/,
  defaults: { enabled: '1', autorefresh: '0', keeppackages: '0', priority: '99' },
  switches: ['enabled', 'autorefresh', 'keeppackages', 'gpgcheck', 'repo_gpgcheck', 'pkg_gpgcheck'],
  origin: (alias) => ({ alias }),
  inOwnWords(given, { refresh }) {
    const wanted = new Map([...given].map(([key, value]) => [SPELLINGS[key] ?? key, value]));
    if (refresh !== undefined) wanted.set('autorefresh', refresh ? '1' : '0');
    // zypper would take any other text for the default, without a word.
    if (!/^[1-9]\d*$/.test(wanted.get('priority') ?? '99'))
      throw new ExecutionError('priority must be a whole number from 1, which is the highest');
    const address = wanted.get('baseurl');
    if (address && !/^[a-z]+:/i.test(address))
      throw new ExecutionError('baseurl must be a URL, such as file:///srv/rpm');
    return wanted;
  },
};

/** zypper files an index under the repository's alias, and would go on using it for another address. */
async function forgetIndex(acting: MinionRuntime, alias: string): Promise<void> {
  // It fails if nothing was ever fetched, and the next refresh replaces the index in any case.
  await tryTool(acting, ['zypper', '--non-interactive', 'clean', '--metadata', '--raw-metadata', '--', alias]);
}

export class ZypperRepositories extends RepoFiles {
  constructor(folder = '/etc/zypp/repos.d') {
    super(folder, DIALECT);
  }

  override async planSetting(name: string, settings: RepositorySettings): Promise<RepositoryEdit | undefined> {
    const edit = await super.planSetting(name, settings);
    if (!edit) return undefined;
    const { gpgautoimport, enabled, disabled, proxy } = settings;
    const path = this.fileOf(name);
    const isMoved = ADDRESSES.some((key) => Object.hasOwn(edit.changes as object, key));
    const apply = async (acting: MinionRuntime): Promise<void> => {
      const before = acting.host.exists(path) ? readSystemFile(path) : undefined;
      if (isMoved) await forgetIndex(acting, name);
      await edit.apply(acting);
      if (!gpgautoimport || !(enabled ?? !disabled)) return;
      const { problem } = await new Zypper(acting, { gpgautoimport, force: true, repos: [name], proxy }).refresh(
        acting,
      );
      if (problem === undefined) return;
      // Otherwise the next run would find nothing to change, and the key would never be imported.
      await saveRepositoryFile(acting.host, path, before);
      throw new ExecutionError(`the repository ${name} was left as it was, since it cannot be read: ${problem}`);
    };
    return { changes: edit.changes, apply };
  }

  override planRemoval(name: string): RepositoryEdit | undefined {
    const edit = super.planRemoval(name);
    return edit && { ...edit, apply: (acting) => forgetIndex(acting, name).then(() => edit.apply(acting)) };
  }
}
