import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ERROR_CODES } from '@muster/values';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const catalogue = Object.values(ERROR_CODES).flatMap((area) => Object.entries(area));
const codes = catalogue.map(([code]) => code);

const source = readdirSync(join(ROOT, 'packages'))
  .map((name) => join(ROOT, 'packages', name, 'src'))
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => /(?<!\.test|error-codes)\.ts$/.test(file))
  .map((file) => readFileSync(file, 'utf8'))
  .join('\n');

test('the manual explains each code once, and no others', () => {
  const page = readFileSync(join(ROOT, 'docs/reference/errors.md'), 'utf8');
  const rows = [...page.matchAll(/^\| `(\w+)` +\| (.*?) +\|$/gm)].map(([, code, meaning]) => [code, meaning]);
  expect(rows).toEqual(catalogue);
  expect(new Set(codes).size).toBe(codes.length);
});

// The compiler checks the other direction for the errors that are made.
test('each code is used', () => {
  expect(codes.filter((code) => !source.includes(`'${code}'`))).toEqual([]);
});

test("each code that is compared with, or falls back to, is in the catalogue or is Node's", () => {
  const named = [...source.matchAll(/codeOf\([^()]*\) (?:[!=]==|\?\?) '(\w+)'/g)].map(([, code]) => code);
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((code) => !codes.includes(code) && !/^(E[A-Z0-9]+|ERR_\w+|ABORT_ERR)$/.test(code))).toEqual([]);
});
