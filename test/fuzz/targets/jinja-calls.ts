import { checkTemplate } from '../jinja-check.ts';
import { FILTERS, FUNCTIONS, METHODS, OPERATORS, TESTS, VALUES } from '../jinja-words.ts';
import type { FuzzTarget } from '../target.ts';

const MAX_STEPS = 3;

/** Each byte is one choice in a well-formed expression, since changed text seldom gets past the parser. */
function expressionFrom(input: Buffer): string {
  let at = 0;
  const choice = (count: number): number => (input[at++] ?? 0) % count;
  const pick = (words: readonly string[]): string => words[choice(words.length)] ?? '';
  const value = (): string => `(${pick(VALUES)})`;
  const values = (): string => Array.from({ length: choice(4) }, value).join(', ');
  const filter = (subject: string): string => `${subject}|${pick(FILTERS)}(${values()})`;
  const steps = [
    filter,
    (subject: string) => `${subject}.${pick(METHODS)}(${values()})`,
    (subject: string) => `${subject} ${pick(OPERATORS)} ${value()}`,
    (subject: string) => `${subject} is ${pick(TESTS)}(${values()})`,
    (subject: string) => `${subject}[${values().replaceAll(', ', ':') || 0}]`,
    (subject: string) => `${pick(FUNCTIONS)}(${subject}, ${values()})`,
    (subject: string) => `${subject}|list`,
    filter,
  ];
  let expression = value();
  for (let count = 0; count < MAX_STEPS && at < input.length; count++) {
    expression = `(${steps[choice(steps.length)]?.(expression)})`;
  }
  return expression;
}

export const target: FuzzTarget = {
  covers: /templates\/src\/(filters|python)\/.*\.ts$/,
  seeds: [...FILTERS.map((_, index) => Buffer.of(index % 5, 0, index, index % 2, 1)), Buffer.of(0, 1, 1, 1, 1)],
  words: [Buffer.of(0), Buffer.of(6)],
  check: (input) => checkTemplate(`{{ ${expressionFrom(input)} }}`),
};
