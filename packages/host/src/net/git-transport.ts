import { quoteWord } from '../processes/shell-words.ts';
import { operand } from '../processes/tool.ts';
import { type ProxyRuntime, proxyFor, proxyPolicy, safelyDecoded, withoutCredentials } from './proxy.ts';

/** `printf` is built into the shell, so the password is on no command line. */
const CREDENTIAL_HELPER = `!answer() { [ "$1" != get ] || printf 'username=%s\\npassword=%s\\n' "$MUSTER_GIT_USER" "$MUSTER_GIT_PASSWORD"; }; answer`;

export interface HttpAccess {
  readonly user?: string | undefined;
  readonly password?: string | undefined;
  readonly proxy?: string | undefined;
}

export function isHttp(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}

/** What is put on a command line and into .git/config. */
export function publicAddress(address: string): string {
  return operand(isHttp(address) ? withoutCredentials(address) : address, 'repository');
}

/** Settings that outrank git's own files, and that no process list shows. */
export function httpVariables(runtime: ProxyRuntime, address: string, access: HttpAccess): Record<string, string> {
  const policy = proxyPolicy(runtime, access.proxy);
  const settings = ['http.lowSpeedLimit=1', `http.lowSpeedTime=${Math.ceil(runtime.config.http_idle_timeout)}`];
  const login: Record<string, string> = {};
  if (policy) settings.push(`http.proxy=${(policy.https ?? policy.http)?.href ?? ''}`);
  if (isHttp(address)) {
    const url = new URL(address);
    if (policy) settings.push(`http.${url.origin}.proxy=${proxyFor(runtime, url, access.proxy).proxy?.href ?? ''}`);
    const user = access.user || safelyDecoded(url.username);
    const password = access.password || safelyDecoded(url.password);
    if (user || password) {
      // Unlike a header, a helper is not used for the host that a redirect leads to. The empty one turns off the
      // machine's own helpers, which might store the password.
      settings.push('credential.helper=', `credential.${url.origin}.helper=${CREDENTIAL_HELPER}`);
      Object.assign(login, { MUSTER_GIT_USER: user, MUSTER_GIT_PASSWORD: password });
    }
  }
  return {
    ...login,
    GIT_CONFIG_PARAMETERS: settings.map((setting) => `'${setting.replaceAll("'", `'\\''`)}'`).join(' '),
  };
}

/** With `newHostsFile`, the key of an unknown server is recorded there, and not among the user's own. */
export function sshVariables(keyFiles: readonly string[], newHostsFile?: string): Record<string, string> {
  const words = ['ssh', '-oBatchMode=yes', '-oIdentitiesOnly=yes', '-oStrictHostKeyChecking=accept-new'];
  const command = [...words, ...keyFiles.flatMap((file) => ['-i', file])].map(quoteWord).join(' ');
  if (newHostsFile === undefined) return { GIT_SSH_COMMAND: command };
  // ssh checks a host against all of these files, and records an unknown one in the first. "$@" is what git gives it.
  const configured = `$(ssh -G "$@" | sed -n '/ none$/d; s/^userknownhostsfile //p')`;
  const files = `${quoteWord(`-oUserKnownHostsFile="${newHostsFile}"`)}" ${configured}"`;
  return { GIT_SSH_COMMAND: `${command} ${files}`, GIT_SSH_VARIANT: 'ssh' };
}

/** The hashes by ref, from lines as `git ls-remote` prints them. */
export function refsOf(listing: string): Map<string, string> {
  return new Map([...listing.matchAll(/^([0-9a-f]{40,})\s+(\S+)$/gm)].map(([, hash = '', name = '']) => [name, hash]));
}
