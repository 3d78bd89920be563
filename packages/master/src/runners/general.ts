import type { MasterConfig } from '@muster/config';
import { eventTag, pause } from '@muster/protocol';
import { type Callable, documentationOf } from '@muster/runtime';
import { globMatch, MusterError, t, traverse } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import { type Runner, runnerDefiner } from './context.ts';
import type { CustomRunners } from './custom.ts';

export interface GeneralParts {
  readonly config: Pick<MasterConfig, 'opts'>;
  readonly bus: Pick<EventBus, 'fire'>;
  readonly customRunners: Pick<CustomRunners, 'summaries'>;
  /** These two are only described, never called. */
  readonly runners: ReadonlyMap<string, Callable<never>>;
  readonly wheel: ReadonlyMap<string, Callable<never>>;
}

const defineRunner = runnerDefiner<GeneralParts>();

export const generalRunners: Runner<GeneralParts>[] = [
  defineRunner({
    name: 'event.send',
    summary: "Put an event on the master's bus.",
    example: "shop/deploy '{release: 7}'",
    params: { tag: eventTag, data: t.dict.optional() },
    async run({ tag, data }, { bus, cause }) {
      await bus.fire(tag, data ?? {}, cause);
      return true;
    },
  }),
  defineRunner({
    name: 'state.event',
    summary: 'Print events as they happen: the tag, a tab, and the data as JSON.',
    example: "'salt/presence/*' count=1",
    params: {
      tagmatch: t.text.default('*').about('A glob for the tags to print.'),
      count: t.int.default(-1).about('Stop after this many.'),
      quiet: t.boolean.default(false).about('Only wait, and print nothing.'),
    },
    options: {
      pretty: t.boolean.default(false).about('Indent the JSON.'),
      since: t.text.optional().about('Begin after this cursor, or at the `oldest` event kept.'),
      cursors: t.boolean.default(false).about("Print each event's cursor as a third column."),
    },
    run() {
      throw new MusterError(
        'NOT_SUPPORTED',
        'state.event prints as it goes: run it with salt-run, or use client.events()',
      );
    },
  }),
  defineRunner({
    name: 'doc.runner',
    summary: 'Give the documentation of the runners.',
    params: { name: t.text.default('*').about('A runner, a module or a glob.') },
    run({ name }, { runners, customRunners }) {
      const builtin = [...runners].map(([full, runner]) => [full, documentationOf(runner, 'salt-run')] as const);
      const pages = [...builtin, ...customRunners.summaries()];
      return new Map(pages.filter(([full]) => globMatch(name, full) || full.startsWith(`${name}.`)));
    },
  }),
  defineRunner({
    name: 'doc.wheel',
    summary: 'Give the documentation of the wheel functions.',
    run: (_, { wheel }) => new Map([...wheel].map(([name, each]) => [name, documentationOf(each, null)])),
  }),
  defineRunner({
    name: 'config.get',
    hasSecretReturn: true,
    summary: "Give an option of the master's configuration.",
    example: 'file_roots:base',
    params: { key: t.text, default: t.any.default(''), delimiter: t.text.default(':') },
    run(args, { config }) {
      const found = traverse(config.opts, args.key, args.delimiter);
      return found === undefined ? args.default : found;
    },
  }),
  defineRunner({
    name: 'test.arg',
    summary: 'Give back the arguments.',
    rest: t.any,
    keywords: true,
    readOnly: true,
    run: ({ rest, keywords }) => ({ args: rest, kwargs: keywords }),
  }),
  defineRunner({
    name: 'test.sleep',
    summary: 'Wait, then return True.',
    params: { s_time: t.number.default(10).about('Seconds.') },
    run: ({ s_time }) => pause(s_time * 1000).then(() => true),
  }),
];
