import {
  defineState,
  each,
  flag,
  moot,
  type Plan,
  type PlanContext,
  planSteps,
  routine,
  type State,
  texts,
  unsupported,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { dict, type InferFields, t } from '@muster/values';
import { type ActingEngine, clientTimeout, type JsonObject, withEngine } from '../engine.ts';
import { entriesOf, form, strictly } from '../forms.ts';
import {
  build,
  buildParameters,
  findImage,
  insecureRegistry,
  inspectImage,
  load,
  pull,
  removeImages,
} from '../images.ts';

const buildOptions = form('a dictionary', (value) => strictly(buildParameters, entriesOf(value, '=')));

const params = {
  name: t.text,
  tag: t.text.optional().about('Needed with build and load.'),
  build: t.text.optional().about('A folder on the minion to build it from.'),
  load: t.text.optional().about('An archive that `docker save` wrote, which may be on the file server.'),
  force: flag.default(false).about('Pulls, builds or loads it even if it is there.'),
  insecure_registry: insecureRegistry,
  client_timeout: clientTimeout,
  dockerfile: buildParameters.dockerfile,
  saltenv: t.text.optional(),
  kwargs: buildOptions.optional().about('For a build: cache, rm and buildargs.'),
  sls: unsupported(null, 'Build the image from a Dockerfile.'),
  ...each('base pillarenv', moot('It matters only with sls.')),
  pillar: moot('It matters only with sls.').secret(),
};

function planPresent(args: InferFields<typeof params>, context: PlanContext): Plan | Promise<Plan> {
  const { name, tag, force } = args;
  if (args.build && args.load) return failed('Only one of build and load can be given');
  if ((args.build || args.load) && !tag) return failed('With build or load, a tag is needed');
  const image = tag ? `${name}:${tag}` : name;
  const verb = args.build ? 'built' : args.load ? 'loaded' : 'pulled';
  const obtain = (engine: ActingEngine): Promise<JsonObject> => {
    const options = args.kwargs ?? buildOptions.read(dict());
    if (args.build)
      return build(engine, args.build, image, { ...options, dockerfile: args.dockerfile ?? options.dockerfile });
    if (args.load && tag) return load(engine, args.load, { repository: name, tag }, args.saltenv ?? context.saltenv);
    return pull(engine, image);
  };
  return withEngine(
    context,
    async (engine) => {
      const old = await findImage(engine, image);
      if (old && !force) return unchanged(`The image ${image} is there`);
      return routine(
        planSteps(`The image ${image}`, [
          {
            verb,
            changes: { Image: image },
            async apply(acting) {
              const changes = await obtain(engine.actingFor(acting));
              const isSame = (await inspectImage(engine, image)).Id === old?.Id;
              return isSame ? { changes: {}, comment: `The image ${image} was ${verb}, and is the same` } : { changes };
            },
          },
        ]),
        Boolean(old),
      );
    },
    args.client_timeout,
  );
}

export function imageStates(): State[] {
  return [
    defineState({
      name: 'docker_image.present',
      summary: 'Make sure that the engine has an image. When a watched state changes, it is fetched or built again.',
      params,
      plan: planPresent,
      react: (args, context) => planPresent({ ...args, force: true }, context),
    }),
    defineState({
      name: 'docker_image.absent',
      summary: 'Make sure that no image has these names. An image that has another name stays under that.',
      params: {
        name: t.text.optional(),
        images: texts.optional().about('In place of the name.'),
        force: flag.default(false).about('Also if a stopped container was made from it.'),
      },
      plan: ({ name = '', images = [name], force }, context) =>
        withEngine(context, async (engine) => {
          const found = await Promise.all(images.map((image) => findImage(engine, image)));
          // The engine also takes the start of an id, by which a name such as `db` would find a stranger.
          const isMeant = (image: string, index: number): boolean =>
            !/^[0-9a-f]{1,11}$/.test(image) ||
            (found[index]?.RepoTags ?? []).some((tag) => `/${tag}`.endsWith(`/${image}:latest`));
          const present = images.filter((image, index) => found[index] && isMeant(image, index));
          if (present.length === 0) return unchanged(`There is no image ${images.join(', ')}`);
          return planSteps(present.join(', '), [
            {
              verb: 'removed',
              changes: { Tags: present },
              async apply(acting) {
                const { Errors, ...changes } = await removeImages(engine.actingFor(acting), present, force);
                const hasChanged = changes.Layers.length + changes.Tags.length > 0;
                return { changes: hasChanged ? changes : {}, result: !Errors, comment: Errors?.join('\n') };
              },
            },
          ]);
        }),
    }),
  ];
}
