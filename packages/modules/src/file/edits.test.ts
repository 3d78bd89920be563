import { readFileSync } from 'node:fs';
import { decodeText, encodeText, textDiff } from '@muster/host';
import type { Plain } from '@muster/values';
import { expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

const marks = { marker_start: '# S', marker_end: '# E', backup: false };

const EDITS: [fun: string, args: Record<string, Plain>, before: string, after: string][] = [
  ['file.line', { mode: 'insert', location: 'start', content: 'x' }, 'a\n', 'x\na\n'],
  ['file.line', { mode: 'insert', location: 'end', content: 'x' }, 'a\n', 'a\nx\n'],
  ['file.line', { mode: 'insert', after: 'a', content: 'x' }, '  a\nb\n', '  a\n  x\nb\n'],
  ['file.line', { mode: 'insert', after: 'a', before: 'c', content: 'x' }, 'a\nb\nc\n', 'a\nb\nx\nc\n'],
  ['file.line', { mode: 'ensure', after: 'Listen', content: 'Listen 443' }, 'Listen 80\n', 'Listen 80\nListen 443\n'],
  ['file.line', { mode: 'ensure', after: 'a', content: 'x' }, 'a\r\nb\r\n', 'a\r\nx\r\nb\r\n'],
  ['file.line', { mode: 'replace', match: 'f(', content: 'g' }, 'a\nf(1)', 'a\ng'],
  ['file.replace', { pattern: '^b=1$', repl: 'b=2', append_if_not_found: true }, 'a\r\n', 'a\r\nb=2\r\n'],
  ['file.replace', { pattern: '(?i)É(.)', repl: '\\1$&' }, 'éa\n', 'a$&\n'],
  ['file.comment', { regex: '.*swap' }, 'a swap\n#b swap\n', '#a swap\n#b swap\n'],
  ['file.uncomment', { regex: 'a|b', char: '//' }, '//a\n///x\n//b\n', 'a\n///x\nb\n'],
  ['file.keyvalue', { key: 'B', value: 2, append_if_not_found: true }, 'A=1', 'A=1\nB=2\n'],
  ['file.keyvalue', { key: 'A', value: 'no', separator: ' ' }, 'A yes\nMatch x\n  A yes\n', 'A no\nMatch x\n  A yes\n'],
  ['file.keyvalue', { key: 'A', value: 1, prune: true }, '# c=1\nA=1\nB=2\n', '# c=1\nA=1\n'],
  ['file.blockreplace', { ...marks, content: 'x\ny' }, '# S\r\nold\r\n# E\r\n', '# S\r\nx\r\ny\r\n# E\r\n'],
  ['file.blockreplace', { ...marks, content: 'x', insert_after_match: '^a' }, 'a\nb\n', 'a\n# S\nx\n# E\nb\n'],
  ['file.append', { text: ['a  =  1', 'b(\n\n c'] }, 'a = 1', 'a = 1\nb(\n\n c\n'],
  ['file.append', { text: 'x*[', ignore_whitespace: false }, 'a\n', 'a\nx*[\n'],
  ['file.prepend', { text: ['a', 'b'], header: true }, 'b\n', 'a\nb\nb\n'],
  ['file.serialize', { dataset: { s: { k: 1 } }, serializer: 'configparser' }, '', '[s]\nk = 1\n\n\n'],
  ['ini.options_present', { sections: { S: { A: 2 } } }, '[S]\nA=1\nE=x\nE=y\n', '[S]\nA = 2\nE = x\nE = y\n'],
  ['ini.options_present', { sections: { s: { a: 2 } } }, '[s]\n#a = 1\nflag\n', '[s]\na = 2\nflag\n'],
  ['ini.options_present', { sections: { s: { a: 'x\ny' } } }, '[s]\n', '[s]\na = x\n y\n'],
  ['ini.options_present', { sections: { s: { a: 1 } }, strict: true }, 't=1\n[s]\na=1\nb=2\n[u]\n', '[s]\na = 1\n'],
  ['ini.options_absent', { sections: { s: ['a'] } }, '[s]\na = 1\n  more\nb = 2\n', '[s]\nb = 2\n'],
  ['ini.sections_present', { sections: ['a', 'b'] }, '[a]\n', '[a]\n\n[b]\n'],
];

test.each(EDITS)('%s %j settles', async (fun, args, before, after) => {
  const minion = new FileMinion({ 'out/f': before });
  await minion.converge(fun, 'f', args);
  expect(minion.read('out/f')).toBe(after);
});

test.each<[string, Record<string, Plain>, string]>([
  ['file.blockreplace', { ...marks, content: 'x' }, '# S\nprecious\n'],
  ['file.line', { mode: 'ensure', after: 'a', content: 'x' }, 'a\na\n'],
  ['file.replace', { pattern: 'a', repl: '\\1' }, 'a\n'],
  ['file.replace', { pattern: 'a', repl: 'b' }, 'a\0'],
  ['file.serialize', { dataset: { a: 1 }, merge_if_exists: true }, 's: !!set {x}\n'],
  ['file.serialize', { dataset: { a: 1 }, serializer: 'json', merge_if_exists: true }, '{broken'],
])('%s %j is refused', async (fun, args, before) => {
  await new FileMinion({ 'out/f': before }).refusal(fun, 'f', args);
});

test('an edit keeps the bytes of a file that is not UTF-8', async () => {
  const minion = new FileMinion({ 'out/f': Buffer.from('# caf\xe9\nport 1\n', 'latin1') });
  await minion.converge('file.replace', 'f', { pattern: 'port 1', repl: 'port 2' });
  expect(readFileSync(minion.path('out/f'), 'latin1')).toBe('# caf\xe9\nport 2\n');
});

test('any two bytes survive being read as text', () => {
  const pairs = Buffer.from(Uint16Array.from({ length: 0x10000 }, (_, pair) => pair).buffer);
  const bytes = Buffer.concat([pairs, Buffer.from('😀💀'), Buffer.of(0xed, 0xb2, 0x80, 0xf0, 0x9f)]);
  expect(encodeText(decodeText(bytes)).equals(bytes)).toBe(true);
});

test('a diff keeps the longest common run, as difflib does, and not the most lines', () => {
  const lines = (letters: string): string => [...letters].map((letter) => `${letter}\n`).join('');
  expect(textDiff(lines('abXcYdZe'), lines('cdeab'))).toBe(
    `--- \n+++ \n@@ -1,8 +1,5 @@\n+c\n+d\n+e\n a\n b\n${[...'XcYdZe'].map((letter) => `-${letter}\n`).join('')}`,
  );
});
