import { globMatch } from '@muster/values';
import { CHAINED, FIRST_STEPS } from './trees.ts';

/** More than a loop is allowed repeats. */
const BURST = 15;

/** The reactor works in order, so once it has reacted to this, it has dealt with every event before. */
export const LAST_TRIGGER = 'load/burst/last';

/** The texts of the reactions that the rules in `trees.ts` call for. */
export function expectedReactions({ tag, data }) {
  if (globMatch('load/burst/*', tag) || globMatch('muster/presence/*/lost', tag)) return [tag];
  if (tag === 'load/chain') return Array(FIRST_STEPS).fill('first step');
  if (tag === 'load/tick') return ['load/tock'];
  return globMatch(`salt/job/*/ret/${CHAINED}`, tag) && data.get('return') === 'first step' ? [tag] : [];
}

/** The text of the reaction whose start this event announces, if it does. */
export function startedReaction({ tag, data }) {
  if (!/^salt\/(job|run)\/\d+\/new$/.test(tag) || data.get('user') !== 'reactor') return undefined;
  return data.has('arg') ? data.get('arg')[0] : data.get('fun_args')[0].get('tag');
}

/** By turns, has a minion send a burst of equal events, and starts a chain of two steps. */
export function triggersFor(client, ids, random) {
  let count = 0;
  return () => {
    if (++count % 2 === 0) return client.fireEvent('load/chain', {});
    const call = { fun: 'event.fire_master', arg: [{ same: true }, `load/burst/${count}`] };
    return client.publish({ tgt: random.pick(ids), calls: Array(BURST).fill(call) });
  };
}
