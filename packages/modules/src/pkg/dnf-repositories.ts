import { RepoFiles } from './repo-files.ts';

export class DnfRepositories extends RepoFiles {
  constructor(folder = '/etc/yum.repos.d') {
    super(folder, {
      ids: /^\w[\w.:-]*$/,
      defaults: { enabled: '1' },
      switches: [],
      origin: (_, file) => ({ file }),
      inOwnWords: (wanted) => wanted,
    });
  }
}
