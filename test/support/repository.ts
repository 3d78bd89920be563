import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';

type Files = Record<string, string | { link: string }>;

/** A real repository with a work tree, whose first branch is `master`. */
export class Repository {
  readonly url: string;

  constructor(
    readonly folder: string,
    files: Files,
  ) {
    this.url = `file://${folder}`;
    mkdirSync(folder, { recursive: true });
    this.git(['init', '--initial-branch=master']);
    this.commit(files);
  }

  git(args: string[], input?: string): string {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' };
    return execFileSync('git', [...identity, ...args], { cwd: this.folder, env, input, stdio: 'pipe' })
      .toString()
      .trim();
  }

  /** A branch that is new starts from `master`. */
  commit(files: Files, branch = 'master'): string {
    if (branch !== 'master') this.git(['checkout', '-B', branch]);
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.folder, name);
      mkdirSync(dirname(path), { recursive: true });
      if (typeof content === 'string') writeFileSync(path, content);
      else symlinkSync(content.link, path);
    }
    this.git(['add', '--all']);
    this.git(['commit', '--message=change']);
    const commit = this.git(['rev-parse', 'HEAD']);
    this.git(['checkout', 'master']);
    this.git(['update-server-info']);
    return commit;
  }
}

function certificate(): { key: Buffer; cert: Buffer } {
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -keyout -';
  const both = execFileSync('openssl', args.split(' '), { stdio: 'pipe' });
  return { key: both, cert: both };
}

/** Serves a repository on loopback with git's plain HTTP protocol. */
export async function serveRepository(
  { folder }: Repository,
  onFinished: (close: () => void) => void,
  { login, selfSigned }: { login?: string; selfSigned?: boolean } = {},
) {
  const state = { mode: 'up' as 'up' | 'down' | 'hung', movedTo: '', requests: [] as IncomingMessage[] };
  const answer: RequestListener = (request, response) => {
    state.requests.push(request);
    const path = join(folder, '.git', new URL(request.url ?? '', 'http://host').pathname.replace('/repo.git', ''));
    if (state.movedTo) response.writeHead(302, { location: new URL(request.url ?? '', state.movedTo).href }).end();
    else if (state.mode === 'down') response.writeHead(503).end();
    else if (login && request.headers.authorization !== `Basic ${btoa(login)}`)
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    else if (state.mode === 'hung') return;
    else if (existsSync(path)) response.end(readFileSync(path));
    else response.writeHead(404).end();
  };
  const server = (selfSigned ? createSecureServer(certificate(), answer) : createServer(answer)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onFinished(() => server.close().closeAllConnections());
  return Object.assign(state, {
    url: `${selfSigned ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}/repo.git`,
  });
}
