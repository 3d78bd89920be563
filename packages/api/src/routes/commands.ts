import { API_CLIENTS } from '@muster/config';
import { type Dict, dict, t } from '@muster/values';
import { checkEnabled } from '../commands/enabled.ts';
import { repeatable } from '../commands/idempotency.ts';
import { type Command, chunksOf, LOWSTATE, readCommand } from '../commands/lowstate.ts';
import { runAndWait } from '../commands/minions.ts';
import { runCommands } from '../commands/run.ts';
import { type ApiParts, type Caller, callerFor } from '../context.ts';
import { addressOf } from '../http/origins.ts';
import { type Exchange, openRoute, type Route, route } from '../http/route.ts';

export async function callerOfChunk(parts: ApiParts, chunk: Dict, address: string): Promise<Caller> {
  const token = LOWSTATE.token.readAt('token', chunk.get('token'));
  return callerFor(parts, await (token ? parts.logins.check(token, address) : parts.logins.identify(chunk, address)));
}

export const commandRoutes: Route[] = [
  openRoute({ method: 'GET', path: '/', summary: 'Name the clients.' }, () => ({
    return: 'Welcome',
    clients: API_CLIENTS,
  })),
  repeatable(
    route({ method: 'POST', path: '/', summary: 'Run commands.', body: LOWSTATE }, async (exchange, { caller }) => ({
      return: await runCommands(exchange, chunksOf(exchange.body).map(readCommand), () => caller),
    })),
  ),
  repeatable(
    openRoute(
      { method: 'POST', path: '/run', summary: 'Run commands that each carry their credentials.', body: LOWSTATE },
      async (exchange) => {
        const { parts, body, request, watch } = exchange;
        const callerOf = async ({ given }: Command): Promise<Caller> => {
          const caller = await callerOfChunk(parts, given, addressOf(request));
          watch(caller);
          return caller;
        };
        return { return: await runCommands(exchange, chunksOf(body).map(readCommand), callerOf) };
      },
    ),
  ),
];

/** Asks only those of the target on which the user may run `grains.items`. */
async function grainsOf({ parts, signal }: Exchange<unknown>, caller: Caller, tgt: string): Promise<Dict> {
  checkEnabled(parts, 'local');
  const target = { tgt, tgt_type: 'glob', delimiter: ':' };
  const [reach, selected] = await Promise.all([
    caller.rights.reachOfFunction('grains.items'),
    caller.client.resolve(target),
  ]);
  const work = { calls: [{ fun: 'grains.items', arg: [] }], multi: false };
  const job = { ...selected, target, work, minions: selected.minions.filter(reach.has) };
  return dict({ return: [await runAndWait(parts, caller, job, false, signal)] });
}

const { client: _, ...JOB } = LOWSTATE;

export const minionRoutes: Route[] = [
  route({ method: 'GET', path: '/minions', summary: 'Ask every minion for its grains.' }, (exchange, { caller }) =>
    grainsOf(exchange, caller, '*'),
  ),
  route(
    { method: 'GET', path: '/minions/:mid', summary: 'Ask a minion for its grains.', query: { mid: t.text } },
    (exchange, { caller }) => grainsOf(exchange, caller, exchange.query.mid || '*'),
  ),
  repeatable(
    route(
      { method: 'POST', path: '/minions', summary: 'Start jobs without waiting.', body: JOB },
      async (exchange, { caller }) => {
        const { body, reply } = exchange;
        const commands = chunksOf(body).map((chunk) => readCommand(chunk.set('client', 'local_async')));
        const started = t.list(t.dict).read(await runCommands(exchange, commands, () => caller));
        reply.code(202);
        const jobs = started.filter((job) => job.has('jid')).map((job) => ({ href: `/jobs/${job.get('jid')}` }));
        return { return: started, _links: { jobs } };
      },
    ),
  ),
];
