// Until it is converted, a machine has no key that a master would take from Muster's minion. So Muster's dry run gets
// its files, pillar and mine through Salt's minion, which works with either kind of master.
import type { SaltMinion } from '@muster/custom';
import { callerMethods, FILE_CHUNK_BYTES, nextJid } from '@muster/protocol';
import {
  callArguments,
  type Dict,
  type Infer,
  MusterError,
  type Plain,
  str,
  t,
  toValue,
  type Value,
} from '@muster/values';
import type { MasterCaller } from '../trees.ts';

type Methods = typeof callerMethods;
type Handlers = {
  readonly [Name in keyof Methods]?: (params: Infer<Methods[Name]['params']>) => Plain | Promise<Plain>;
};

/** What a run tells the master has no place in a comparison. */
const UNSENT = ['event.send', 'job.output', 'job.progress', 'mine.delete', 'mine.set'];

/** As Salt's `publish` takes them. */
function wordsFor(arg: readonly Value[]): Plain[] {
  const { args, kwargs } = callArguments(arg);
  return kwargs.size > 0 ? [...args, new Map<Value, Value>([...kwargs, ['__kwarg__', true]])] : [...args];
}

function handlersFor(salt: SaltMinion): Handlers {
  const published = new Map<string, Dict>();
  return {
    'files.envs': () => salt.ask('envs'),
    'files.list': ({ saltenv, prefix }) => salt.ask('listing', { saltenv, prefix }),
    'files.stat': ({ files }) => Promise.all(files.map((file) => salt.ask('facts', file))),
    'files.read': ({ saltenv, path, offset }) => salt.ask('read', { saltenv, path, offset, length: FILE_CHUNK_BYTES }),
    'tops.match': () => salt.ask('tops'),
    async 'pillar.compile'({ saltenv, pillarenv }) {
      const compiled = t
        .record({ pillar: t.dict, options: t.dict })
        .read(await salt.ask('pillar', { saltenv, pillarenv }));
      for (const name of ['state_aggregate', 'state_events']) compiled.options.delete(name);
      return { ...compiled, secrets: [] };
    },
    'mine.get': ({ name, tgt, tgt_type }) => salt.call('mine.get', [tgt, name, tgt_type]),
    async 'peer.publish'({ calls, tgt, tgt_type, timeout }) {
      const [call] = calls;
      if (!call || calls.length > 1)
        throw new MusterError('NOT_SUPPORTED', 'A comparison publishes one function at a time');
      const returns = t.dict.read(
        await salt.call('publish.publish', [tgt, call.fun, wordsFor(call.arg), tgt_type], { timeout }),
      );
      const jid = nextJid(Date.now());
      published.set(jid, returns);
      return { jid, minions: [...returns.keys()].map(str) };
    },
    'peer.read': ({ jid }) => ({
      outcomes: [...(published.get(jid) ?? [])].map(([id, value]) => ({
        id,
        outcome: 'returned',
        result: { return: value, retcode: 0, success: true },
      })),
      cursor: '',
      done: true,
    }),
    'peer.run': async ({ call }) => ({
      result: { return: await salt.call('publish.runner', [call.fun, wordsFor(call.arg)]), retcode: 0, success: true },
    }),
  };
}

export function saltAsMaster(salt: SaltMinion): MasterCaller {
  const handlers = handlersFor(salt);
  return {
    async call(name, params) {
      const handler = handlers[name] as ((given: unknown) => Plain | Promise<Plain>) | undefined;
      if (!handler && !UNSENT.includes(name))
        throw new MusterError('NOT_SUPPORTED', `A comparison has no use for ${name}`);
      const { params: schema, result } = callerMethods[name];
      return result.read(toValue((await handler?.(schema.read(toValue(params as Plain)))) ?? null)) as never;
    },
  };
}
