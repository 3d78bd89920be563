// A Salt minion names each request by a `cmd`, such as `_return` or `_pillar`. This table lists those that Muster
// answers. A handler reads the request by a schema, makes the calls that one of Muster's own minions would make, and
// puts the answer into Salt's shape. So both kinds of minion pass the same checks.
import { codeOf, type Dict, messageOf, type Plain } from '@muster/values';
import type { SaltHost } from '../host.ts';
import type { Subscribers } from '../subscribers.ts';
import type { Handler } from './context.ts';
import { mineHandlers } from './mine.ts';
import { peerHandlers } from './peers.ts';
import { reportHandlers } from './reports.ts';
import { treeHandlers } from './trees.ts';

const HANDLERS = new Map<string, Handler>(
  Object.entries({
    ...treeHandlers,
    ...mineHandlers,
    ...peerHandlers,
    ...reportHandlers,
    _register_resources: () => ({}),
  }),
);

export class Requests {
  constructor(
    private readonly host: SaltHost,
    private readonly subscribers: Subscribers,
  ) {}

  changesSomething(cmd: string): boolean {
    return /^(_(return|minion_event|mine|mine_delete|mine_flush|file_recv)|minion_(pub|runner))$/.test(cmd);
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
      // Without an answer the minion asks again. After False it would take the request for done.
      if (codeOf(error) === 'STORE_UNAVAILABLE') throw error;
      return refuse(messageOf(error));
    }
  }
}
