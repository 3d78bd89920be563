import { messageOf } from '@muster/values';
import type { TemplateContext, TemplateSource } from './context.ts';
import { compileTemplate } from './engine/compile.ts';
import { TreeLoader, withoutByteOrderMark } from './engine/loader.ts';
import { Output } from './engine/output.ts';
import { renderPage } from './engine/page.ts';
import { Run } from './engine/run.ts';
import { RenderError } from './errors.ts';
import { type Header, type JinjaOptions, readHeader, readOptions } from './syntax/options.ts';

function optionsFor(source: TemplateSource, context: TemplateContext, header: Header | undefined): JinjaOptions {
  try {
    return readOptions(context.jinjaOptions, header?.settings);
  } catch (cause) {
    throw new RenderError(messageOf(cause), { source, line: header?.line ?? 1 }, { cause });
  }
}

/** The rendered text, with a record of where each part of it came from. */
export async function renderToOutput(
  source: TemplateSource,
  context: TemplateContext,
  isYaml = false,
): Promise<Output> {
  const text = withoutByteOrderMark(source.text);
  const header = readHeader(text);
  const options = optionsFor(source, context, header);
  const loader = new TreeLoader(context, options);
  const run = new Run(source, context, options, loader);
  run.output = new Output(true, isYaml);
  try {
    await renderPage(compileTemplate(header?.rest ?? text, options, header?.line), run, loader.variables);
  } catch (error) {
    throw run.located(error);
  }
  // Jinja drops a template's last newline. Salt gives one back to the outermost.
  if (text.endsWith('\n')) run.output.text += '\n';
  return run.output;
}

export async function renderJinja(source: TemplateSource, context: TemplateContext): Promise<string> {
  // Some programs need the byte order mark of their file.
  return (source.text.startsWith('\ufeff') ? '\ufeff' : '') + (await renderToOutput(source, context)).text;
}
