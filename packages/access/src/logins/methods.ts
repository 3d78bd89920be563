import type { Logger, MasterConfig } from '@muster/config';
import { MusterError, messageOf, str, t } from '@muster/values';
import type { Account, Authenticator, AuthenticatorParts } from './authenticator.ts';
import { fileAuthenticator } from './file.ts';
import { ldapAuthenticator } from './ldap/login.ts';
import { pamAuthenticator } from './pam.ts';
import { isSameSecret } from './secrets.ts';

function sharedSecretAuthenticator({ config: { sharedsecret } }: AuthenticatorParts): Authenticator {
  if (sharedsecret === undefined) throw new MusterError('INVALID_CONFIG', 'the option sharedsecret is not set');
  const accountOf = (user: string): Account => ({ user, groups: [], marks: { 'the shared secret': sharedsecret } });
  return {
    logIn: async ({ username, password }) => (isSameSecret(password, sharedsecret) ? accountOf(username) : undefined),
    recheck: async ({ user }) => accountOf(user),
  };
}

const METHODS = new Map<string, (parts: AuthenticatorParts) => Authenticator>([
  ['file', fileAuthenticator],
  ['ldap', ldapAuthenticator],
  ['pam', pamAuthenticator],
  ['sharedsecret', sharedSecretAuthenticator],
]);

export function configuredAuthenticators(config: MasterConfig, log: Logger): Map<string, Authenticator> {
  const authenticators = new Map<string, Authenticator>();
  for (const [key, settings] of config.external_auth) {
    const name = str(key);
    const build = METHODS.get(name);
    try {
      if (build) authenticators.set(name, build({ config, settings: t.dict.read(settings), log }));
      else log.warn(`Nobody can log in by external_auth.${name}: the methods are ${[...METHODS.keys()].join(', ')}`);
    } catch (error) {
      throw new MusterError('INVALID_CONFIG', `external_auth.${name}: ${messageOf(error)}`);
    }
  }
  return authenticators;
}
