import type { GitRemote, Logger, MinionConfig } from '@muster/config';
import { messageOf } from '@muster/values';
import { Mirror, type Refs } from './mirror.ts';

/** Says what went wrong, and what is served meanwhile. */
export function describeFailure(error: unknown, hasCopy: boolean): string {
  const meanwhile = hasCopy ? 'Its last good copy is served.' : 'There is no copy of it yet.';
  return `${messageOf(error).replace(/\.$/, '')}. ${meanwhile}`;
}

export interface Copy {
  readonly mirror: Mirror;
  readonly refs: Refs | undefined;
}

/** For one job. A minion fetches first; the master's workers leave that to the master. */
export function copiesFor(config: MinionConfig, log: Logger): (remote: GitRemote) => Promise<Copy> {
  const copies = new Map<string, Promise<Copy>>();

  async function open(remote: GitRemote): Promise<Copy> {
    const mirror = new Mirror(config, remote);
    try {
      if (config.opts.get('__role') !== 'master') await mirror.fetch();
    } catch (error) {
      log.warn(`${remote.purpose} ${mirror.address}: ${describeFailure(error, (await mirror.refs()) !== undefined)}`);
    }
    return { mirror, refs: await mirror.refs() };
  }

  return (remote) => {
    const copy = copies.get(remote.address) ?? open(remote);
    copies.set(remote.address, copy);
    return copy;
  };
}
