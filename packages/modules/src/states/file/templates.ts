import { type Dict, dict, type InferFields, type Plain, t } from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { openSource, type SourceFile, sourceList } from '../../files/contents.ts';
import { texts } from '../../files/parameters.ts';
import { decodeText } from '../../files/text.ts';
import { renderText } from '../../rendering.ts';
import type { StateContext } from '../define.ts';
import { accumulatedFor } from './accumulated.ts';
import { type Templating, templating, verification } from './parameters.ts';

/** What a state's template sees besides Salt's globals. */
export function templateVariables(
  { defaults, context: given }: Templating,
  context: StateContext,
  own: Record<string, Plain | undefined> = {},
): Dict {
  const accumulator = typeof own.name === 'string' ? accumulatedFor(context, own.name) : undefined;
  return new Map([...dict({ ...own, accumulator }), ...(defaults ?? []), ...(given ?? [])]);
}

export async function renderSource(
  file: SourceFile,
  engine: string,
  variables: Dict,
  context: StateContext,
): Promise<string> {
  const text = decodeText(await file.read());
  return renderText(context, { text, engine, variables, path: file.tree?.path, saltenv: context.saltenv });
}

/** For the states that put text from files into a part of another. */
export const textSources = {
  source: sourceList.default([]).about('A file that holds the text, or a list of which the first found is used.'),
  sources: texts.default([]).about('Several files, all of which are used.'),
  source_hashes: texts.default([]).about('The checksums of sources, in their order.'),
  ...verification,
  ...templating,
  template: t
    .custom('the name of an engine, or False', (value) => (value === false ? '' : t.string.traits.convert(value)))
    .default('jinja')
    .about('The engine that renders the sources. With False, none does.'),
};

export async function sourcedTexts(
  args: InferFields<typeof textSources> & { readonly name: string },
  context: StateContext,
): Promise<string[]> {
  const { name, source, sources, source_hashes, template } = args;
  if (source.length > 0 && sources.length > 0) throw new ExecutionError('source and sources exclude each other');
  const lists =
    source.length > 0 ? [source] : sources.map((each, index) => [{ source: each, hash: source_hashes[index] }]);
  const found: string[] = [];
  for (const candidates of lists) {
    const file = await openSource(context, candidates, { ...args, saltenv: context.saltenv });
    const variables = templateVariables(args, context, { name, source: file.source });
    found.push(template ? await renderSource(file, template, variables, context) : decodeText(await file.read()));
  }
  return found;
}
