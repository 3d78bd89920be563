// Reads the output of iptables-save into the form that Salt gives it.

type Rule = Record<string, string[]>;
type Chain = {
  policy: string;
  'packet count': string;
  'byte count': string;
  rules: Rule[];
  rules_comment: Record<string, Rule>;
};

/** Any other option is named as it is written, without its dashes. */
const NAMES: Readonly<Record<string, string>> = {
  '-p': 'protocol',
  '-s': 'source',
  '-d': 'destination',
  '-j': 'jump',
  '-g': 'goto',
  '-i': 'in-interface',
  '-o': 'out-interface',
  '-f': 'fragment',
  '-m': 'match',
  '--sport': 'source_port',
  '--dport': 'destination_port',
  '--sports': 'source-ports',
  '--dports': 'destination-ports',
};
/** What follows these is free text, even if it looks like an option. */
const TAKES_TEXT = /^--(comment|string|\w+-prefix)$/;

/** Unlike a shell, iptables has only double quotes, and escapes single ones between them. */
function wordsOf(line: string): string[] {
  return [...line.matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)].map(
    ([word, quoted]) => quoted?.replace(/\\(.)/g, '$1') ?? word,
  );
}

/** Each option has a list, with an item for each time that it occurs. A negated item starts with `!`. */
function ruleOf(words: readonly string[]): Rule {
  const options: [string, string[]][] = [];
  // Of the last option, and of the next.
  let [isNegated, willBeNegated] = [false, false];
  for (const word of words) {
    const [option = '', values = []] = options.at(-1) ?? [];
    const isText = TAKES_TEXT.test(option) && values.length === Number(isNegated);
    if (!isText && word === '!') willBeNegated = true;
    else if (isText || !/^--?[a-z]/i.test(word)) values.push(word);
    else {
      [isNegated, willBeNegated] = [willBeNegated, false];
      options.push([word, isNegated ? ['!'] : []]);
    }
  }
  const rule: Rule = {};
  for (const [option, values] of options) {
    const name = NAMES[option] ?? option.replace(/^-+/, '');
    rule[name] = [...(rule[name] ?? []), values.join(' ')];
  }
  return rule;
}

/** Gives the chains of each table. */
export function parseSaved(lines: readonly string[]): Record<string, Record<string, Chain>> {
  const tables: Record<string, Record<string, Chain>> = {};
  let chains: Record<string, Chain> = {};
  for (const line of lines) {
    if (line.startsWith('*')) {
      chains = {};
      tables[line.slice(1)] = chains;
    } else if (line.startsWith(':')) {
      const [, name = '', policy = '', packets = '', bytes = ''] = /^:(\S+) (\S+) \[(\d+):(\d+)\]/.exec(line) ?? [];
      chains[name] = { policy, 'packet count': packets, 'byte count': bytes, rules: [], rules_comment: {} };
    } else if (line.startsWith('-A ')) {
      const [, name = '', ...words] = wordsOf(line);
      const [chain, rule] = [chains[name], ruleOf(words)];
      chain?.rules.push(rule);
      if (chain && rule.comment?.[0] !== undefined) chain.rules_comment[rule.comment[0]] = rule;
    }
  }
  return tables;
}
