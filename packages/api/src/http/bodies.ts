import {
  type Dict,
  dumpJson,
  dumpYaml,
  isDict,
  isList,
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

const MAX_YAML_GROWTH = 10;
const MIN_YAML_ROOM = 100_000;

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

/** An alias takes three bytes to repeat a text of any length. Counting stops at the bound. */
function readYaml(text: string): Value {
  const value = parseYaml(text);
  let room = Math.max(text.length * MAX_YAML_GROWTH, MIN_YAML_ROOM);
  const count = (each: Value): void => {
    room -= 1 + (typeof each === 'string' || each instanceof Uint8Array ? each.length : 0);
    if (room < 0) throw new MusterError('LIMIT_EXCEEDED', 'its aliases repeat too much');
    if (isList(each) || isDict(each)) for (const member of each) count(member);
  };
  count(value);
  return value;
}

const READERS: Record<string, (text: string) => Value> = {
  'application/json': parseJson,
  'application/x-www-form-urlencoded': readForm,
  'application/x-yaml': readYaml,
  'application/yaml': readYaml,
  'text/yaml': readYaml,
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
