import { resolve } from 'node:path';
import { operand, publicAddress, refsOf, when } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, textList } from '@muster/runtime';
import { dict, type Plain, t } from '@muster/values';
import { accessParameters, type Git } from '../program.ts';
import { account, cwd, given, inRepository, linesOf, open, passed, reporting } from './common.ts';

/** Nothing where the repository has no remote. The command itself then says so, if it needs one. */
async function addressOf(git: Git, remote: string | undefined): Promise<string> {
  if (remote && /^https?:/i.test(remote)) return remote;
  return (
    await git.tryRead(['ls-remote', '--get-url', ...given(remote && operand(remote, 'remote'))])
  ).stdout.trimEnd();
}

/** Runs a command whose operands are a remote, which may be left out, and refs of it. */
async function withRemote(git: Git, words: string[], remote: string | undefined, ...refs: string[]): Promise<string> {
  const operands = [...given(remote && publicAddress(remote)), ...refs.map((ref) => operand(ref, 'ref'))];
  return git.reach(await addressOf(git, remote), [...words, ...operands]);
}

async function shortHashes(git: Git): Promise<Map<string, string>> {
  const format = '--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname:short)%(end)';
  return new Map(linesOf(await git.run('for-each-ref', format)).map((line) => line.split(' ') as [string, string]));
}

function fetchReport(before: ReadonlyMap<string, string>, after: ReadonlyMap<string, string>): Plain {
  const lists: Record<string, string[]> = {};
  const updated = dict();
  for (const [ref, hash] of after) {
    const old = before.get(ref);
    if (old === hash) continue;
    const name = ref.replace(/^refs\/(heads|tags|remotes\/[^/]+)\//, '');
    const kind = `${old ? 'updated' : 'new'} ${ref.startsWith('refs/tags/') ? 'tags' : 'branches'}`;
    if (kind === 'updated branches') updated.set(name, dict({ old, new: hash }));
    else {
      lists[kind] ??= [];
      lists[kind].push(name);
    }
  }
  return { ...lists, 'updated branches': updated.size > 0 ? updated : undefined };
}

/** The functions that talk to another repository. */
export function gitTransferFunctions(): ExecutionFunction[] {
  const { identity, https_user, https_pass, proxy } = accessParameters;
  const { ignore_retcode, output_encoding } = reporting;
  const [login, saltenv] = [{ https_user, https_pass }, t.text.optional()];
  const access = { ...account, identity, ignore_retcode, saltenv, output_encoding };
  const listing = { ...account, identity, ...login, ...reporting, saltenv };
  const options = { ...login, proxy };
  return [
    inRepository({
      name: 'git.clone',
      summary: 'Clone a repository into cwd, or into the folder name within it.',
      example: 'https://git.example.com/app.git',
      params: {
        url: t.text,
        name: t.text.optional(),
        ...passed,
        ...account,
        identity,
        ...login,
        ignore_retcode,
        saltenv,
        output_encoding,
      },
      options: { proxy },
      async run(git, { url, name, opts }) {
        await git.in('/').reach(url, ['clone', ...opts, '--', publicAddress(url), resolve(git.cwd, name ?? '')]);
        return true;
      },
    }),
    inRepository({
      name: 'git.fetch',
      summary: 'Fetch from a remote, and give the branches and tags that are new or updated.',
      params: {
        remote: t.text.optional(),
        force: flag.default(false),
        refspecs: textList.default([]),
        ...passed,
        ...access,
      },
      options,
      async run(git, { remote, force, refspecs, opts }) {
        const before = await shortHashes(git);
        await withRemote(git, ['fetch', ...when(force, '--force'), ...opts], remote, ...given(...refspecs));
        return fetchReport(before, await shortHashes(git));
      },
    }),
    inRepository({
      name: 'git.pull',
      summary: 'Run git pull.',
      params: { ...passed, ...access },
      options,
      run: (git, { opts }) => withRemote(git, ['pull', ...opts], undefined),
    }),
    inRepository({
      name: 'git.push',
      summary: 'Run git push.',
      example: 'origin main',
      params: { remote: t.text.optional(), ref: t.text.optional(), ...passed, ...access },
      options,
      run: (git, { remote, ref, opts }) => withRemote(git, ['push', ...opts], remote, ...given(ref)),
    }),
    inRepository({
      name: 'git.submodule',
      summary: 'Run git submodule.',
      example: "update opts='--init --recursive'",
      params: { command: t.text, ...passed, ...access },
      options,
      run: (git, { command, opts }) => withRemote(git, ['submodule', command, ...opts], undefined),
    }),
    defineFunction({
      name: 'git.ls_remote',
      summary: 'Run git ls-remote, and give the refs and their hashes.',
      example: '/srv/app origin main',
      params: { cwd: cwd.optional(), remote: t.text.default('origin'), ref: t.text.optional(), ...passed, ...listing },
      options: { proxy },
      run: async (args, context) =>
        refsOf(
          await withRemote(await open(context, args), ['ls-remote', ...args.opts], args.remote, ...given(args.ref)),
        ),
    }),
    defineFunction({
      name: 'git.remote_refs',
      summary: 'Give the refs of a repository and their hashes.',
      example: 'https://git.example.com/app.git',
      params: { url: t.text, heads: flag.default(false), tags: flag.default(false), ...listing },
      options: { filter: t.text.optional().about('A pattern for the refs.'), proxy },
      async run(args, context) {
        const words = ['ls-remote', ...when(args.heads, '--heads'), ...when(args.tags, '--tags')];
        return refsOf(await withRemote(await open(context, args), words, args.url, ...given(args.filter)));
      },
    }),
  ];
}
