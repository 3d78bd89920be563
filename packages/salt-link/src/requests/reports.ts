import { type JobResult, tags } from '@muster/protocol';
import { codeOf, type Dict, dict, type Infer, isDict, isList, str, t, type Value } from '@muster/values';
import { isProbe } from '../probe.ts';
import { type Handler, handler, type RequestContext } from './context.ts';

export const CONVERT_TAG = 'muster/convert';

const jobReturn = t.record({
  jid: t.text,
  fun: t.any.default(''),
  fun_args: t.any.optional(),
  return: t.any.default(null),
  retcode: t.any.default(0),
  success: t.any.default(true),
  out: t.any.optional(),
  user: t.any.default('root'),
  schedule: t.text.optional(),
  metadata: t.any.optional(),
});

/** A job of several functions has a value for each. */
function eachOf(value: Value): readonly Value[] {
  return isDict(value) ? [...value.values()] : isList(value) ? value : [value];
}

function resultOf(load: Infer<typeof jobReturn>): JobResult {
  const code = eachOf(load.retcode).find((each) => each !== 0 && each !== null) ?? 0;
  return {
    return: load.return,
    retcode: Number.isSafeInteger(code) ? Number(code) : 1,
    success: !eachOf(load.success).includes(false),
    out: typeof load.out === 'string' ? load.out : undefined,
  };
}

async function takeReturn(load: Infer<typeof jobReturn>, { id, master, subscribers }: RequestContext): Promise<null> {
  const { jid, schedule, metadata } = load;
  const result = resultOf(load);
  const call = { fun: str(load.fun), arg: load.fun_args && isList(load.fun_args) ? [...load.fun_args] : [] };
  const user = str(load.user);
  if (isProbe(jid)) subscribers.takeAnswer(id, jid, load.return);
  else if (jid === 'req') await master.call('job.report', { call, user, result, schedule, metadata });
  else if (jid !== 'nocache') {
    const recalled = { calls: isList(load.fun) ? undefined : [call], multi: false, user };
    await master.call('job.return', { jid, result, interrupted: false, recalled });
    subscribers.noteReturn(id, jid);
  }
  return null;
}

const progress = t.record({ ret: t.dict, len: t.int });

/** Tags that are the master's own here, but that Salt's minions fire themselves, go to the method that makes them. */
async function takeEvent(tag: string, data: Value, { id, master, host, subscribers }: RequestContext): Promise<void> {
  const beacon = tags.beacon(id, '');
  const jid = /^salt\/job\/(\d{20})\/prog\//.exec(tag)?.[1];
  if (tag === tags.legacyMinionStart) return;
  if (tag === tags.minionStart(id)) subscribers.whenPresent(id, () => master.call('minion.started', {}));
  else if (tag === CONVERT_TAG) await host.vouch(id, t.record({ key: t.string }).read(data).key);
  else if (tag.startsWith(beacon) && isDict(data))
    await master.call('beacon.send', { name: tag.slice(beacon.length), data });
  else if (jid) {
    const { ret: state, len: total } = progress.read(data);
    await master.call('job.progress', { jid, state, total });
  } else await master.call('event.send', { tag, data });
}

const events = t.record({
  tag: t.text.optional(),
  data: t.any.default(dict()),
  pretag: t.text.optional(),
  events: t.list(t.dict).optional(),
});

function listed(event: Dict, pretag: string | undefined): [string, Value] {
  const tag = str(event.get('tag') ?? '');
  return [pretag ? `${pretag}/${tag}` : tag, event.get('data') ?? event];
}

export const reportHandlers: Record<string, Handler> = {
  _return: handler(jobReturn, takeReturn),
  _minion_event: handler(events, async (load, context) => {
    const all = load.events?.map((event) => listed(event, load.pretag)) ?? [[load.tag ?? '', load.data]];
    // One that is refused does not take the rest of its batch with it.
    const refusals: unknown[] = [];
    for (const [tag, data] of all) await takeEvent(tag, data, context).catch((error) => refusals.push(error));
    if (refusals.length > 0) throw refusals.find((error) => codeOf(error) === 'STORE_UNAVAILABLE') ?? refusals[0];
    return true;
  }),
};
