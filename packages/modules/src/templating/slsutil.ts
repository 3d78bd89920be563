import { posix } from 'node:path';
import { ExecutionError } from '@muster/host';
import {
  anyValue,
  count,
  defineFunction,
  deserialize,
  type ExecutionFunction,
  flag,
  mergeByStrategy,
  parseSource,
  readSource,
  renderData,
  serialize,
  strategyFor,
  textList,
  updateInPlace,
} from '@muster/runtime';
import { dict, isTruthy, str, t } from '@muster/values';

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(/\s+/).filter(Boolean)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(...(word.match(new RegExp(`.{1,${width}}`, 'gu')) ?? []));
  }
  return lines;
}

function bannerFunction(): ExecutionFunction {
  return defineFunction({
    name: 'slsutil.banner',
    summary: 'Make a comment block that says that a file is managed.',
    params: {
      width: count.default(72),
      commentchar: t.text.default('#'),
      borderchar: t.text.default('#'),
      blockstart: t.text.optional(),
      blockend: t.text.optional(),
      title: t.text.defaultIfEmpty('THIS FILE IS MANAGED BY SALT - DO NOT EDIT'),
      text: t.text.defaultIfEmpty('Changes made here by hand will be lost at the next state run.'),
      newline: flag.default(false),
    },
    run({ width, commentchar, borderchar, blockstart, blockend, title, text, newline }) {
      const [left, right] = [commentchar.trimEnd(), commentchar.trim()];
      const inner = width - left.length - right.length - 2;
      if (inner <= 0) throw new ExecutionError('the width leaves no room for text');
      const framed = (line: string): string => `${left} ${line.padEnd(inner)} ${right}`;
      const centred = (line: string): string => {
        const room = inner - line.length;
        return framed(' '.repeat((room >> 1) + (room & inner & 1)) + line);
      };
      const border = commentchar + borderchar.slice(0, 1).repeat(width - left.length - right.length) + right;
      const spacer = commentchar + ' '.repeat(Math.max(0, width - commentchar.length * 2)) + commentchar;
      const body = [
        border,
        spacer,
        ...wrap(title, inner).map(centred),
        spacer,
        ...wrap(text, inner).map(framed),
        border,
      ];
      return [blockstart, ...body, blockend].filter((line) => line !== undefined).join('\n') + (newline ? '\n' : '');
    },
  });
}

export function slsutilFunctions(): ExecutionFunction[] {
  const merge_lists = flag.default(false).about('Joins lists instead of replacing them.');
  const mergeOptions = {
    strategy: t.text.defaultIfEmpty('smart'),
    renderer: t.text.defaultIfEmpty('yaml').about('With yamlex, the smart strategy is aggregate.'),
    merge_lists,
  };
  const saltenv = t.text.defaultIfEmpty('base');
  return [
    bannerFunction(),
    defineFunction({
      name: 'slsutil.renderer',
      hasSecretReturn: true,
      summary: 'Render a file or a text through a renderer pipeline. Other keywords become its variables.',
      example: 'salt://nginx/map.jinja default_renderer=jinja',
      params: { path: t.text.optional(), string: t.text.optional(), default_renderer: t.text.default('jinja|yaml') },
      keywords: true,
      readOnly: true,
      async run({ path, string, default_renderer: pipeline, keywords: variables }, context) {
        if ((path === undefined) === (string === undefined)) throw new ExecutionError('give either path or string');
        const named = variables.get('saltenv');
        const environment = named ? str(named) : undefined;
        if (path === undefined)
          return renderData(context, { text: string ?? '', pipeline, variables, saltenv: environment });
        const contents = await readSource(context, path, environment);
        const source = parseSource(context, path, environment);
        if (!contents) {
          if (source.kind === 'url') throw new ExecutionError(`there is no file ${path}`);
          // Trees render optional files this way.
          context.log.error(`slsutil.renderer: there is no file ${path}`);
          return new Map();
        }
        const place = source.kind === 'salt' ? source : { path, saltenv: environment };
        return renderData(context, { ...place, text: contents, pipeline, variables });
      },
    }),
    defineFunction({
      name: 'slsutil.update',
      summary: 'Lay one dictionary over another, changing the first, and return it.',
      params: { dest: t.dict, upd: t.dict, recursive_update: flag.default(true), merge_lists },
      run({ dest, upd, recursive_update, merge_lists: mergeLists }) {
        if (recursive_update) return updateInPlace(dest, upd, mergeLists);
        for (const [key, value] of upd) dest.set(key, value);
        return dest;
      },
    }),
    defineFunction({
      name: 'slsutil.merge',
      summary: 'Return one dictionary laid over another.',
      params: { obj_a: t.dict, obj_b: t.dict, ...mergeOptions },
      run: (bound) =>
        mergeByStrategy(bound.obj_a, bound.obj_b, strategyFor(bound.strategy, bound.renderer), bound.merge_lists),
    }),
    defineFunction({
      name: 'slsutil.merge_all',
      summary: 'Return a list of dictionaries merged, the last one winning.',
      params: { lst: t.list(t.dict), ...mergeOptions },
      run: (bound) =>
        bound.lst.reduce(
          (merged, next) =>
            mergeByStrategy(merged, next, strategyFor(bound.strategy, bound.renderer), bound.merge_lists),
          dict(),
        ),
    }),
    defineFunction({
      name: 'slsutil.serialize',
      summary: "Write a value in a format such as yaml or json. Other keywords are the format's options.",
      params: { serializer: t.text, obj: t.any },
      keywords: true,
      readOnly: true,
      run: ({ serializer, obj, keywords }) => serialize(serializer, obj, keywords),
    }),
    defineFunction({
      name: 'slsutil.deserialize',
      summary: 'Read a text in a format such as yaml or json.',
      params: { serializer: t.text, stream_or_string: t.text },
      run: ({ serializer, stream_or_string }) => deserialize(serializer, stream_or_string),
    }),
    defineFunction({
      name: 'slsutil.boolstr',
      summary: 'Spell a truth value as a configuration file wants it.',
      params: {
        value: t.any,
        true: anyValue('true', 'For a true value.'),
        false: anyValue('false', 'For a false one.'),
      },
      run: (bound) => (isTruthy(bound.value) ? bound.true : bound.false),
    }),
    defineFunction({
      name: 'slsutil.file_exists',
      summary: 'Say whether the state tree has a file.',
      params: { path: t.text, saltenv },
      run: async (bound, { services }) => (await services.files.stat(bound.path, bound.saltenv)) !== undefined,
    }),
    defineFunction({
      name: 'slsutil.dir_exists',
      summary: 'Say whether the state tree has a folder.',
      params: { path: t.text, saltenv },
      run: async (bound, { services }) =>
        (await services.files.list(bound.saltenv, bound.path)).dirs.includes(bound.path),
    }),
    defineFunction({
      name: 'slsutil.findup',
      summary: 'Find the nearest of some files in a folder of the state tree or above it.',
      params: { startpath: t.text.default(''), filenames: textList, saltenv },
      async run({ startpath, filenames, saltenv: environment }, { services }) {
        const parts = startpath.split('/').filter(Boolean);
        for (let depth = parts.length; depth >= 0; depth--) {
          for (const path of filenames.map((name) => posix.join(...parts.slice(0, depth), name))) {
            if (await services.files.stat(path, environment)) return path;
          }
        }
        throw new ExecutionError(`none of ${filenames.join(', ')} is in or above ${startpath || 'the root'}`);
      },
    }),
  ];
}
