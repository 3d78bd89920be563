import { oneLine, runTool, withLine } from '@muster/host';
import { type MinionRuntime, type Observer, settingOf } from '@muster/runtime';
import { isList, Schema, str } from '@muster/values';

export const aliasTarget: Schema<string> = new Schema({
  expects: 'an address or a list of addresses',
  verbatim: 'scalars',
  convert: (value) => oneLine.traits.convert(isList(value) ? value.map(str).join(', ') : value) || undefined,
});

function pathOf(runtime: Observer): string {
  return settingOf(runtime, 'aliases.file') ?? '/etc/aliases';
}

/** An entry goes on in the lines after it that begin with white space. */
function entriesOf(runtime: Observer): string[] {
  const lines = runtime.host.readLines(pathOf(runtime));
  return lines.length === 0 ? [] : lines.join('\n').split(/\n(?![ \t]+[^\s#])/);
}

function partsOf(entry: string): { name?: string; target: string; comment: string } {
  const [, name, target = '', comment = ''] = /^([^\s:#]+)\s*:\s*(.*?)([ \t]+#[^\n]*)?$/s.exec(entry) ?? [];
  return { name, target: target.replace(/\s*\n\s*/g, ' ').trim(), comment };
}

export function mailAliases(runtime: Observer): Map<string, string> {
  return new Map(
    entriesOf(runtime)
      .map(partsOf)
      .flatMap(({ name, target }) => (name ? [[name, target]] : [])),
  );
}

/** Without a target, the alias is removed. */
export async function setMailAlias(runtime: MinionRuntime, name: string, target: string | undefined): Promise<void> {
  const entries = entriesOf(runtime);
  const before = runtime.host.readSystemFile(pathOf(runtime));
  const isOwn = (entry: string): boolean => partsOf(entry).name === name;
  const line = `${name}: ${target}${partsOf(entries.find(isOwn) ?? '').comment}`;
  await runtime.host.writeLines(
    pathOf(runtime),
    target === undefined ? entries.filter((entry) => !isOwn(entry)) : withLine(entries, isOwn, line),
  );
  if (!runtime.host.hasTool('newaliases')) return;
  await runTool(runtime, ['newaliases']).catch(async (error) => {
    // Otherwise the next run would find the alias in the file, though the mail server does not know it.
    await runtime.host.writeSystemFile(pathOf(runtime), before);
    throw error;
  });
}
