import type { Logger } from '@muster/config';
import { dict, type Plain, type Value } from '@muster/values';
import { PythonHost, type SaltMinionRequest } from '../python/host.ts';
import { saltInterpreter } from '../python/process.ts';

/** Salt's own minion code, signed in with its own key. The other end is `SaltMinion` in borrowing/minion.py. */
export class SaltMinion {
  readonly #host: PythonHost;

  constructor(python: string, log: Logger) {
    this.#host = new PythonHost(saltInterpreter(python, 'minion'), log);
  }

  ask(name: SaltMinionRequest, details: Record<string, Plain | undefined> = {}): Promise<Value> {
    const given = Object.entries(details).map(([key, value]) => [key, value ?? null]);
    return this.#host.request({ name, details: dict(Object.fromEntries(given)), answers: {} });
  }

  call(name: string, args: readonly Plain[], kwargs: Record<string, Plain> = {}): Promise<Value> {
    return this.ask('call', { name, args, kwargs });
  }

  close(): void {
    this.#host.end('the comparison has ended');
  }
}
