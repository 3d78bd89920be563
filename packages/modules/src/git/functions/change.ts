import { basename } from 'node:path';
import { ExecutionError, splitWords, valued, when } from '@muster/host';
import { type ExecutionFunction, flag } from '@muster/runtime';
import { t } from '@muster/values';
import { accessParameters } from '../program.ts';
import { initOptions } from '../repository.ts';
import { account, allOutput, cwd, fromHome, given, inRepository, local, passed, reporting, rev } from './common.ts';

/** The functions that change a repository or its work tree, and reach no other. */
export function gitChangeFunctions(): ExecutionFunction[] {
  const filename = cwd.about('A path in the work tree.');
  // Git LFS fetches files while git checks them out.
  const withIdentity = { ...account, identity: accessParameters.identity, ...reporting };
  return [
    inRepository({
      name: 'git.init',
      summary: 'Create a repository.',
      params: {
        bare: flag.default(false),
        template: t.text.optional(),
        separate_git_dir: t.text.optional(),
        shared: t.text.optional(),
        ...passed,
        ...local,
      },
      run: (git, args) => git.in('/').run('init', ...initOptions(args), ...args.opts, git.cwd),
    }),
    inRepository({
      name: 'git.add',
      summary: 'Run git add.',
      example: 'README',
      params: { filename, ...passed, ...local },
      run: (git, args) => git.run('add', '--verbose', ...args.opts, '--', args.filename),
    }),
    inRepository({
      name: 'git.rm',
      summary: 'Run git rm.',
      example: 'README',
      params: { filename, ...passed, ...local },
      run: (git, args) => git.run('rm', ...args.opts, '--', args.filename),
    }),
    inRepository({
      name: 'git.commit',
      summary: 'Run git commit.',
      example: "'Raise the limit' opts=-a",
      params: { message: t.text, ...passed, ...account, filename: t.text.optional(), ...reporting },
      run: (git, args) => git.run('commit', '-m', args.message, ...args.opts, '--', ...given(args.filename)),
    }),
    inRepository({
      name: 'git.branch',
      summary: 'Run git branch.',
      example: 'topic',
      params: { name: rev.optional(), ...passed, ...local },
      run: (git, args) => git.run('branch', ...args.opts, ...given(args.name)).then(() => true),
    }),
    inRepository({
      name: 'git.tag',
      summary: 'Run git tag.',
      example: 'v2',
      params: { name: rev, ref: rev.default('HEAD'), message: t.text.optional(), ...passed, ...local },
      async run(git, { name, ref, message, opts }) {
        const deletes = opts.includes('-d') || opts.includes('--delete');
        return allOutput(await git.succeed(['tag', ...valued('-m', message), ...opts, name, ...when(!deletes, ref)]));
      },
    }),
    inRepository({
      name: 'git.checkout',
      summary: 'Check a revision out.',
      example: 'v2',
      params: { rev: rev.optional(), force: flag.default(false), ...passed, ...local },
      async run(git, { rev, force, opts }) {
        // Without a revision, --force would only discard the local edits.
        if (!rev && opts.length === 0) throw new ExecutionError('give rev, or -b and a new branch in opts');
        return allOutput(await git.succeed(['checkout', ...when(force, '--force'), ...opts, ...given(rev)]));
      },
    }),
    inRepository({
      name: 'git.discard_local_changes',
      summary: 'Discard the edits that are not staged.',
      params: { path: filename.default('.'), ...local },
      run: async (git, { path }) => allOutput(await git.succeed(['checkout', '--', path])),
    }),
    inRepository({
      name: 'git.reset',
      summary: 'Run git reset.',
      example: "opts='--hard HEAD~1'",
      params: { ...passed, ...withIdentity },
      run: (git, args) => git.reach('', ['reset', ...args.opts]),
    }),
    inRepository({
      name: 'git.merge',
      summary: 'Run git merge.',
      example: 'topic',
      params: { rev: rev.optional(), ...passed, ...withIdentity },
      run: (git, args) => git.reach('', ['merge', ...args.opts, ...given(args.rev)]),
    }),
    inRepository({
      name: 'git.rebase',
      summary: 'Run git rebase.',
      example: 'main',
      params: { rev: t.text.default('master'), ...passed, ...local },
      run(git, { rev, opts }) {
        if (opts.includes('-i') || opts.includes('--interactive'))
          throw new ExecutionError('a rebase cannot be interactive');
        return git.run('rebase', ...opts, ...splitWords(rev));
      },
    }),
    inRepository({
      name: 'git.stash',
      summary: 'Run git stash.',
      example: 'pop',
      params: { action: t.text.default('save'), ...passed, ...local },
      run: (git, args) => git.run('stash', args.action, ...args.opts),
    }),
    inRepository({
      name: 'git.symbolic_ref',
      summary: 'Read, set or delete a symbolic ref.',
      example: 'HEAD',
      params: { ref: rev, value: rev.optional(), ...passed, ...local },
      run: (git, args) => git.run('symbolic-ref', ...args.opts, args.ref, ...given(args.value)),
    }),
    inRepository({
      name: 'git.archive',
      summary: 'Export a revision as a tar or zip file.',
      example: '/tmp/app.tar.gz',
      params: {
        output: cwd.about('The file to write. Its extension gives the format.'),
        rev: rev.default('HEAD'),
        prefix: t.text.optional().about("Goes before every name. By default it is the repository's folder."),
        git_opts: passed.git_opts,
        ...local,
      },
      options: { format: t.text.optional() },
      async run(git, { output, rev, prefix = `${basename(git.cwd)}/`, format, user }) {
        // git empties the file before it looks at the revision.
        await git.run('rev-parse', '--verify', rev);
        const options = [...valued('--prefix', prefix || undefined), ...valued('--format', format || undefined)];
        await git.run('archive', ...options, '--output', await fromHome(output, user), rev);
        return true;
      },
    }),
  ];
}
