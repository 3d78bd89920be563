// PillarStack: a configuration file is a template that lists YAML files, which are templates too and are merged in
// order. Each sees as `stack` what those before it gave. The list is often made from grains, which a minion chooses, so
// what it prints may name a file but never add a line, a wildcard or a step upwards.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findPaths, minionPaths, withOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { type ExternalPillar, type MinionRuntime, oneOrMore, optionsOf, renderText } from '@muster/runtime';
import { Insulation } from '@muster/templates';
import { localFiles, pillarLinks, SERVE_ALL } from '@muster/trees';
import {
  type Dict,
  deepCopy,
  dict,
  isDict,
  isList,
  messageOf,
  parseYaml,
  str,
  t,
  traverse,
  type Value,
} from '@muster/values';
import { stacked } from './stack-merging.ts';

const ANY_ENVIRONMENT = '__env__';

/** A file, a list of files, or files by the value of a grain, a pillar key or an option. */
function readArguments(argument: Value) {
  if (!isDict(argument)) return { files: oneOrMore.read(argument), choices: [] };
  const choices = Array.from(argument, ([matcher, byValue]) => {
    const [, source, key = ''] = /^(pillar|grains|opts):(.+)/s.exec(str(matcher)) ?? [];
    if (!source) throw new ExecutionError(`${str(matcher)} must begin with pillar:, grains: or opts:`);
    const entries = [...t.dict.readAt(str(matcher), byValue)];
    return {
      source,
      key,
      files: new Map(entries.map(([value, files]) => [value, oneOrMore.readAt(str(value), files)])),
    };
  });
  return { files: [], choices };
}

function configurationFiles(runtime: MinionRuntime, argument: Value, pillar: Dict): string[] {
  const { config, grains } = runtime;
  const environment = config.pillarenv ?? config.saltenv ?? 'base';
  const { files, choices } = readArguments(argument);
  const chosen = choices.flatMap(({ source, key, files: byValue }) => {
    const value = traverse(source === 'pillar' ? pillar : source === 'grains' ? grains : config.opts, key) ?? null;
    return byValue.get(value) ?? (value === environment ? byValue.get(ANY_ENVIRONMENT) : undefined) ?? [];
  });
  return [...files, ...chosen].flatMap((path) => {
    if (!path.includes(ANY_ENVIRONMENT)) return [path];
    if (!/^\w[\w.@+-]*$/.test(environment)) throw new ExecutionError("the environment's name cannot be part of a path");
    // Not every environment needs a stack.
    return [path.replaceAll(ANY_ENVIRONMENT, environment)].filter((each) => existsSync(each));
  });
}

function yamlOrText(text: string): Value {
  try {
    return parseYaml(text);
  } catch {
    return text;
  }
}

/** The rendered configuration is a YAML list, or else has a pattern on each line. */
function patternsIn(text: string, insulation: Insulation): string[] {
  const parsed = yamlOrText(text);
  const printed = isList(parsed) ? undefined : insulation.restore(parsed);
  const items = isList(parsed) ? parsed : isList(printed) ? printed : text.split('\n');
  const special = (item: string): number => item.split(/[*?[\n]/).length;
  return items.flatMap((item) => {
    const pattern = insulation.restoreText(item).trim();
    if (pattern === '' || pattern.startsWith('#')) return [];
    if (special(pattern) > special(isList(printed) ? '' : str(item)))
      throw new ExecutionError('a value that it prints holds a wildcard or a line break');
    if (pattern.split('/').includes('..')) throw new ExecutionError("a path in it has a step '..'");
    return [pattern];
  });
}

async function applyStack(runtime: MinionRuntime, file: string, pillar: Dict, before: Dict): Promise<Dict> {
  const { grains, log } = runtime;
  const folder = dirname(file);
  // PillarStack uses Jinja with its own defaults.
  const plainJinja = { allow_undefined: true, jinja_env: {}, jinja_trim_blocks: false, jinja_lstrip_blocks: false };
  const config = withOptions(runtime.config, dict(plainJinja));
  const cache = join(minionPaths(config).cacheDir, 'pillar');
  const files = localFiles(new Map([['base', [folder]]]), SERVE_ALL, cache, log, pillarLinks(config));
  const own = { ...runtime, config, pillar, services: { ...runtime.services, files } };
  const common = {
    __opts__: optionsOf(runtime),
    __grains__: grains,
    minion_id: config.id,
    pillarenv: config.pillarenv ?? null,
  };
  let stack = before;
  let current = file;
  const render = (insulation?: Insulation): Promise<string> => {
    const variables = dict(common).set('stack', stack).set('ymlpath', current);
    const text = readFileSync(current);
    return renderText(own, {
      engine: 'jinja',
      text,
      path: relative(folder, current),
      saltenv: 'base',
      variables,
      insulation,
      stackFile: file,
    });
  };
  try {
    const insulation = new Insulation();
    const paths = patternsIn(await render(insulation), insulation).flatMap((pattern) => {
      if (relative(folder, resolve(folder, pattern)).split('/')[0] === '..')
        throw new ExecutionError('a path in it is outside its folder');
      return findPaths(folder, pattern).filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    });
    for (current of paths) {
      const layer = parseYaml(await render()) ?? dict();
      if (!isDict(layer)) throw new ExecutionError('it is not a dictionary');
      // A copy, since YAML's aliases share what a later template may change in place.
      stack = stacked(stack, deepCopy(layer));
    }
    return stack;
  } catch (cause) {
    throw new ExecutionError(`${current === file ? basename(file) : relative(folder, current)}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

export const stackPillar: ExternalPillar = {
  name: 'stack',
  check: readArguments,
  open:
    ({ runtime }) =>
    async (argument, pillar) => {
      let stack = dict();
      for (const file of configurationFiles(runtime, argument, pillar))
        stack = await applyStack(runtime, resolve(file), pillar, stack);
      return stack;
    },
};
