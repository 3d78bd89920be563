import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { verdictOf } from '../model/states.ts';
import type { BusEvent, Job } from '../server/answers.ts';
import { isObject } from '../server/json.ts';
import { useServer } from './server.ts';

/** Each line of a minion that is followed is an event for the master to store. */
export const MAX_FOLLOWED = 10;
/** A minion is followed once it has run for this long, so that a quick job costs nothing more. */
const ASK_MS = 250;
/** Of each minion's output. The whole comes with its return. */
const KEPT_CHARACTERS = 20_000;

function tailOf(text: string): string {
  if (text.length <= KEPT_CHARACTERS) return text;
  const tail = text.slice(-KEPT_CHARACTERS);
  return `…\n${tail.slice(tail.indexOf('\n') + 1) || tail}`;
}

function lineOfState({ data: { data } }: BusEvent): string {
  if (!isObject(data) || !isObject(data.ret)) return '';
  const { __run_num__: number, __id__: id, name } = data.ret;
  const position = Math.min(Number(number) + 1, Number(data.len));
  return `[${position}/${data.len}] ${verdictOf(data.ret).replace('_', ' ')} ${id ?? name}\n`;
}

/** What each minion's command has written so far, or the states that it has finished. */
export function useLiveOutput({ jid, fun }: Job, running: readonly string[]): ReadonlyMap<string, string> {
  const { api, stream } = useServer();
  const [texts, setTexts] = useState<ReadonlyMap<string, string>>(new Map());
  const wanted = useRef(running);
  wanted.current = running.slice(0, MAX_FOLLOWED);
  useLayoutEffect(() => {
    const nextParts = new Map<string, number>();
    const textOf = (event: BusEvent): string => {
      const { id, part, text } = event.data;
      if (event.tag.startsWith(`salt/job/${jid}/prog/`)) return lineOfState(event);
      // The parts come again for each follower who joins.
      if (event.tag !== `muster/job/${jid}/output/${id}` || part !== (nextParts.get(String(id)) ?? 0)) return '';
      nextParts.set(String(id), Number(part) + 1);
      return String(text);
    };
    return stream.listen({
      onEvents(events) {
        const heard = events.map((event) => [String(event.data.id), textOf(event)] as const).filter(([, text]) => text);
        if (heard.length === 0) return;
        setTexts((before) => {
          const after = new Map(before);
          for (const [id, text] of heard) after.set(id, tailOf((after.get(id) ?? '') + text));
          return after;
        });
      },
    });
  }, [stream, jid]);
  useEffect(() => {
    if (![fun].flat().some((name) => name.startsWith('cmd.'))) return undefined;
    const asked = new Set<string>();
    let earlier: readonly string[] = [];
    const timer = setInterval(() => {
      const minions = wanted.current.filter((id) => earlier.includes(id) && !asked.has(id));
      earlier = wanted.current;
      if (minions.length === 0 || stream.connection !== 'live') return;
      for (const id of minions) asked.add(id);
      // If this fails, the output still comes with the return.
      api.post(`muster/jobs/${jid}/follow`, { minions }).catch(() => {});
    }, ASK_MS);
    // Parts may have been missed meanwhile.
    const stopListening = stream.listen({ onConnection: () => asked.clear() });
    return () => {
      clearInterval(timer);
      stopListening();
    };
  }, [api, stream, jid]);
  return texts;
}
