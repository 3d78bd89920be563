// The engine compiles each node of a parsed template to a closure, and generates no JavaScript source. A compiled
// template holds nothing of any one render, so it is cached by its text. The state of a render is in a `Run`, and its
// variables are in scopes. A closure returns a promise only when it has to wait, as for a call of `salt[...]`, so most
// of a render is synchronous.
import type { JinjaOptions } from '../syntax/options.ts';
import { TemplateParser } from '../syntax/parser.ts';
import { Tokenizer } from '../syntax/tokenizer.ts';
import type { CompiledTemplate } from './scope.ts';
import { compileStatement } from './statements.ts';

/** In characters of source. A compiled template takes some tens of bytes for each. */
const CACHE_SIZE = 2 * 1024 * 1024;

/** By text, the most recently used last. `settings` tells whether it was compiled under the same options. */
const cache = new Map<string, { readonly settings: string; readonly template: CompiledTemplate }>();
let cachedCharacters = 0;

function forget(text: string): void {
  if (cache.delete(text)) cachedCharacters -= text.length;
}

function compile(text: string, options: JinjaOptions, removedLine: number | undefined): CompiledTemplate {
  const parser = new TemplateParser(new Tokenizer(text, options, removedLine));
  const body = compileStatement(parser.parse());
  const blocks = Array.from(parser.blocks.values(), ({ name, isRequired, body: block }) => {
    return [name, { isRequired, body: compileStatement(block) }] as const;
  });
  return { body, blocks: new Map(blocks) };
}

/** `removedLine` is where a header was cut out of the text. */
export function compileTemplate(text: string, options: JinjaOptions, removedLine?: number): CompiledTemplate {
  const settings = JSON.stringify([Object.values(options), removedLine]);
  const known = cache.get(text);
  const entry = known?.settings === settings ? known : { settings, template: compile(text, options, removedLine) };
  forget(text);
  cache.set(text, entry);
  cachedCharacters += text.length;
  for (const oldest of cache.keys()) {
    if (cachedCharacters <= CACHE_SIZE) break;
    forget(oldest);
  }
  return entry.template;
}
