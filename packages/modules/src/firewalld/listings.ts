import { ExecutionError } from '@muster/host';
import { wordsOf } from './daemon.ts';

/** For each setting, the rest of its own line, and then the lines that are indented under it. */
export type Settings = Map<string, string[]>;

/** Reads `--list-all`, `--list-all-zones` or `--info-service`. A heading is a name, and maybe a note such as `(active)`. */
export function parseListing(output: string): Map<string, Settings> {
  const sections = new Map<string, Settings>();
  let settings: Settings | undefined;
  let lines: string[] | undefined;
  for (const line of output.split('\n').filter((each) => each.trim())) {
    const [, key, rest = ''] = /^ +([^:]+):(.*)/.exec(line) ?? [];
    if (/^\S/.test(line)) {
      settings = new Map();
      sections.set(line.trimEnd(), settings);
    } else if (line.startsWith('\t') && lines) {
      lines.push(line.trim());
    } else if (key !== undefined && settings) {
      lines = [rest.trim()];
      settings.set(key, lines);
    } else {
      throw new ExecutionError(`firewall-cmd printed a line that cannot be read: ${line}`);
    }
  }
  return sections;
}

/** The same, by the bare names. */
export function settingsByName(output: string): Map<string, Settings> {
  return new Map([...parseListing(output)].map(([heading, settings]) => [heading.replace(/ .*/, ''), settings]));
}

export function itemsOf(settings: Settings | undefined, key: string): string[] {
  const lines = settings?.get(key) ?? [];
  return key === 'rich rules' ? lines.filter(Boolean) : lines.flatMap(wordsOf);
}
