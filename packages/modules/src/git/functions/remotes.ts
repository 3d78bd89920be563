import { ExecutionError, operand } from '@muster/host';
import { type ExecutionFunction, flag } from '@muster/runtime';
import { t } from '@muster/values';
import { setConfig } from '../config.ts';
import { accessParameters, type Git } from '../program.ts';
import { account, given, inRepository, reporting } from './common.ts';

/** Under `fetch` and `push`. */
type Addresses = Map<string, string>;

async function remotesOf(git: Git, redacts: boolean): Promise<Map<string, Addresses>> {
  const remotes = new Map<string, Addresses>();
  const listing = await git.run('remote', '--verbose');
  for (const [, name = '', address = '', use = ''] of listing.matchAll(/^(\S+)\t(.*) \((fetch|push)\)/gm)) {
    const shown = redacts ? address.replace(/^(https?:\/\/)[^/]*@/i, '$1<redacted>@') : address;
    remotes.set(name, (remotes.get(name) ?? new Map()).set(use, shown));
  }
  return remotes;
}

async function remoteOf(git: Git, name: string, redacts: boolean): Promise<Addresses> {
  const addresses = (await remotesOf(git, redacts)).get(name);
  if (!addresses) throw new ExecutionError(`${git.cwd} has no remote ${name}`);
  return addresses;
}

function withLogin(address: string, username = '', password = ''): string {
  if (!username && !password) return operand(address, 'repository');
  if (!address.startsWith('https://')) throw new ExecutionError('a login needs an https:// repository');
  const login = { username: encodeURIComponent(username), password: encodeURIComponent(password) };
  return Object.assign(new URL(address), login).href;
}

export function gitRemoteFunctions(): ExecutionFunction[] {
  const remote = t.text.default('origin');
  const shown = { ...account, redact_auth: flag.defaultIfEmpty(true), ...reporting };
  const { https_user, https_pass } = accessParameters;
  return [
    inRepository({
      name: 'git.remotes',
      summary: 'Give the addresses of all remotes.',
      params: shown,
      run: (git, args) => remotesOf(git, args.redact_auth),
    }),
    inRepository({
      name: 'git.remote_get',
      summary: 'Give the addresses of a remote.',
      params: { remote, ...shown },
      run: (git, args) => remoteOf(git, args.remote, args.redact_auth),
    }),
    inRepository({
      name: 'git.remote_set',
      summary: 'Set the addresses of a remote. A login is stored with them.',
      example: 'https://git.example.com/app.git',
      params: {
        url: t.text,
        remote,
        ...account,
        https_user,
        https_pass,
        push_url: t.text.optional(),
        push_https_user: https_user,
        push_https_pass: https_pass,
        ...reporting,
      },
      async run(git, args) {
        const name = operand(args.remote, 'remote');
        const url = withLogin(args.url, args.https_user, args.https_pass);
        const pushUrl = args.push_url && withLogin(args.push_url, args.push_https_user, args.push_https_pass);
        if ((await remotesOf(git, true)).has(name)) await setConfig(git, '--local', `remote.${name}.url`, [url]);
        else await git.run('remote', 'add', name, url);
        await setConfig(git, '--local', `remote.${name}.pushurl`, given(pushUrl));
        return remoteOf(git, name, true);
      },
    }),
  ];
}
