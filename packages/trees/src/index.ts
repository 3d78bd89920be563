// This package serves the files behind `salt://`. A `FileSource` is one tree: the folders of `file_roots`, a git
// repository, or several laid over each other. `file-server.ts` answers for a source, on the master or on a minion
// without one. `file-client.ts` is a job's side: it compares the server's hashes with the minion's cache and fetches
// only what differs. `git/` keeps a local mirror of each remote.
export { backendsOf, type GitfsCopy, ownStateTree } from './backends.ts';
export { FileCache } from './file-cache.ts';
export { FileClient } from './file-client.ts';
export { fileServer } from './file-server.ts';
export { CommitFiles, resolveRef } from './git/commit-files.ts';
export { Mirror, type Refs } from './git/mirror.ts';
export { type Copy, copiesFor, describeFailure } from './git/refresh.ts';
export { pillarLinks } from './links.ts';
export { filesOf, localFiles } from './local-files.ts';
export { slsNames, topFileOf } from './names.ts';
export { isWithin, Roots, SERVE_ALL, type ServingOptions, treePath } from './roots.ts';
export { type FileSource, layered } from './source.ts';
