import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import {
  type Dict,
  isDict,
  MusterError,
  messageOf,
  parseYamlDocument,
  typeName,
  type YamlDocument,
  YamlError,
} from '@muster/values';
import { isAbsence } from './find-paths.ts';

export interface ConfigFile {
  readonly path: string;
  readonly values: Dict;
  readonly lineOf: YamlDocument['lineOf'];
}

export function configError(message: string, cause?: unknown): MusterError {
  return new MusterError('INVALID_CONFIG', message, { cause });
}

function decode(path: string, bytes: Buffer): string {
  // Windows editors save UTF-16, with a byte order mark.
  if (bytes.length % 2 === 0 && bytes[0] === 0xff && bytes[1] === 0xfe) return bytes.toString('utf16le');
  if (bytes.length % 2 === 0 && bytes[0] === 0xfe && bytes[1] === 0xff) return bytes.swap16().toString('utf16le');
  if (isUtf8(bytes)) return bytes.toString();
  const lines = bytes.toString('latin1').split('\n');
  const line = lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))) + 1;
  throw configError(`${path}, line ${line}: this is not UTF-8 text. Save the file as UTF-8`);
}

/** Gives `undefined` if there is no such file. One that is there but cannot be read is an error. */
export function readText(path: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw configError(`Cannot read ${path}: ${messageOf(error)}`, error);
  }
  return decode(path, bytes);
}

/** Reads a YAML file that holds one dictionary, or nothing. */
export function readConfigFile(path: string): ConfigFile | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  let document: YamlDocument;
  try {
    document = parseYamlDocument(text, { file: path });
  } catch (error) {
    throw error instanceof YamlError ? configError(error.message, error) : error;
  }
  const values = document.value ?? new Map();
  if (isDict(values)) return { path, values, lineOf: document.lineOf };
  const line = text.split('\n').findIndex((content) => /^\s*(?!---)[^\s#]/.test(content)) + 1;
  throw configError(`${path}, line ${line}: expected lines of "key: value", but the file is one ${typeName(values)}`);
}
