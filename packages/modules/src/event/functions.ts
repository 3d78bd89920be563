import { ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, unsupported, withJobKeywords } from '@muster/runtime';
import { type Dict, dict, isList, isSwitchedOn, t, type Value } from '@muster/values';

/** All of `source` for True, the named keys of it for a list, and nothing for a false value. */
function attachment(source: Dict, wanted: Value): Dict | undefined {
  if (!isSwitchedOn(wanted)) return undefined;
  return isList(wanted) ? new Map([...source].filter(([key]) => wanted.includes(key))) : source;
}

export function eventFunctions(): ExecutionFunction[] {
  const tag = t.text.refined('a tag that is not empty', (text) => text || undefined);
  const preload = unsupported(null, 'The master alone says whose event it is.');
  const attach = t.any.default(false).about('True to attach all of it, or a list of the keys to attach.');
  return [
    defineFunction({
      name: 'event.send',
      summary: "Put an event on the master's bus. Further keywords join its data.",
      example: "shop/deploy/done '{release: 7}'",
      params: {
        tag,
        data: t.dict.optional(),
        preload,
        with_env: attach,
        with_grains: attach,
        with_pillar: attach,
        with_env_opts: flag.default(false).about('Attaches saltenv and pillarenv.'),
      },
      keywords: true,
      async run(bound, context) {
        const { opts } = context.config;
        const attached = dict({
          environ: attachment(dict(process.env), bound.with_env),
          grains: attachment(context.grains, bound.with_grains),
          pillar: attachment(context.pillar, bound.with_pillar),
          saltenv: bound.with_env_opts ? (opts.get('saltenv') ?? null) : undefined,
          pillarenv: bound.with_env_opts ? (opts.get('pillarenv') ?? null) : undefined,
        });
        const data = new Map([...attached, ...withJobKeywords(bound.keywords, context), ...(bound.data ?? [])]);
        await context.services.events.send(bound.tag, data);
        return true;
      },
    }),
    defineFunction({
      name: 'event.fire',
      summary: "Put an event on the minion's own bus. It fails if no daemon runs.",
      example: "'{level: 3}' app/drain",
      params: { data: t.dict, tag },
      async run(bound, { services }) {
        if (await services.events.fire(bound.tag, bound.data)) return true;
        throw new ExecutionError("The minion's daemon is not running, so it has no bus");
      },
    }),
    defineFunction({
      name: 'event.fire_master',
      summary: "Put an event with exactly this data on the master's bus.",
      example: "'{release: 7}' shop/deploy/done",
      params: { data: t.any, tag, preload },
      async run(bound, { services }) {
        await services.events.send(bound.tag, bound.data);
        return true;
      },
    }),
  ];
}
