import { createReadStream } from 'node:fs';
import { ExecutionError } from '@muster/host';
import { flag, localSource, unsupported } from '@muster/runtime';
import { type InferRecord, messageOf, t } from '@muster/values';
import { buildContext } from './build-context.ts';
import { type ActingEngine, type Engine, EngineError, type JsonObject, route } from './engine.ts';
import { pairs } from './forms.ts';
import { authHeader, buildHeader } from './registries.ts';
import { timer } from './reports.ts';

export type Image = { Id: string; RepoTags: string[] | null; Config?: JsonObject | null };

export const insecureRegistry = unsupported(false, "Name the registry in the engine's own configuration.");

export const shortId = (id: string): string => id.replace('sha256:', '').slice(0, 12);

export const findImage = (engine: Engine, name: string): Promise<Image | undefined> =>
  engine.find<Image>(route`/images/${name}/json`);

export const inspectImage = (engine: Engine, name: string): Promise<Image> =>
  engine.get<Image>(route`/images/${name}/json`);

export const listImages = (engine: Engine, all: boolean): Promise<(Image & JsonObject)[]> =>
  engine.get('/images/json', { all });

export const tagsOf = ({ RepoTags }: Image): string[] => (RepoTags ?? []).filter((tag) => tag !== '<none>:<none>');

/** Without a tag, the engine would take every tag of the repository. */
function partsOf(image: string): { repository: string; tag: string } {
  const [, repository = image, tag = 'latest'] = /^([^@]+)@(.+)$/.exec(image) ?? /^(.+):([^:/]+)$/.exec(image) ?? [];
  return { repository, tag };
}

/** `groups` gives the name under which Salt lists the layers that reach each status. */
function transferReport(events: readonly JsonObject[], groups: Readonly<Record<string, string>>): JsonObject {
  const layers: Record<string, string[]> = {};
  for (const { status, id } of events) {
    const group = groups[String(status)];
    if (group && typeof id === 'string' && !layers[group]?.includes(id)) layers[group] = [...(layers[group] ?? []), id];
  }
  const [, Status] = events.map(({ status }) => /^Status: (.*)/.exec(String(status))).findLast(Boolean) ?? [];
  return { retcode: 0, Layers: Object.keys(layers).length > 0 ? layers : undefined, Status };
}

export async function pull(engine: ActingEngine, image: string, withEvents = false): Promise<JsonObject> {
  const elapsed = timer();
  const { repository, tag } = partsOf(image);
  const call = { query: { fromImage: repository, tag }, headers: await authHeader(engine.runtime, image) };
  const events = await engine.progress('/images/create', call).catch((error) => {
    throw new ExecutionError(`${image} could not be pulled: ${messageOf(error)}`);
  });
  if (!(await findImage(engine, image))) throw new ExecutionError(`The engine has no image ${image} after pulling it`);
  const groups = { 'Already exists': 'Already_Pulled', 'Download complete': 'Pulled', 'Pull complete': 'Pulled' };
  return { Time_Elapsed: elapsed(), ...transferReport(events, groups), API_Response: withEvents ? events : undefined };
}

export async function push(engine: ActingEngine, image: string, withEvents: boolean): Promise<JsonObject> {
  const elapsed = timer();
  const { repository, tag } = partsOf(image);
  // Docker refuses a push without this header, so the default is an empty login.
  const headers = { 'x-registry-auth': 'e30=', ...(await authHeader(engine.runtime, image)) };
  const events = await engine.progress(route`/images/${repository}/push`, { query: { tag }, headers });
  const groups = { 'Layer already exists': 'Already_Pushed', Pushed: 'Pushed' };
  return { Time_Elapsed: elapsed(), ...transferReport(events, groups), API_Response: withEvents ? events : undefined };
}

export async function ensureImage(engine: ActingEngine, image: string): Promise<void> {
  if (!(await findImage(engine, image))) await pull(engine, image);
}

export async function tagImage(engine: ActingEngine, image: string, repo: string, tag: string): Promise<void> {
  await engine.post(route`/images/${image}/tag`, { query: { repo, tag } });
}

export const buildParameters = {
  cache: flag.default(true),
  rm: flag.default(true).about('Removes the containers of the steps.'),
  api_response: flag.default(false).about('Also gives all that the engine reported.'),
  fileobj: unsupported(),
  dockerfile: t.text.optional().about('Its path inside the folder.'),
  buildargs: pairs('=').unlisted().optional(),
};

/** `path` is a folder, or a URL that the engine fetches. */
export async function build(
  engine: ActingEngine,
  path: string,
  name: string | undefined,
  options: InferRecord<typeof buildParameters>,
): Promise<JsonObject> {
  const elapsed = timer();
  const headers = await buildHeader(engine.runtime);
  const remote = /^(https?:\/\/|git:\/\/|git@|github\.com\/)/.test(path) ? path : undefined;
  const { body, dockerfile } = remote
    ? { body: undefined, dockerfile: options.dockerfile }
    : buildContext(path, options.dockerfile);
  const query = { t: name, remote, dockerfile, nocache: !options.cache, rm: options.rm, buildargs: options.buildargs };
  const events = await engine.progress('/build', { query, body, headers, patience: Infinity });
  const [, id] = events.map(({ stream }) => /^Successfully built (\w+)/.exec(String(stream))).findLast(Boolean) ?? [];
  if (!id) throw new ExecutionError(`The build of ${path} ended without an image`);
  const built = await inspectImage(engine, id);
  const tags = tagsOf(built);
  return {
    Time_Elapsed: elapsed(),
    Id: id,
    Image: tags.length > 0 ? tags : [built.Id],
    API_Response: options.api_response ? events : undefined,
  };
}

export async function archiveAt(engine: ActingEngine, source: string, saltenv?: string) {
  const path = await localSource(engine.runtime, source, saltenv);
  if (!path) throw new ExecutionError(`There is no file ${source}`);
  return createReadStream(path);
}

/** Loads what `docker save` wrote, and gives it a further name if one is asked for. */
export async function load(
  engine: ActingEngine,
  source: string,
  name?: { repository: string; tag: string },
  saltenv?: string,
): Promise<JsonObject> {
  const elapsed = timer();
  const before = new Set((await listImages(engine, true)).map(({ Id }) => Id));
  const events = await engine.progress('/images/load', {
    body: await archiveAt(engine, source, saltenv),
    patience: Infinity,
  });
  const names = events.flatMap(
    ({ stream }) => /^Loaded image(?: ID|\(s\))?: (.+)/.exec(String(stream))?.[1]?.split(',') ?? [],
  );
  const ids = new Set(await Promise.all(names.map(async (each) => (await inspectImage(engine, each.trim())).Id)));
  const [id] = ids;
  if (!id) throw new ExecutionError(`${source} holds no image`);
  if (name && ids.size > 1)
    throw new ExecutionError(`${source} holds several images, so none was tagged: ${names.join(', ')}`);
  if (name) await tagImage(engine, id, name.repository, name.tag);
  const Layers = (await listImages(engine, true)).filter(({ Id }) => !before.has(Id)).map(({ Id }) => shortId(Id));
  return { Time_Elapsed: elapsed(), Path: source, Layers, Image: name && `${name.repository}:${name.tag}` };
}

export type Removal = { Layers: string[]; Tags: string[]; retcode: number; Errors?: string[] };

/** Takes these names away. An image goes with its last name. */
export async function removeImages(
  engine: ActingEngine,
  names: readonly string[],
  force: boolean,
  prune = true,
): Promise<Removal> {
  const before = await listImages(engine, true);
  const errors: string[] = [];
  for (const name of names) {
    try {
      // With force, podman also removes the containers that use the image. Docker does not.
      if (force && engine.isPodman) await refuseIfUsed(engine, name);
      await engine.delete(route`/images/${name}`, { force, noprune: !prune });
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      errors.push(error.message);
    }
  }
  const after = await listImages(engine, true);
  const kept = new Set(after.flatMap((image) => [image.Id, ...tagsOf(image)]));
  return {
    Layers: before.map(({ Id }) => Id).filter((id) => !kept.has(id)),
    Tags: before
      .flatMap(tagsOf)
      .filter((tag) => !kept.has(tag))
      .sort(),
    retcode: errors.length > 0 ? 1 : 0,
    Errors: errors.length > 0 ? errors : undefined,
  };
}

/** The names of the containers that were made from an image. */
export async function usersOf(engine: Engine, { Id }: Image): Promise<string[]> {
  const containers = await engine.get<{ Names: string[]; ImageID: string }[]>('/containers/json', { all: true });
  return containers
    .filter(({ ImageID }) => shortId(ImageID) === shortId(Id))
    .flatMap(({ Names }) => Names.map((name) => name.slice(1)));
}

async function refuseIfUsed(engine: Engine, name: string): Promise<void> {
  const image = await inspectImage(engine, name);
  const users = await usersOf(engine, image);
  const isOneOfSeveralNames = tagsOf(image).length > 1 && !image.Id.includes(name);
  if (users.length > 0 && !isOneOfSeveralNames) throw new EngineError(409, `${name} is used by ${users.join(', ')}`);
}
