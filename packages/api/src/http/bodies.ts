import {
  type Dict,
  dumpJson,
  dumpYaml,
  MusterError,
  messageOf,
  type Plain,
  parseJson,
  parseYaml,
  readWord,
  toValue,
  type Value,
} from '@muster/values';
import type { FastifyInstance, FastifyReply } from 'fastify';

export interface Body {
  readonly text: string;
  readonly value: Value;
}

/** A name that is repeated gives a list. */
export function readForm(text: string): Dict {
  const groups = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(text)) {
    const values = groups.get(name) ?? [];
    values.push(value);
    groups.set(name, values);
  }
  return new Map(
    [...groups].map(([name, values]) => [
      name,
      name === 'arg' ? values.map(readWord) : values.length > 1 ? values : (values[0] ?? ''),
    ]),
  );
}

function jsonOrText(text: string): Value {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

const READERS: Record<string, (text: string) => Value> = {
  'application/json': parseJson,
  'application/x-www-form-urlencoded': readForm,
  'application/x-yaml': parseYaml,
  'application/yaml': parseYaml,
  'text/yaml': parseYaml,
  'text/plain': jsonOrText,
};

/** Bodies become Salt's values, in which `1.0`, big numbers and the order of keys survive. */
export function acceptBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  for (const [type, read] of Object.entries(READERS)) {
    app.addContentTypeParser(type, { parseAs: 'string' }, async (_request: unknown, text: string): Promise<Body> => {
      try {
        return { text, value: text.trim() === '' ? null : read(text.replace(/^\ufeff/, '')) };
      } catch (error) {
        throw new MusterError('INVALID_VALUE', `The body is not valid ${type}: ${messageOf(error)}`);
      }
    });
  }
}

function wantsYaml(accept = ''): boolean {
  const weightOf = (name: string): number => {
    const range = accept.split(',').find((each) => each.split(';')[0]?.includes(name));
    return range === undefined ? 0 : Number(/;\s*q=([\d.]+)/.exec(range)?.[1] ?? 1);
  };
  return weightOf('yaml') > weightOf('json');
}

export function sendValue(reply: FastifyReply, answer: Plain): FastifyReply {
  const value = toValue(answer);
  const isYaml = wantsYaml(reply.request.headers.accept);
  // Bytes, since fastify would add a charset to the type of text, and clients compare the type whole.
  const body = Buffer.from(isYaml ? dumpYaml(value, { flow: false }) : dumpJson(value));
  return reply.type(isYaml ? 'application/x-yaml' : 'application/json').send(body);
}
