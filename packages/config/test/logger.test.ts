import { readFileSync, renameSync, statSync } from 'node:fs';
import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { createLogger, type LoggerOptions } from '../src/index.ts';
import { folderWith } from './folder.ts';

function recording(options: LoggerOptions, isTTY = false) {
  const lines: string[] = [];
  return { lines, log: createLogger({ ...options, stream: { isTTY, write: (line) => lines.push(line) } }) };
}

test('off a terminal each line is JSON, from the chosen level up', () => {
  const { log, lines } = recording({ level: 'warning' });
  log.info('hidden');
  log.fatal({ level: 3, data: dict({ a: 1 }) }, '100%s');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: 'critical', level_: 3, data: "{'a': 1}", msg: '100%s' },
  ]);
});

test('on a terminal control characters are shown as text', () => {
  const { log, lines } = recording({ level: 'all' }, true);
  log.warn({ id: 'web1', err: new Error('no room') }, 'a\x1b[2J\nb\u202e');
  expect(lines.map((line) => line.slice(9))).toEqual(['[WARNING ] a\\x1b[2J\\nb\\u202e id=web1 err="no room"\n']);
});

test('the file is private, has its own level, and follows rotation', () => {
  const file = `${folderWith()}/log/master`;
  const { log, lines } = recording({ level: 'quiet', file, fileLevel: 'debug' });
  log.debug('first');
  renameSync(file, `${file}.1`);
  log.fatal('second');
  expect([`${file}.1`, file].map((path) => JSON.parse(readFileSync(path, 'utf8')).msg)).toEqual(['first', 'second']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(lines).toEqual([]);
});

test('a file that cannot be written is reported once', () => {
  const { log, lines } = recording({ level: 'info', file: `${folderWith({ plain: '' })}/plain/log` });
  log.info('one');
  log.info('two');
  expect(lines.map((line) => JSON.parse(line).msg)).toEqual(['one', expect.stringContaining('Cannot log to'), 'two']);
});

test('an unknown level is refused', () => expect(() => createLogger({ level: 'loud' })).toThrow("not 'loud'"));
