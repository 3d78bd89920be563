import { readFile } from 'node:fs/promises';
import { type AnyNode, parse } from 'acorn';
import { type Plugin, transform } from 'esbuild';

/** A global array of hit counts, with one for each probe. */
export const COUNTERS = '__hits';

function isNode(value: unknown): value is AnyNode {
  return typeof value === 'object' && value !== null && 'type' in value;
}

/** The parts of a node that may or may not run. */
function branchesOf(node: AnyNode): (AnyNode | null | undefined)[] {
  if (node.type === 'IfStatement' || node.type === 'ConditionalExpression') return [node.consequent, node.alternate];
  if (node.type === 'LogicalExpression') return [node.right];
  if (node.type === 'SwitchCase') return [node.consequent[0]];
  return /Function|^(?:For|While|DoWhile|Catch)/.test(node.type) && 'body' in node && isNode(node.body)
    ? [node.body]
    : [];
}

function withProbes(code: string, probe: () => string): string {
  const insertions: [offset: number, text: string][] = [];
  function visit(node: AnyNode, parent?: AnyNode): void {
    let closer = '';
    if (parent && branchesOf(parent).includes(node)) {
      if (parent.type === 'SwitchCase') insertions.push([node.start, `${probe()};`]);
      else if (node.type === 'BlockStatement') insertions.push([node.start + 1, `${probe()};`]);
      else {
        closer = node.type.endsWith('Statement') ? '}' : ')';
        insertions.push([node.start, closer === '}' ? `{${probe()};` : `(${probe()},`]);
      }
    }
    for (const child of Object.values(node).flat()) if (isNode(child)) visit(child, node);
    if (closer) insertions.push([node.end, closer]);
  }
  visit(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }));
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([offset, text], index) => code.slice(insertions[index - 1]?.[0], offset) + text);
  return pieces.join('') + code.slice(insertions.at(-1)?.[0]);
}

/** Counts each entry to a function, a branch and a loop body in the files that match. */
export function instrument(files: RegExp): Plugin {
  let probes = 0;
  // A count must not wrap round to zero, which means "never reached".
  const probe = (): string => `${COUNTERS}[${++probes}] = ${COUNTERS}[${probes}] % 255 + 1`;
  return {
    name: 'instrument',
    setup(build) {
      build.onLoad({ filter: files }, async ({ path }) => {
        const { code } = await transform(await readFile(path, 'utf8'), { loader: 'ts' });
        return { contents: withProbes(code, probe), loader: 'js' };
      });
    },
  };
}

/** Those that the bundler kept: code that the target does not import has none. */
export function countProbes(bundle: string): number {
  return new Set(bundle.match(new RegExp(`${COUNTERS}\\[\\d+\\]`, 'g'))).size;
}
