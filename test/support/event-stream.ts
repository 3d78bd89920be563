import { onTestFinished } from 'vitest';
import { waitFor } from './fleet.ts';

/** Reads `/events` until the test ends. `events` fills with `{ id, tag, data }`, and `ended` resolves with the stream. */
export async function openStream(fleet, headers, query = '') {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const response = await fetch(`${fleet.url}/events${query}`, { headers, signal: closing.signal });
  if (!response.ok) throw new Error(`/events answered ${response.status}`);
  const events = [];
  const read = async () => {
    let rest = '';
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const blocks = (rest + text).split('\n\n');
      rest = blocks.pop();
      for (const block of blocks) {
        const [, id, json] = /^id: (.*)\ntag: .*\ndata: (.*)$/m.exec(block);
        events.push({ id, ...JSON.parse(json) });
      }
    }
  };
  const until = (tag) =>
    waitFor(
      () => events.find((event) => event.tag === tag),
      () => `${tag} is not among ${events.map((event) => event.tag)}`,
    );
  return { events, until, ended: read().catch((error) => error), close: () => closing.abort() };
}
