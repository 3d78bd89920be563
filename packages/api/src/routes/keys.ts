import { authoriseCall, authoriseKeyChange, CREDENTIALS } from '@muster/access';
import { fingerprint, KEY_ACTIONS, KEY_STATES, minionId } from '@muster/protocol';
import { dict, MusterError, str, t } from '@muster/values';
import { pack } from 'tar-stream';
import { idempotencyOf, repeatable } from '../commands/idempotency.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { wheelValue } from '../commands/master.ts';
import { checkEnabled } from '../commands/run.ts';
import { orText } from '../commands/text.ts';
import { addressOf } from '../http/origins.ts';
import { openRoute, type Route, route, sessionOf } from '../http/route.ts';
import { callerOfChunk } from './commands.ts';

const newKey = {
  mid: minionId.about("The new minion's id."),
  force: orText(t.boolean).default(false).about('Replace a key that the id has.'),
};

const keyChange = {
  action: t.oneOf(KEY_ACTIONS),
  id: minionId,
  fingerprint: t.text.about('As it was listed, so that a key which was swapped in since is left alone.'),
  state: t
    .oneOf(KEY_STATES)
    .optional()
    .about('As it was listed, so that a decision made since stands. For `accept` the default is `pending`.'),
};

export const keyRoutes: Route[] = [
  route({ method: 'GET', path: '/keys', summary: 'List the keys by group.' }, async ({ parts }, { caller }) => {
    checkEnabled(parts, 'wheel');
    return { return: await wheelValue(parts, caller, 'key.list_all', dict()) };
  }),
  route(
    { method: 'GET', path: '/keys/:mid', summary: "Give a key's fingerprint.", query: { mid: t.text } },
    async ({ parts, query }, { caller }) => {
      checkEnabled(parts, 'wheel');
      return { return: await wheelValue(parts, caller, 'key.finger', dict({ match: query.mid })) };
    },
  ),
  repeatable(
    openRoute(
      {
        method: 'POST',
        path: '/keys',
        summary: 'Make and accept a key pair, and give it as a tar file.',
        body: { ...newKey, ...CREDENTIALS },
        produces: 'application/x-tar',
      },
      async ({ parts, body, request, reply }) => {
        const [chunk = dict()] = chunksOf(body);
        const hasCredentials = chunk.has('password') || chunk.has('token');
        const caller = hasCredentials
          ? await callerOfChunk(parts, chunk, addressOf(request))
          : (await sessionOf(parts, request)).caller;
        checkEnabled(parts, 'wheel');
        const { mid, force } = t.record(newKey).read(chunk);
        const keywords = dict({ id_: mid, force: force || undefined });
        const once = idempotencyOf(request, keywords)(0);
        const pair = t.dict.read(await wheelValue(parts, caller, 'key.gen_accept', keywords, once));
        if (pair.size === 0)
          throw new MusterError('KEY_CHANGED', `${mid} has a key already. Give force to replace it.`);
        const archive = pack();
        archive.entry({ name: 'minion.pub', mode: 0o644 }, str(pair.get('pub') ?? ''));
        archive.entry({ name: 'minion.pem', mode: 0o600 }, str(pair.get('priv') ?? ''));
        archive.finalize();
        reply.header('Content-Disposition', `attachment; filename="saltkeys-${mid.replace(/[^\w.@-]/g, '_')}.tar"`);
        void reply.type('application/x-tar').send(archive);
        return undefined;
      },
    ),
  ),
  route(
    { method: 'GET', path: '/muster/keys', summary: 'List the keys with their fingerprints.' },
    async ({ parts }, { caller }) => {
      checkEnabled(parts, 'wheel');
      authoriseCall(caller, 'wheel', { fun: 'key.list_all', arg: [] });
      const keys = await caller.client.listKeys();
      return {
        keys: keys.map(({ id, state, pem }) => ({ id, state, fingerprint: fingerprint(pem, parts.config.hash_type) })),
      };
    },
  ),
  route(
    { method: 'POST', path: '/muster/keys', summary: 'Accept, reject or delete exactly one key.', body: keyChange },
    async ({ parts, body }, { caller }) => {
      checkEnabled(parts, 'wheel');
      const { action, id, fingerprint: seen, state: listed } = t.record(keyChange).read(chunksOf(body)[0]);
      const found = (await caller.client.listKeys()).filter(
        (key) => key.id === id && fingerprint(key.pem, parts.config.hash_type) === seen,
      );
      const state = listed ?? (action === 'accept' ? undefined : found[0]?.state) ?? 'pending';
      authoriseKeyChange(caller, action, { id, state });
      const key = found.find((each) => each.state === state);
      if (!key) {
        const now = found[0] ? `is ${found[0].state} now, and not ${state}` : 'is gone or has been replaced';
        throw new MusterError('KEY_CHANGED', `The key of ${id} ${now}. Nothing was changed.`);
      }
      if (state === `${action}ed`) return { changed: false };
      // The master compares it once more, as it decides.
      if ((await caller.client.changeKeys(action, [key])).length === 0)
        throw new MusterError('KEY_CHANGED', `Someone else has just decided on the key of ${id}. Nothing was changed.`);
      await caller.client.fireEvent('muster/api/key', { id, act: action, user: caller.user });
      return { changed: true };
    },
  ),
];
