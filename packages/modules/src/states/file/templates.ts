import { type Dict, dict, type Plain } from '@muster/values';
import type { SourceFile } from '../../files/contents.ts';
import { decodeText } from '../../files/text.ts';
import { renderText } from '../../rendering.ts';
import type { StateContext } from '../define.ts';
import { accumulatedFor } from './accumulated.ts';
import type { Templating } from './parameters.ts';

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
