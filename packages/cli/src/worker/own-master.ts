import type { MinionConfig } from '@muster/config';
import type { MasterCaller } from '@muster/minion';
import { callerMethods, callOf, currentCause } from '@muster/protocol';
import { askLocalMaster } from '@muster/runtime';
import { dict, MusterError, str, t } from '@muster/values';

/** What a worker may ask in place of a minion. It reads the mine with the rights of `reader`, if there is one. */
export function ownMaster(config: MinionConfig, reader: string | undefined): MasterCaller {
  async function call(name: keyof typeof callerMethods, params: unknown): Promise<unknown> {
    if (name === 'event.send') {
      const { tag, data } = t.record({ tag: t.string, data: t.dict }).read(dict(params as Record<string, never>));
      return askLocalMaster(config, 'events.fire', { tag, data, cause: currentCause() });
    }
    if (name !== 'mine.get') throw new MusterError('NOT_SUPPORTED', `The master itself has no use for ${name}`);
    const { tgt, tgt_type, name: fun } = callerMethods[name].params.read(dict(params as Record<string, never>));
    const request = {
      call: callOf(name, [tgt, fun, tgt_type], dict({ reader })),
      user: config.id,
      origin: 'master',
      async: false,
    };
    const { result } = await askLocalMaster(config, 'runners.run', request);
    if (!result?.success) throw new MusterError('MINE_FAILED', str(result?.return ?? null));
    return result.return;
  }
  return { call } as MasterCaller;
}
