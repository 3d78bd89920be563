import { peerCall, peerCalls } from '@muster/protocol';
import { codeOf, type Dict, dict, messageOf, type Plain, type Schema, t } from '@muster/values';
import { type Handler, handler, type RequestContext } from './context.ts';

const asked = { fun: t.text, arg: t.list(t.any).default([]), no_parse: t.list(t.text).default([]) };
const publication = t.record({
  ...asked,
  tgt: t.any,
  tgt_type: t.text.default('glob'),
  tmo: t.number.default(5),
  ret: t.text.optional(),
});

/** Salt's minion takes an empty dictionary for a refusal, and fails on False. */
function emptyIfRefused<Load>(
  schema: Schema<Load>,
  run: (load: Load, context: RequestContext) => Promise<Plain>,
): Handler {
  return async (load, context) => {
    try {
      return await handler(schema, run)(load, context);
    } catch (error) {
      if (codeOf(error) === 'STORE_UNAVAILABLE') throw error;
      context.host.log.warn({ minion: context.id }, `Refused a Salt minion's request as a peer: ${messageOf(error)}`);
      return {};
    }
  };
}

export const peerHandlers: Record<string, Handler> = {
  minion_pub: emptyIfRefused(publication, ({ fun, arg, no_parse, tgt, tgt_type, tmo, ret }, { master }) =>
    master.call('peer.publish', { calls: peerCalls(fun, arg, no_parse), tgt, tgt_type, timeout: tmo, ret }),
  ),
  // The minion asks again and again, and wants all returns so far each time.
  pub_ret: emptyIfRefused(t.record({ jid: t.text }), async ({ jid }, { master }) => {
    const returns: Dict = new Map();
    for (let cursor: string | undefined; ; ) {
      const page = await master.call('peer.read', { jid, cursor, wait: 0 });
      for (const { id, result } of page.outcomes)
        if (result) returns.set(id, dict({ ret: result.return, out: result.out }));
      if (page.done || page.outcomes.length === 0) return returns;
      cursor = page.cursor;
    }
  }),
  minion_runner: emptyIfRefused(t.record(asked), async ({ fun, arg, no_parse }, { master }) => {
    const { result } = await master.call('peer.run', { call: peerCall(fun, arg, no_parse) });
    return result.return;
  }),
};
