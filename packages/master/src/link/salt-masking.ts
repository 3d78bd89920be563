import type { daemonMethods, Encoded, FunctionCall, Handlers, Requester } from '@muster/protocol';
import { MaskedJob, maskLeaves, Secrets, withEntries, withItems } from '@muster/runtime';
import { isDict, isList, type Value } from '@muster/values';
import { Lru } from '../lru.ts';
import type { PillarAnswer } from '../pillar/prepared.ts';

const PREPARED_BYTES = 256 * 1024 * 1024;
/** The worst case, which is reached once a searched text has contained the whole secret. */
const PREPARED_BYTES_PER_CHARACTER = 50;

type DaemonHandlers = Handlers<typeof daemonMethods, Requester, Encoded>;

/** Salt's minion does not say whose a file is, so every diff is masked. So are the arguments of the jobs that it lists. */
function withoutDiffs(value: Value): Value {
  if (isList(value)) return withItems(value, withoutDiffs);
  if (!isDict(value)) return value;
  const fun = value.get('fun');
  return withEntries(value, (key, member) => {
    if (key === 'diff') return [key, maskLeaves(member)];
    if (key !== 'arg' || typeof fun !== 'string' || !isList(member)) return [key, withoutDiffs(member)];
    return [key, new MaskedJob({ calls: [{ fun, arg: member }], multi: false }).calls[0]?.arg ?? []];
  });
}

/**
 * The decrypted values of each of Salt's minions, in memory only. A state run compiles its pillar first, so they are
 * known before it returns. None can be forgotten, so a text that many minions have is kept once.
 */
class Decrypted {
  readonly #texts = new Map<string, string>();
  readonly #byMinion = new Map<string, Set<string>>();
  /** Ready to search, which takes far more memory than the texts. */
  readonly #prepared = new Lru<Secrets>(PREPARED_BYTES);

  add(id: string, texts: readonly string[]): void {
    const own = this.#byMinion.get(id) ?? new Set<string>();
    for (const text of texts.filter((each) => !own.has(each))) {
      if (!this.#texts.has(text)) this.#texts.set(text, text);
      this.#byMinion.set(id, own.add(this.#texts.get(text) ?? text));
      this.#prepared.delete(id);
    }
  }

  of(id: string): Secrets | undefined {
    const own = this.#byMinion.get(id);
    if (!own) return undefined;
    const characters = this.#prepared.peek(id) ? 0 : [...own].reduce((sum, text) => sum + text.length, 0);
    return this.#prepared.use(id, characters * PREPARED_BYTES_PER_CHARACTER, () => new Secrets(own));
  }
}

/** Does for Salt's minions what Muster's do for themselves: it hides diffs and decrypted values in what they report. */
export function maskingForSalt(handlers: DaemonHandlers): DaemonHandlers {
  const decrypted = new Decrypted();
  const masked = <T extends Value>(value: T, { who }: Requester): T =>
    withoutDiffs(decrypted.of(who.id)?.mask(value) ?? value) as T;
  const maskedIfNeeded = (value: Value, requester: Requester): Value | undefined => {
    const shown = masked(value, requester);
    return Object.is(shown, value) ? undefined : shown;
  };
  const secretsIn = (calls: readonly FunctionCall[], { who }: Requester): string[] | undefined =>
    decrypted.of(who.id)?.foundIn(calls.map(({ arg }) => arg));
  return {
    ...handlers,
    async 'pillar.compile'(request, requester) {
      const compiled = await handlers['pillar.compile'](request, requester);
      decrypted.add(requester.who.id, (compiled as PillarAnswer).secrets);
      return compiled;
    },
    'job.return': (params, requester) =>
      handlers['job.return']({ ...params, masked: maskedIfNeeded(params.result.return, requester) }, requester),
    'job.report'(params, requester) {
      const secrets = decrypted.of(requester.who.id)?.foundIn([params.call.arg, params.metadata ?? null]);
      return handlers['job.report'](
        { ...params, secrets, masked: maskedIfNeeded(params.result.return, requester) },
        requester,
      );
    },
    'peer.publish': (params, requester) =>
      handlers['peer.publish']({ ...params, secrets: secretsIn(params.calls, requester) }, requester),
    'peer.run': (params, requester) =>
      handlers['peer.run']({ ...params, secrets: secretsIn([params.call], requester) }, requester),
    'job.progress': (params, requester) =>
      handlers['job.progress']({ ...params, state: masked(params.state, requester) }, requester),
    'event.send'({ tag, data }, requester) {
      const shown = tag.startsWith('salt/state_result/')
        ? masked(data, requester)
        : decrypted.of(requester.who.id)?.mask(data);
      return handlers['event.send']({ tag, data: shown ?? data }, requester);
    },
  };
}
