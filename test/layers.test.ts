import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const PACKAGES = fileURLToPath(new URL('../packages', import.meta.url));

/** What each package may import. */
const ALLOWED = {
  cli: 'access api check master minion modules custom runtime host client protocol config values',
  api: 'access runtime host client protocol config values',
  check: 'modules custom runtime trees states templates config values',
  master: 'access modules custom runtime trees host client salt-link templates protocol config targeting values',
  minion: 'modules custom runtime trees host salt-link protocol config targeting values',
  modules: 'custom runtime trees host states templates protocol config targeting values',
  custom: 'runtime host states templates protocol config targeting values',
  runtime: 'trees host states templates protocol config targeting values',
  access: 'host protocol config targeting values',
  trees: 'host protocol config values',
  host: 'protocol config values',
  'salt-link': 'protocol config values',
  client: 'protocol config values',
  states: 'targeting values',
  templates: 'values',
  protocol: 'config values',
  config: 'values',
  targeting: 'values',
  values: '',
};

const packages = Object.keys(ALLOWED);
const textOf = (file) => readFileSync(join(PACKAGES, file), 'utf8');

/** Source files by their path within `packages`, each with the source files that it imports, also for types alone. */
const imports = new Map(
  packages
    .flatMap((name) => ['src', 'dashboard'].map((folder) => join(name, folder)))
    .filter((folder) => existsSync(join(PACKAGES, folder)))
    .flatMap((folder) => readdirSync(join(PACKAGES, folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
    .map((file) => {
      const targets = [...textOf(file).matchAll(/(?:from |import\(|import )'(@muster\/[^']+|\.[^']+\.tsx?)'/g)];
      const pathOf = (target) =>
        target.startsWith('.')
          ? relative(PACKAGES, resolve(PACKAGES, dirname(file), target))
          : `${target.slice('@muster/'.length)}/src/index.ts`;
      return [file, targets.map(([, target]) => pathOf(target))];
    }),
);

const links = [...imports].flatMap(([from, targets]) => targets.map((to) => ({ from, to })));
const shown = ({ from, to }) => `${from} imports ${to}`;
const packageOf = (file) => file.split('/')[0];
const domainOf = (file) => /^modules\/src\/([^/]+)\//.exec(file)?.[1];

test('every package has a list', () => {
  expect(readdirSync(PACKAGES).sort()).toEqual(packages.toSorted());
});

test.each(packages)('%s imports only the packages on its list, through their entry files', (name) => {
  const entries = ALLOWED[name].split(' ').map((each) => `${each}/src/index.ts`);
  const outward = links.filter(({ from, to }) => packageOf(from) === name && packageOf(to) !== name);
  expect(outward.filter(({ to }) => !entries.includes(to)).map(shown)).toEqual([]);
});

test("domains meet only through each other's entry file", () => {
  const inward = links.filter(({ from, to }) => domainOf(to) && domainOf(to) !== domainOf(from));
  expect(inward.length).toBeGreaterThan(0);
  expect(inward.filter(({ to }) => to !== `modules/src/${domainOf(to)}/index.ts`).map(shown)).toEqual([]);
});

test('every domain is in the registry', () => {
  const domains = new Set([...imports.keys()].map(domainOf).filter(Boolean));
  expect(new Set(imports.get('modules/src/registry.ts').map(domainOf).filter(Boolean))).toEqual(domains);
});

// The build runs a file only when one of its exports is used, and copies each export once.
test('no file is imported for its effects, or exports a variable that can change', () => {
  expect([...imports.keys()].filter((file) => /^(import '|export (let|var) )/m.test(textOf(file)))).toEqual([]);
});

test('no file imports itself by way of others', () => {
  const circles = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) {
      for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
      done.add(file);
    }
  };
  for (const file of imports.keys()) visit(file, []);
  expect(circles.slice(0, 5)).toEqual([]);
});

test("no package uses Node's recursive mkdir, which can loop for ever; createFolders does not", () => {
  expect([...imports.keys()].filter((file) => /mkdir(Sync)?\([^;]*recursive: true/.test(textOf(file)))).toEqual([]);
});
