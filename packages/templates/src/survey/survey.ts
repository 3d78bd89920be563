// A survey is the static analysis behind `muster check`: it reads a template without rendering it. `uses.ts` lists the
// functions, files, filters and tests that the template needs. `sketch.ts` writes sketches, which are texts that the
// template might produce, with a placeholder for each expression, so that every branch can be checked as YAML.
import { type Dict, messageOf, type Value } from '@muster/values';
import type { TemplateSource } from '../context.ts';
import { withoutByteOrderMark } from '../engine/loader.ts';
import { RenderError, SyntaxFault } from '../errors.ts';
import { readHeader, readOptions } from '../syntax/options.ts';
import { TemplateParser } from '../syntax/parser.ts';
import { Tokenizer } from '../syntax/tokenizer.ts';
import { Constants } from './nodes.ts';
import { type Sketch, sketchesOf } from './sketch.ts';
import { type Use, usesIn } from './uses.ts';

export interface Survey {
  readonly uses: readonly Use[];
  sketches(): Sketch[];
}

/** What can be told of a template without rendering it. `variables` are those that every render would have. */
export function surveyTemplate(
  source: TemplateSource,
  variables: ReadonlyMap<string, Value>,
  jinjaOptions: Dict,
): Survey {
  const text = withoutByteOrderMark(source.text);
  const header = readHeader(text);
  const placed = <T>(work: () => T): T => {
    try {
      return work();
    } catch (cause) {
      throw new RenderError(
        messageOf(cause),
        { source, line: cause instanceof SyntaxFault ? cause.line : 1 },
        { cause },
      );
    }
  };
  return placed(() => {
    const options = readOptions(jinjaOptions, header?.settings);
    const root = new TemplateParser(new Tokenizer(header?.rest ?? text, options, header?.line)).parse();
    const constants = new Constants(root, variables);
    return { uses: usesIn(root, constants), sketches: () => placed(() => sketchesOf(root, text, constants)) };
  });
}
