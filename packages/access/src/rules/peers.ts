import type { MasterConfig } from '@muster/config';
import { type Dict, dict, MusterError, str, type Value } from '@muster/values';
import { matchesExpression, readList } from './lists.ts';
import type { Rule } from './rules.ts';

type Lists = [expression: string, rules: readonly Rule[]][];

/** `peer` and `peer_run`, read once, so that a mistake in them stops the start. */
export class PeerRules {
  readonly #lists: Lists;

  constructor({ peer, peer_run, nodegroups }: Pick<MasterConfig, 'peer' | 'peer_run' | 'nodegroups'>) {
    const read = (setting: string, lists: Dict, scope: Rule['scope'], entriesOf: (list: Value) => Value): Lists =>
      [...lists].map(([key, list]) => {
        const place = `${setting}.${str(key)}`;
        const { rules } = readList(entriesOf(list ?? []), place, nodegroups);
        if (rules.some((rule) => rule.scope !== scope))
          throw new MusterError(
            'INVALID_CONFIG',
            `${place}: an entry with @ has no place here. Runners go in peer_run`,
          );
        return [str(key), rules];
      });
    this.#lists = [
      ...read('peer', peer, 'minions', (list) => list),
      ...read('peer_run', peer_run, '@runner', (list) => dict({ '@runner': list })),
    ];
  }

  of(id: string): Rule[] {
    return this.#lists.flatMap(([expression, rules]) => (matchesExpression(expression, id) ? rules : []));
  }
}
