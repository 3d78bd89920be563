import { MUSTER_VERSION } from '@muster/config';
import type { Fields, Plain, Schema } from '@muster/values';
import type { Route } from './route.ts';

const JSON_TYPES: readonly [RegExp, string][] = [
  [/^a whole number/, 'integer'],
  [/^a number/, 'number'],
  [/^True or False/, 'boolean'],
  [/^a list/, 'array'],
  [/^a dictionary/, 'object'],
];

function jsonSchema({ traits: { expects, description } }: Schema<unknown>): Plain {
  if (expects === 'any value') return { description };
  const type = JSON_TYPES.find(([pattern]) => pattern.test(expects))?.[1] ?? 'string';
  return {
    type,
    description,
    items: type === 'array' ? {} : undefined,
    enum: /^one of (.*)/.exec(expects)?.[1]?.split(', '),
  };
}

function requestBody(fields: Fields): Plain {
  const entries = Object.entries(fields);
  const one = {
    type: 'object',
    properties: Object.fromEntries(entries.map(([name, schema]) => [name, jsonSchema(schema)])),
    required: entries.filter(([, schema]) => !schema.traits.fallback).map(([name]) => name),
  };
  const oneOrMany = { schema: { oneOf: [one, { type: 'array', items: one }] } };
  return {
    content: {
      'application/json': oneOrMany,
      'application/x-yaml': oneOrMany,
      'application/x-www-form-urlencoded': { schema: one },
    },
  };
}

function operation(
  { summary, query = {}, headers = {}, body, produces, needsLogin }: Route & { readonly headers?: Fields },
  path: string,
): Plain {
  const parameters = Object.entries(query).map(([key, schema]) => {
    const name = key === '*' ? 'path' : key;
    const isInPath = path.includes(`{${name}}`);
    return {
      name,
      in: isInPath ? 'path' : 'query',
      required: isInPath || !schema.traits.fallback,
      schema: jsonSchema(schema),
    };
  });
  for (const [name, schema] of Object.entries(headers))
    parameters.push({ name, in: 'header', required: false, schema: jsonSchema(schema) });
  const content = produces ? { [produces]: {} } : { 'application/json': {}, 'application/x-yaml': {} };
  const refusal = { description: 'A refusal: `status`, `code`, and the cause in `return`.' };
  return {
    summary,
    parameters,
    requestBody: body && requestBody(body),
    security: needsLogin ? [{ token: [] }, { cookie: [] }] : [],
    responses: { '2XX': { description: 'The answer.', content }, default: refusal },
  };
}

export function openApiDocument(routes: readonly Route[], prefix: string): Plain {
  const paths: Record<string, Record<string, Plain>> = {};
  for (const each of routes) {
    const path = each.path.replace(/:(\w+)/g, '{$1}').replace('*', '{path}');
    paths[path] = { ...paths[path], [each.method.toLowerCase()]: operation(each, path) };
  }
  const securitySchemes = {
    token: { type: 'apiKey', in: 'header', name: 'X-Auth-Token' },
    cookie: { type: 'apiKey', in: 'cookie', name: 'session_id' },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Muster', version: MUSTER_VERSION },
    servers: [{ url: prefix }],
    paths,
    components: { securitySchemes },
  };
}
