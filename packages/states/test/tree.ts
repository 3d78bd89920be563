import { dumpJson, parseYaml, toValue } from '@muster/values';
import { CompileError, compileLow, Gatherer } from '../src/index.ts';

export const plain = (value) => JSON.parse(dumpJson(toValue(value)));

/** A state tree in memory. `files` maps `a/b.sls`, or `dev:a/b.sls` for another environment than base, to YAML. */
export function treeOf(files) {
  const entries = Object.entries(files).map(([name, text]) => {
    const [path, saltenv = 'base'] = name.split(':').reverse();
    return { saltenv, path, text, sls: path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.') };
  });
  const within = (saltenv) => entries.filter((entry) => entry.saltenv === saltenv);
  const render = (entry) => entry && { path: entry.path, data: parseYaml(entry.text) };
  return {
    environments: async () => [...new Set(entries.map(({ saltenv }) => saltenv))],
    slsNames: async (saltenv) => within(saltenv).map(({ sls }) => sls),
    renderSls: async (sls, saltenv) => render(within(saltenv).find((entry) => entry.sls === sls.replaceAll('/', '.'))),
    renderTop: async (path, saltenv) => render(within(saltenv).find((entry) => entry.path === path))?.data,
  };
}

/** Compiles `main.sls`, whose text may be given in place of the files. */
export async function compile(files, { ordersAsWritten = true } = {}) {
  const gatherer = new Gatherer(treeOf(typeof files === 'string' ? { 'main.sls': files } : files), ordersAsWritten);
  await gatherer.addSelection(new Map([['base', ['main']]]));
  return compileLow(gatherer.finish());
}

export async function problemsIn(work) {
  const error = await work.then(
    () => new Error('It was not refused'),
    (thrown) => thrown,
  );
  if (error instanceof CompileError) return error.problems;
  throw error;
}
