import { authoriseCall, CREDENTIALS } from '@muster/access';
import { fingerprint, KEY_ACTIONS, minionId } from '@muster/protocol';
import { dict, MusterError, str, t } from '@muster/values';
import { pack } from 'tar-stream';
import { checkEnabled } from '../commands/enabled.ts';
import { idempotencyOf, repeatable } from '../commands/idempotency.ts';
import { changeKeys, LISTED_KEY } from '../commands/keys.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { wheelValue } from '../commands/master.ts';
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
  ...LISTED_KEY,
};

const MAX_KEYS = 10_000;
/** Room for the longest id and the longest fingerprint. */
const BYTES_PER_KEY = 512;

const keyChanges = {
  action: keyChange.action,
  keys: t
    .list(t.record(LISTED_KEY))
    .about(`Up to ${MAX_KEYS} keys, each with \`id\`, \`fingerprint\` and \`state\`, in place of those fields.`),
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
    {
      method: 'POST',
      path: '/muster/keys',
      summary: 'Accept, reject or delete exactly one key, or exactly those of a list.',
      body: {
        ...keyChange,
        id: keyChange.id.optional(),
        fingerprint: keyChange.fingerprint.optional(),
        keys: keyChanges.keys.optional(),
      },
      roomForBody: MAX_KEYS * BYTES_PER_KEY,
    },
    async ({ parts, body }, { caller }) => {
      checkEnabled(parts, 'wheel');
      const [fields = dict()] = chunksOf(body);
      if (!fields.has('keys')) {
        const { action, ...key } = t.record(keyChange).read(fields);
        const [left] = (await changeKeys(parts, caller, action, [key])).unchanged;
        if (left?.isConflict) throw new MusterError('KEY_CHANGED', `${left.reason} Nothing was changed.`);
        return { changed: !left };
      }
      const { action, keys } = t.record(keyChanges).read(fields);
      if (keys.length > MAX_KEYS) throw new MusterError('LIMIT_EXCEEDED', `A request changes at most ${MAX_KEYS} keys`);
      const { changed, unchanged } = await changeKeys(parts, caller, action, keys);
      return { changed, unchanged: unchanged.map(({ id, reason }) => ({ id, reason })) };
    },
  ),
];
