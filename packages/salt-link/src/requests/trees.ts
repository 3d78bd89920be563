import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { FILE_CHUNK_BYTES, type FileFacts, type FileListing } from '@muster/protocol';
import { codeOf, dict, mergeDeep, messageOf, type Plain, t } from '@muster/values';
import { bytes } from '../envelope.ts';
import { type Handler, handler, type RequestContext } from './context.ts';

/** Served in every environment, so that a conversion learns the master's key over the session that it trusts. */
const MUSTER_KEY_PATH = '_muster/master.pub';
const REGULAR_FILE = 0o100000;

const saltenv = t.text.default('base');
/** Salt puts a bar before a path that must be taken as it is. */
const fileName = { saltenv, path: t.text.refined('a path', (path) => path.replace(/^\|/, '')) };
type FileName = { saltenv: string; path: string };

/** As in Salt, a name that cannot exist is only not found. */
function unlessInvalid<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (codeOf(error) === 'INVALID_VALUE' ? undefined : Promise.reject(error)));
}

async function factsOf(name: FileName, { master, host }: RequestContext): Promise<FileFacts | undefined> {
  if (name.path !== MUSTER_KEY_PATH) return (await unlessInvalid(master.call('files.stat', { files: [name] })))?.[0];
  const pem = host.musterKey();
  return { hash: createHash('sha256').update(pem).digest('hex'), size: pem.length, mode: 0o644 };
}

function hashOf(facts: FileFacts | undefined): Plain {
  return facts ? { hsum: facts.hash, hash_type: 'sha256' } : '';
}

/** Python's `os.stat`, of which minions read the mode. */
function statOf({ mode, size }: FileFacts): Plain {
  return [REGULAR_FILE | mode, 0, 0, 1, 0, 0, size, 0, 0, 0];
}

function lister(part: keyof FileListing): Handler {
  return handler(t.record({ saltenv, prefix: t.text.default('') }), async (load, { master }) => {
    const listing = await unlessInvalid(
      master.call('files.list', { ...load, prefix: load.prefix.replace(/^\/+|\/+$/g, '') }),
    );
    return listing?.[part] ?? (part === 'symlinks' ? {} : []);
  });
}

const pillarRequest = t.record({
  grains: t.dict,
  saltenv: t.text.optional(),
  pillarenv: t.text.optional(),
  pillar_override: t.dict.optional(),
  /** Set by `saltutil.refresh_pillar`. */
  clean_cache: t.any.optional(),
});

const pushedPiece = t.record({ path: t.list(t.text), size: t.int.default(0), loc: t.int, data: bytes });

export const treeHandlers: Record<string, Handler> = {
  _file_envs: (_load, { master }) => master.call('files.envs', {}),
  _file_list: lister('files'),
  _dir_list: lister('dirs'),
  _file_list_emptydirs: lister('emptyDirs'),
  _symlink_list: lister('symlinks'),
  _file_hash: handler(t.record(fileName), async (name, context) => hashOf(await factsOf(name, context))),
  _file_hash_and_stat: handler(t.record(fileName), async (name, context) => {
    const facts = await factsOf(name, context);
    return [hashOf(facts), facts ? statOf(facts) : null];
  }),
  _file_find: handler(t.record(fileName), async (name, context) => {
    const facts = await factsOf(name, context);
    return facts ? { path: name.path, rel: name.path, stat: statOf(facts) } : { path: '', rel: '' };
  }),
  _serve_file: handler(t.record({ ...fileName, loc: t.int }), async ({ loc: offset, ...name }, { master, host }) => {
    const data =
      name.path === MUSTER_KEY_PATH
        ? Buffer.from(host.musterKey()).subarray(offset)
        : await unlessInvalid(master.call('files.read', { ...name, offset }));
    return data ? { data, dest: posix.normalize(name.path) } : { data: '', dest: '' };
  }),
  // The minion reads on to the file's end, which for a growing log or a file of /sys is not at its `size`.
  _file_recv: handler(pushedPiece, async ({ path, size, loc, data }, { master }) => {
    for (let start = 0; start === 0 || start < data.length; start += FILE_CHUNK_BYTES) {
      const piece = data.subarray(start, start + FILE_CHUNK_BYTES);
      await master.call('files.push', { path: path.join('/'), size, offset: loc + start, data: piece, in_place: true });
    }
    return true;
  }),
  async _master_opts(_load, { master, host }) {
    const file_roots = new Map((await master.call('files.envs', {})).map((name) => [name, []]));
    return new Map([...host.stateOptions, ...dict({ file_roots, state_aggregate: false })]);
  },
  _master_tops: handler(t.record({ opts: t.record({ grains: t.dict.default(dict()) }) }), ({ opts }, { master }) =>
    master.call('tops.match', opts),
  ),
  _pillar: handler(
    pillarRequest,
    async ({ pillar_override = dict(), clean_cache, ...request }, { id, master, subscribers }) => {
      const grains = new Map(request.grains).set('id', id);
      // A run with `pillarenv=dev` must not change what the minion is targeted by.
      const held = clean_cache === true || subscribers.isOwnPillarenv(id, request.pillarenv);
      try {
        await master.call('grains.update', { grains });
        const { pillar } = await master.call('pillar.compile', { ...request, grains, held });
        return pillar_override.size > 0 ? mergeDeep(pillar, pillar_override) : pillar;
      } catch (error) {
        return { _errors: [`The pillar could not be compiled: ${messageOf(error)}`] };
      }
    },
  ),
};
