import { MaskedJob, maskLeaves, Secrets, withEntries, withItems } from '@muster/modules';
import type { daemonMethods, Handlers, Speaker } from '@muster/protocol';
import { isDict, isList, type Value } from '@muster/values';

type DaemonHandlers = Handlers<typeof daemonMethods, Speaker>;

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

/** Does for Salt's minions what Muster's do for themselves: it hides diffs and decrypted values in what they report. */
export function maskingForSalt(handlers: DaemonHandlers): DaemonHandlers {
  /** In memory only. A state run compiles its pillar first, so these are known before it returns. */
  const decrypted = new Map<string, Secrets>();
  const masked = <T extends Value>(value: T, { who }: Speaker): T =>
    withoutDiffs(decrypted.get(who.id)?.mask(value) ?? value) as T;
  const maskedIfNeeded = (value: Value, speaker: Speaker): Value | undefined => {
    const shown = masked(value, speaker);
    return Object.is(shown, value) ? undefined : shown;
  };
  return {
    ...handlers,
    async 'pillar.compile'(request, speaker) {
      const compiled = await handlers['pillar.compile'](request, speaker);
      const { id } = speaker.who;
      if (compiled.secrets.length > 0) decrypted.set(id, decrypted.get(id) ?? new Secrets());
      decrypted.get(id)?.add(compiled.secrets);
      return compiled;
    },
    'job.return': (params, speaker) =>
      handlers['job.return']({ ...params, masked: maskedIfNeeded(params.result.return, speaker) }, speaker),
    'job.report'(params, speaker) {
      const secrets = decrypted.get(speaker.who.id)?.foundIn([params.call.arg, params.metadata ?? null]);
      return handlers['job.report'](
        { ...params, secrets, masked: maskedIfNeeded(params.result.return, speaker) },
        speaker,
      );
    },
    'job.progress': (params, speaker) =>
      handlers['job.progress']({ ...params, state: masked(params.state, speaker) }, speaker),
    'event.send'({ tag, data }, speaker) {
      const shown = tag.startsWith('salt/state_result/')
        ? masked(data, speaker)
        : decrypted.get(speaker.who.id)?.mask(data);
      return handlers['event.send']({ tag, data: shown ?? data }, speaker);
    },
  };
}
