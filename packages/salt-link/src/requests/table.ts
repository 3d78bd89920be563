import { codeOf, type Dict, messageOf, type Plain } from '@muster/values';
import type { SaltHost } from '../host.ts';
import type { Subscribers } from '../subscribers.ts';
import type { Handler } from './context.ts';
import { mineHandlers } from './mine.ts';
import { newsHandlers } from './news.ts';
import { treeHandlers } from './trees.ts';

/** All that a Salt minion may ask. */
const HANDLERS = new Map<string, Handler>(
  Object.entries({ ...treeHandlers, ...mineHandlers, ...newsHandlers, _register_resources: () => ({}) }),
);

export class Requests {
  constructor(
    private readonly host: SaltHost,
    private readonly subscribers: Subscribers,
  ) {}

  changesSomething(cmd: string): boolean {
    return /^_(return|minion_event|mine|mine_delete|mine_flush)$/.test(cmd);
  }

  /** Salt's answers have no place for an error, so a refusal is False and a line in the log. */
  async answer(id: string, cmd: string, load: Dict): Promise<Plain> {
    const { host, subscribers } = this;
    const refuse = (why: string): false => {
      host.log.warn({ minion: id, cmd: cmd.slice(0, 100) }, `Refused a Salt minion's request: ${why}`);
      return false;
    };
    const handle = HANDLERS.get(cmd);
    if (!handle) return refuse('Muster does not have it');
    try {
      return await handle(load, { id, host, subscribers, master: host.callerFor(id) });
    } catch (error) {
      // It must not take the request for done.
      if (codeOf(error) === 'STORE_UNAVAILABLE') throw error;
      return refuse(messageOf(error));
    }
  }
}
