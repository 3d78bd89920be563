import { callerMethods, commandMethods, currentCause, eventTag } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { type Dict, type Plain, t } from '@muster/values';
import { daemonAddress, isAway, polled, socketOf, withDaemon } from './sockets.ts';

/** A minion's daemon answers the first two as a master does. */
const busMethods = {
  'events.read': commandMethods['events.read'],
  'events.fire': commandMethods['events.fire'],
  'event.send': callerMethods['event.send'],
};

/** The events after `since`, or without it the present position. None while the daemon is away. */
export async function readEvents(details: Dict): Promise<Plain> {
  const { address, since, wait } = t
    .record({ address: daemonAddress, since: t.string.optional(), wait: t.number })
    .read(details);
  const path = socketOf(address);
  const read = () => withDaemon(path, busMethods, (bus) => bus.call('events.read', { tag: '*', since }));
  try {
    const page = since === undefined ? await read() : await polled(`${path} ${since}`, wait, read);
    return page ?? { events: [], cursor: since };
  } catch (error) {
    if (isAway(error)) return null;
    throw error;
  }
}

const forMaster = t.record({ tag: eventTag, data: t.any });

/** False if the daemon is away. As in Salt, a minion passes what is under the tag `fire_master` on to its master. */
export async function fireEvent({ services }: MinionRuntime, details: Dict): Promise<boolean> {
  const { address, tag, ...given } = t.record({ address: daemonAddress, tag: eventTag, data: t.dict }).read(details);
  const [data, cause] = [services.secrets.mask(given.data), currentCause()];
  const isRelayed = address.node === 'minion' && tag === 'fire_master';
  try {
    await withDaemon(socketOf(address), busMethods, async (bus) => {
      await bus.call('events.fire', { tag, data, cause });
      for (const event of isRelayed ? t.list(forMaster).read(data.get('events') ?? [data]) : [])
        await bus.call('event.send', { ...event, cause });
    });
    return true;
  } catch (error) {
    if (isAway(error)) return false;
    throw error;
  }
}
