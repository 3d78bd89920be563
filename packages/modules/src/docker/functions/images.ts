import { ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, moot } from '@muster/runtime';
import { ArgumentError, MusterError, type Plain, t } from '@muster/values';
import { clientTimeout, type JsonObject, route } from '../engine.ts';
import {
  archiveAt,
  build,
  buildParameters,
  findImage,
  insecureRegistry,
  inspectImage,
  listImages,
  load,
  pull,
  push,
  removeImages,
  shortId,
  tagImage,
  tagsOf,
  usersOf,
} from '../images.ts';
import { configuredLogins, type Login, storeLogin } from '../registries.ts';
import { timer, withSizes, withTimes } from '../reports.ts';
import { dockerFunction } from './define.ts';

const off = flag.default(false);
const looking = { params: { name: t.text }, example: 'debian:12', readOnly: true };
const newName = { repository: t.text, tag: t.text.default('latest') };
const optionalName = { repository: t.text.optional(), tag: t.text.optional() };

function wholeName({ repository, tag }: { repository: string | undefined; tag: string | undefined }) {
  if (!repository !== !tag) throw new ArgumentError('takes a repository and a tag together, or neither');
  return repository && tag ? { repository, tag } : undefined;
}

/** Does `act` for the named registries, or for all that are configured. */
async function forRegistries(
  context: FunctionContext,
  names: readonly string[],
  act: (login: Login) => Promise<void>,
): Promise<Plain> {
  const logins = configuredLogins(context);
  const [Results, Errors]: [Record<string, boolean>, string[]] = [{}, []];
  for (const name of names.length > 0 ? names : logins.keys()) {
    try {
      const login = logins.get(name);
      if (!login) throw new ExecutionError('docker-registries does not have it');
      Results[name] = false;
      await act(login);
      Results[name] = true;
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      Errors.push(`${name}: ${error.message}`);
    }
  }
  if (Errors.length > 0) context.setRetcode(1);
  return { retcode: Errors.length > 0 ? 1 : 0, Errors, Results };
}

export function imageFunctions(): ExecutionFunction[] {
  const { api_response } = buildParameters;
  const transfer = {
    example: 'debian:12',
    params: { image: t.text, insecure_registry: insecureRegistry, api_response, client_timeout: clientTimeout },
  };
  return [
    dockerFunction(
      'images',
      'Describe the images that have a name, by id.',
      { readOnly: true, params: { verbose: off }, options: { all: off } },
      async (engine, { verbose, all }) => {
        const described: JsonObject = {};
        for (const { Id, ...found } of (await listImages(engine, all)).filter(
          (image) => all || tagsOf(image).length > 0,
        ))
          described[Id] = {
            ...withSizes(withTimes(found)),
            Info: verbose ? withSizes(await inspectImage(engine, Id)) : undefined,
          };
        return described;
      },
    ),
    dockerFunction('list_tags', 'List the names of all images.', { readOnly: true }, async (engine) =>
      (await listImages(engine, false)).flatMap(tagsOf).sort(),
    ),
    dockerFunction('inspect_image', 'Describe an image.', looking, async (engine, { name }) =>
      withSizes(await inspectImage(engine, name)),
    ),
    dockerFunction(
      'resolve_image_id',
      "Give an image's id, or False.",
      looking,
      async (engine, { name }) => (await findImage(engine, name))?.Id ?? false,
    ),
    dockerFunction(
      'resolve_tag',
      "Give an image's first name, or False.",
      { ...looking, options: { all: off } },
      async (engine, { name, all }) => {
        const image = await findImage(engine, name);
        if (!image) return false;
        const [first = image.Id, ...others] = tagsOf(image);
        return all ? [first, ...others] : first;
      },
    ),
    dockerFunction(
      'history',
      'List the steps that made an image, oldest first.',
      { ...looking, params: { name: t.text, quiet: off } },
      async (engine, { name, quiet }) => {
        const steps = (await engine.get<JsonObject[]>(route`/images/${name}/history`))
          .reverse()
          .map(({ CreatedBy, ...step }) => ({
            ...withSizes(withTimes(step)),
            Command: String(CreatedBy || 'FROM scratch').replace(/^\/bin\/sh -c (#\(nop\) )?/, ''),
          }));
        return quiet ? steps.map(({ Command }) => Command) : steps;
      },
    ),
    dockerFunction(
      'depends',
      'List the containers and images that were made from an image.',
      looking,
      async (engine, { name }) => {
        const image = await inspectImage(engine, name);
        const children = (await listImages(engine, true)).filter(
          ({ ParentId }) => shortId(String(ParentId)) === shortId(image.Id),
        );
        return { Containers: await usersOf(engine, image), Images: children.map(({ Id }) => shortId(Id)) };
      },
    ),
    dockerFunction(
      'dangling',
      'List the images that have no name and no children, or remove them.',
      { params: { prune: off, force: off } },
      async (engine, { prune, force }, context) => {
        const ids = (await engine.get<{ Id: string }[]>('/images/json', { filters: { dangling: ['true'] } })).map(
          ({ Id }) => shortId(Id),
        );
        if (!prune) return ids;
        const report: JsonObject = {};
        for (const id of ids) {
          const { Errors, ...removal } = await removeImages(engine, [id], force);
          if (Errors) context.setRetcode(1);
          report[id] = Errors ? { Removed: false, Comment: Errors.join('\n') } : { Removed: removal };
        }
        return report;
      },
    ),
    dockerFunction('pull', 'Pull an image from its registry.', transfer, (engine, args) =>
      pull(engine, args.image, args.api_response),
    ),
    dockerFunction('push', 'Push an image to its registry.', transfer, (engine, args) =>
      push(engine, args.image, args.api_response),
    ),
    dockerFunction(
      'build',
      'Build an image from a folder with a Dockerfile.',
      { example: '/srv/app app 1.0', params: { path: t.text.optional(), ...optionalName, ...buildParameters } },
      (engine, args) => {
        const name = wholeName(args);
        if (!args.path) throw new ArgumentError('argument path is required');
        return build(engine, args.path, name && `${name.repository}:${name.tag}`, args);
      },
    ),
    dockerFunction(
      'load',
      'Load the images of an archive that `docker save` wrote.',
      { example: 'salt://app.tar', params: { path: t.text, ...optionalName } },
      (engine, args) => load(engine, args.path, wholeName(args)),
    ),
    dockerFunction(
      'import',
      'Make an image of a tar archive of files.',
      { example: 'salt://root.tar base', params: { source: t.text, ...newName, api_response } },
      async (engine, args) => {
        const elapsed = timer();
        const query = { fromSrc: '-', repo: args.repository, tag: args.tag };
        const events = await engine.progress('/images/create', {
          query,
          body: await archiveAt(engine, args.source),
          patience: Infinity,
        });
        const Image = `${args.repository}:${args.tag}`;
        return {
          Time_Elapsed: elapsed(),
          Image,
          Id: (await inspectImage(engine, Image)).Id,
          API_Response: args.api_response ? events : undefined,
        };
      },
    ),
    dockerFunction(
      'commit',
      'Make an image of a container.',
      {
        example: 'web snapshot',
        params: { name: t.text, ...newName, message: t.text.optional(), author: t.text.optional() },
      },
      async (engine, { name, repository, tag, message, author }) => {
        const elapsed = timer();
        const { Id } = await engine.post('/commit', {
          query: { container: name, repo: repository, tag, comment: message, author },
          body: {},
          patience: Infinity,
        });
        return { Time_Elapsed: elapsed(), Id };
      },
    ),
    dockerFunction(
      'tag',
      'Give an image a further name.',
      {
        example: 'debian:12 base stable',
        params: { name: t.text, ...newName, force: moot('The engine always moves a name that is taken.') },
      },
      (engine, { name, repository, tag }) => tagImage(engine, name, repository, tag).then(() => true),
    ),
    dockerFunction(
      'rmi',
      'Remove images.',
      {
        example: 'debian:11',
        rest: t.text,
        options: { force: off, prune: flag.default(true).about('Also removes parents that have no name.') },
      },
      async (engine, { rest, force, prune }, context) => {
        const removal = await removeImages(engine, rest, force, prune);
        if (removal.Errors) context.setRetcode(1);
        return removal;
      },
    ),
    dockerFunction(
      'login',
      "Check the logins of docker-registries, and store them for Docker's own client.",
      { rest: t.text },
      (engine, { rest }, context) =>
        forRegistries(context, rest, async (login) => {
          await engine.post('/auth', { body: { ...login } });
          await storeLogin(context, login.serveraddress, login);
        }),
    ),
    defineFunction({
      name: 'docker.logout',
      summary: 'Remove what docker.login stored.',
      rest: t.text,
      run: ({ rest }, context) =>
        forRegistries(context, rest, ({ serveraddress }) => storeLogin(context, serveraddress, undefined)),
    }),
  ];
}
