import type { EventEmitter } from 'node:events';
import { badLink, PermanentFailure } from './failure.ts';

const METHODS = ['none', 'password', 'md5', 'scram-sha-256', 'gss', 'sspi', 'oauth'] as const;
export type Method = (typeof METHODS)[number];

/** `require_auth` lists the methods that the server may use or, each with a `!`, those that it may not. */
export function allowedMethods(requireAuth = ''): Set<Method> {
  const entries = requireAuth ? requireAuth.split(',') : [];
  const isNegated = entries.every((entry) => entry.startsWith('!'));
  const listed = isNegated ? entries.map((entry) => entry.slice(1)) : entries;
  if (!listed.every((name) => METHODS.some((method) => method === name)))
    throw badLink(`require_auth must list some of ${METHODS.join(', ')}, either all with a ! or none`);
  return new Set(METHODS.filter((method) => listed.includes(method) !== isNegated));
}

/** Follows one connection's login, and holds the server to `require_auth` and `channel_binding=require`. */
export class Authentication {
  #method: Method = 'none';
  #isBound = false;
  #isHalfDone = false;

  constructor(
    private readonly allowed: ReadonlySet<Method>,
    private readonly binding: { readonly isRequired: boolean; readonly isPossible: boolean },
  ) {}

  follow(messages: EventEmitter): void {
    const on = (event: string, method: Method): unknown =>
      messages.on(event, ({ mechanisms = [] }: { mechanisms?: string[] }) => {
        this.#method = method;
        this.#isBound = this.binding.isPossible && mechanisms.includes('SCRAM-SHA-256-PLUS');
        this.#isHalfDone = method === 'scram-sha-256';
      });
    on('authenticationCleartextPassword', 'password');
    on('authenticationMD5Password', 'md5');
    on('authenticationSASL', 'scram-sha-256');
    messages.on('authenticationSASLFinal', () => {
      this.#isHalfDone = false;
    });
  }

  /** Call it before the password is used. */
  checkMethod(): void {
    if (!this.allowed.has(this.#method))
      throw new PermanentFailure(`its way to log in is ${this.#method}, which require_auth does not allow`);
    if (this.binding.isRequired && !this.#isBound)
      throw new PermanentFailure('channel_binding is required, which needs TLS and SCRAM-SHA-256-PLUS');
  }

  /** Call it before the first query: a server may skip the login, or its own half of SCRAM. */
  checkOutcome(): void {
    this.checkMethod();
    if (this.#isHalfDone) throw new PermanentFailure('it did not prove that it knows the password');
  }
}
