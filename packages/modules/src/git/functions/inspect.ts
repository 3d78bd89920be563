import { complaintOf, ExecutionError, operand, valued, when } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, textList } from '@muster/runtime';
import { t } from '@muster/values';
import { Git } from '../program.ts';
import { currentBranch } from '../repository.ts';
import { account, given, inRepository, linesOf, local, passed, reporting, rev } from './common.ts';

const STATUS_NAMES: Record<string, string> = { M: 'modified', A: 'new', D: 'deleted', '??': 'untracked' };

async function status(git: Git): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  const entries = (await git.run('status', '-z', '--porcelain')).split('\0').slice(0, -1)[Symbol.iterator]();
  for (const entry of entries) {
    const code = entry.slice(0, 2).trim();
    // The old name of a renamed or copied file follows as an entry of its own.
    if (/[RC]/.test(code)) entries.next();
    const key = STATUS_NAMES[code] ?? code;
    const paths = found.get(key) ?? [];
    paths.push(entry.slice(3));
    found.set(key, paths);
  }
  return found;
}

async function namesUnder(git: Git, folder: string): Promise<string[]> {
  return linesOf(await git.run('for-each-ref', '--format=%(refname:lstrip=2)', folder));
}

/** The functions that only read a repository. */
export function gitInspectFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'git.version',
      summary: "Give git's version.",
      params: { versioninfo: flag.default(false).about('Gives a list of its parts.') },
      async run({ versioninfo }, context) {
        const version = (await new Git(context, '/', {}).run('--version')).split(' ')[2] ?? '';
        return versioninfo ? version.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part)) : version;
      },
    }),
    inRepository({
      name: 'git.current_branch',
      summary: 'Give the branch that is checked out.',
      params: local,
      run: async (git) => (await currentBranch(git)) ?? 'HEAD',
    }),
    inRepository({
      name: 'git.list_branches',
      summary: 'List the branches.',
      params: { remote: flag.default(false), ...local },
      run: (git, { remote }) => namesUnder(git, remote ? 'refs/remotes' : 'refs/heads'),
    }),
    inRepository({
      name: 'git.list_tags',
      summary: 'List the tags.',
      params: local,
      run: (git) => namesUnder(git, 'refs/tags'),
    }),
    inRepository({
      name: 'git.status',
      summary: 'List the changed files by kind of change.',
      params: local,
      run: status,
    }),
    inRepository({
      name: 'git.revision',
      summary: 'Give the hash of a revision.',
      params: { rev: rev.default('HEAD'), short: flag.default(false), ...local },
      run: (git, args) => git.run('rev-parse', ...when(args.short, '--short'), args.rev),
    }),
    inRepository({
      name: 'git.rev_parse',
      summary: 'Run git rev-parse.',
      example: 'HEAD',
      params: { rev: t.text.optional(), ...passed, ...local },
      run: (git, args) => git.run('rev-parse', ...args.opts, ...given(args.rev)),
    }),
    inRepository({
      name: 'git.describe',
      summary: 'Name a revision by the nearest tag.',
      params: { rev: rev.default('HEAD'), ...local },
      run: (git, args) => git.run('describe', '--always', args.rev),
    }),
    inRepository({
      name: 'git.diff',
      summary: 'Run git diff.',
      example: 'HEAD',
      params: {
        item1: rev.optional(),
        item2: rev.optional(),
        ...passed,
        ...account,
        no_index: flag.default(false).about('Compares two paths, which need not be in a repository.'),
        cached: flag.default(false),
        paths: textList.default([]),
        output_encoding: reporting.output_encoding,
      },
      async run(git, { item1, item2, opts, no_index, cached, paths }) {
        if (no_index && cached) throw new ExecutionError('no_index and cached exclude each other');
        const items = no_index ? ['--no-index'] : cached ? ['--cached', ...given(item1)] : given(item1, item2);
        const files = no_index && paths.length === 0 ? given(item1, item2) : given(...paths);
        const result = await git.try(['diff', ...opts, ...items, ...when(files.length > 0, '--', ...files)]);
        // With --no-index, status 1 means both that the files differ and that one cannot be read.
        if (result.retcode === 0 || (no_index && result.retcode === 1 && result.stdout)) return result.stdout.trimEnd();
        throw new ExecutionError(`git diff failed: ${complaintOf(result)}`);
      },
    }),
    inRepository({
      name: 'git.merge_base',
      summary: 'Find the common ancestor of revisions.',
      example: 'main,topic',
      params: {
        refs: textList.default([]),
        octopus: flag.default(false),
        is_ancestor: flag.default(false).about('Tells whether the first is an ancestor of the second.'),
        independent: flag.default(false),
        fork_point: rev.optional(),
        ...passed,
        ...local,
      },
      options: { all: flag.default(false).about('Gives a list of all the best ancestors.') },
      async run(git, args) {
        const words = [
          ...args.opts,
          ...when(args.all, '--all'),
          ...when(args.octopus, '--octopus'),
          ...when(args.is_ancestor, '--is-ancestor'),
          ...when(args.independent, '--independent'),
          ...valued('--fork-point', args.fork_point || undefined),
          ...args.refs.map((ref) => operand(ref, 'revision')),
        ];
        const answer = await git.ask('merge-base', ...words);
        if (args.is_ancestor) return answer !== undefined;
        if (answer === undefined) throw new ExecutionError('the revisions have no common ancestor');
        return args.all ? linesOf(answer) : (linesOf(answer)[0] ?? null);
      },
    }),
    inRepository({
      name: 'git.merge_tree',
      summary: 'Show what a merge of two revisions would do.',
      example: 'main topic',
      params: { ref1: rev, ref2: rev, base: rev.optional(), ...local },
      run: async (git, { ref1, ref2, base }) =>
        git.run('merge-tree', base || (await git.run('merge-base', ref1, ref2)), ref1, ref2),
    }),
  ];
}
