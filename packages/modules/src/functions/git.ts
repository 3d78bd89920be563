import { existsSync } from 'node:fs';
import { isList, str, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { splitWords } from '../host/shell-words.ts';
import { operand } from '../host/tool.ts';
import { when } from '../host/words.ts';
import { flag, textList, unused } from '../parameters.ts';
import { configValues, matchingConfig, scopeOf, setConfig, unsetConfig } from '../tools/git/config.ts';
import { accessParameters, Git, userParameters } from '../tools/git/program.ts';
import { currentBranch, readRemote } from '../tools/git/repository.ts';
import { publicAddress } from '../tools/git/transport.ts';

const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

async function addressOf(git: Git, remote: string | undefined): Promise<string> {
  return git.run('ls-remote', '--get-url', ...(remote ? [operand(remote, 'remote')] : []));
}

export function gitFunctions(): ExecutionFunction[] {
  const cwd = t.text.about('The repository on the minion.');
  const rev = t.text.refined('a revision', (text) => (text.startsWith('-') ? undefined : text));
  const opts = t
    .custom('options for git', (value) => (isList(value) ? value.map(str) : splitWords(str(value))))
    .default([]);
  const local = { ...userParameters, ignore_retcode: unused };
  const remote = { ...local, ...accessParameters, saltenv: t.text.optional() };
  const scoped = { ...local, global: flag.default(false) };
  const query = (
    name: string,
    summary: string,
    answer: (git: Git) => Promise<string | string[] | boolean>,
  ): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: '/srv/app',
      params: { cwd, ...local },
      run: (bound, context) => answer(new Git(context, bound.cwd, bound)),
    });
  const passing = (command: string, summary: string): ExecutionFunction =>
    defineFunction({
      name: `git.${command}`,
      summary,
      example: '/srv/app',
      params: { cwd, opts },
      options: local,
      run: (bound, context) => new Git(context, bound.cwd, bound).run(command, ...bound.opts),
    });
  return [
    query(
      'git.current_branch',
      'Give the branch that is checked out.',
      async (git) => (await currentBranch(git)) ?? git.run('rev-parse', '--abbrev-ref', 'HEAD'),
    ),
    query('git.list_tags', 'List the tags.', async (git) => linesOf(await git.run('tag', '--list'))),
    query(
      'git.is_worktree',
      'Tell whether a folder is in a work tree.',
      async (git) => existsSync(git.cwd) && (await git.ask('rev-parse', '--is-inside-work-tree')) === 'true',
    ),
    passing('reset', 'Run git reset.'),
    passing('stash', 'Run git stash.'),
    defineFunction({
      name: 'git.version',
      summary: "Give git's version.",
      run: async (_, context) => (await new Git(context, '/', {}).run('--version')).split(' ')[2] ?? null,
    }),
    defineFunction({
      name: 'git.list_branches',
      summary: 'List the branches.',
      example: '/srv/app',
      params: { cwd, remote: flag.default(false), ...local },
      run: async (bound, context) =>
        linesOf(
          await new Git(context, bound.cwd, bound).run(
            'for-each-ref',
            '--format=%(refname:short)',
            bound.remote ? 'refs/remotes' : 'refs/heads',
          ),
        ),
    }),
    defineFunction({
      name: 'git.revision',
      summary: 'Give the hash of a revision.',
      example: '/srv/app',
      params: { cwd, rev: rev.default('HEAD'), short: flag.default(false), ...local },
      run: (bound, context) =>
        new Git(context, bound.cwd, bound).run('rev-parse', ...when(bound.short, '--short'), bound.rev),
    }),
    defineFunction({
      name: 'git.rev_parse',
      summary: 'Run git rev-parse.',
      example: '/srv/app HEAD',
      params: { cwd, rev: rev.optional(), opts },
      options: local,
      run: (bound, context) =>
        new Git(context, bound.cwd, bound).run('rev-parse', ...bound.opts, ...(bound.rev ? [bound.rev] : [])),
    }),
    defineFunction({
      name: 'git.describe',
      summary: 'Name a revision by the nearest tag.',
      example: '/srv/app',
      params: { cwd, rev: rev.default('HEAD'), ...local },
      run: (bound, context) => new Git(context, bound.cwd, bound).run('describe', '--always', bound.rev),
    }),
    defineFunction({
      name: 'git.checkout',
      summary: 'Check a revision out.',
      example: '/srv/app v2',
      params: { cwd, rev: rev.optional(), force: flag.default(false), opts },
      options: local,
      run: (bound, context) =>
        new Git(context, bound.cwd, bound).run(
          'checkout',
          ...when(bound.force, '--force'),
          ...bound.opts,
          ...(bound.rev ? [bound.rev] : []),
        ),
    }),
    defineFunction({
      name: 'git.clone',
      summary: 'Clone a repository into cwd, or into the folder name within it.',
      example: '/srv/app https://git.example.com/app.git',
      params: { cwd, url: t.text, name: t.text.optional(), opts },
      options: remote,
      async run(bound, context) {
        const git = new Git(context, bound.name ? bound.cwd : '/', bound);
        await git.reach(bound.url, ['clone', ...bound.opts, '--', publicAddress(bound.url), bound.name ?? bound.cwd]);
        return true;
      },
    }),
    defineFunction({
      name: 'git.fetch',
      summary: 'Fetch from a remote.',
      example: '/srv/app',
      params: { cwd, remote: t.text.optional(), force: flag.default(false), refspecs: textList.default([]), opts },
      options: remote,
      async run(bound, context) {
        const git = new Git(context, bound.cwd, bound);
        const what = bound.remote ? ['--', bound.remote, ...bound.refspecs] : [];
        await git.reach(await addressOf(git, bound.remote), [
          'fetch',
          ...when(bound.force, '--force'),
          ...bound.opts,
          ...what,
        ]);
        return true;
      },
    }),
    defineFunction({
      name: 'git.pull',
      summary: 'Run git pull.',
      example: '/srv/app',
      params: { cwd, opts },
      options: remote,
      async run(bound, context) {
        const git = new Git(context, bound.cwd, bound);
        return git.reach(await addressOf(git, undefined), ['pull', ...bound.opts]);
      },
    }),
    defineFunction({
      name: 'git.remote_refs',
      summary: 'Give the refs of a repository and their hashes.',
      example: 'https://git.example.com/app.git',
      params: { url: t.text, heads: flag.default(false), tags: flag.default(false) },
      options: remote,
      async run(bound, context) {
        const prefixes = [...when(bound.heads, 'refs/heads/'), ...when(bound.tags, 'refs/tags/')];
        const { refs } = await readRemote(new Git(context, '/', bound), bound.url);
        return new Map(
          [...refs].filter(([name]) => prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix))),
        );
      },
    }),
    defineFunction({
      name: 'git.config_get',
      summary: "Give a value of git's configuration.",
      example: 'user.name global=True',
      params: { key: t.text, cwd: cwd.optional(), ...scoped, all: flag.default(false) },
      async run(bound, context) {
        const values = await configValues(
          new Git(context, bound.cwd ?? '/', bound),
          scopeOf(bound.global, bound.cwd),
          bound.key,
        );
        return bound.all && values.length > 0 ? values : (values.at(-1) ?? null);
      },
    }),
    defineFunction({
      name: 'git.config_get_regexp',
      summary: "Give the keys of git's configuration that match.",
      example: "'^user' global=True",
      params: { key: t.text, value_regex: t.text.optional(), cwd: cwd.optional(), ...scoped },
      run: (bound, context) =>
        matchingConfig(
          new Git(context, bound.cwd ?? '/', bound),
          scopeOf(bound.global, bound.cwd),
          bound.key,
          bound.value_regex,
        ),
    }),
    defineFunction({
      name: 'git.config_set',
      summary: "Set a key of git's configuration.",
      example: 'http.proxy proxy.example.com:8080 global=True',
      params: { key: t.text, value: t.text.optional(), multivar: textList.optional(), cwd: cwd.optional(), ...scoped },
      async run(bound, context) {
        const values = bound.multivar ?? (bound.value === undefined ? [] : [bound.value]);
        if (values.length === 0) throw new ExecutionError('give value or multivar');
        await setConfig(new Git(context, bound.cwd ?? '/', bound), scopeOf(bound.global, bound.cwd), bound.key, values);
        return values;
      },
    }),
    defineFunction({
      name: 'git.config_unset',
      summary: "Remove a key from git's configuration.",
      example: 'http.proxy global=True',
      params: { key: t.text, value_regex: t.text.optional(), cwd: cwd.optional(), ...scoped, all: unused },
      async run(bound, context) {
        await unsetConfig(
          new Git(context, bound.cwd ?? '/', bound),
          scopeOf(bound.global, bound.cwd),
          bound.key,
          bound.value_regex,
        );
        return true;
      },
    }),
  ];
}
