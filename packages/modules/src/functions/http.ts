import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import {
  type Dict,
  dict,
  type InferFields,
  isDict,
  isList,
  messageOf,
  parseJson,
  parseYaml,
  str,
  t,
  type Value,
} from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { httpRequest, parseUrl, unreachable } from '../net/request.ts';
import { flag, oneOrMore, proxyArgument, seconds, unused } from '../parameters.ts';

const FIRST_ERROR_STATUS = 400;

export const queryParameters = {
  method: t.text.default('GET'),
  params: t.dict.optional().about('Added to the URL.'),
  data: t.any.unlisted().optional().about('The body. A dictionary is sent as a form.'),
  data_file: t.text.optional(),
  header_dict: t.dict.unlisted().optional(),
  header_list: oneOrMore.unlisted().default([]),
  username: t.text.optional(),
  password: t.text.secret().optional(),
  decode: flag.default(false).about('Reads the answer as JSON or YAML, into dict.'),
  decode_type: t.oneOf(['auto', 'json', 'yaml', 'plain']).default('auto'),
  status: flag.default(false),
  headers: flag.default(false),
  text: flag.default(false),
  text_out: t.text.optional(),
  verify_ssl: flag.optional(),
  ca_bundle: t.text.optional(),
  raise_error: flag.default(true).about('A status of 400 or more gives error in place of body.'),
  timeout: seconds.optional(),
  proxy: proxyArgument,
  backend: unused,
};

export type Query = InferFields<typeof queryParameters>;

function formOf(fields: Dict): URLSearchParams {
  return new URLSearchParams(
    [...fields].flatMap(([key, value]) =>
      (isList(value) ? value : [value]).map((item): [string, string] => [str(key), str(item)]),
    ),
  );
}

function headersOf({ header_dict, header_list, data, username, password = '' }: Query): Record<string, string> {
  const listed = header_list.map((line) => [
    line.slice(0, line.indexOf(':')),
    line.slice(line.indexOf(':') + 1).trim(),
  ]);
  return Object.fromEntries([
    ...(isDict(data) ? [['content-type', 'application/x-www-form-urlencoded']] : []),
    ...(username ? [['authorization', `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`]] : []),
    ...[...(header_dict ?? []), ...listed].map(([name = '', value = '']) => [str(name).toLowerCase(), str(value)]),
  ]);
}

export interface Answer {
  readonly status: number;
  readonly reason: string;
  readonly headers: Dict;
  readonly body: Buffer;
}

export async function ask(runtime: MinionRuntime, address: string, query: Query): Promise<Answer> {
  const url = parseUrl(address);
  if (query.params?.size) url.search += `${url.search ? '&' : ''}${formOf(query.params)}`;
  const { data, data_file, method, proxy, verify_ssl: verifySsl, ca_bundle: caBundle, timeout } = query;
  const body = data_file
    ? readFileSync(data_file)
    : data === undefined
      ? undefined
      : isDict(data)
        ? String(formOf(data))
        : str(data);
  const request = {
    method: method.toUpperCase(),
    headers: headersOf(query),
    body,
    proxy,
    verifySsl,
    caBundle,
    timeoutMs: timeout && timeout * 1000,
  };
  const response = await httpRequest(runtime, url, request);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > runtime.config.http_max_body) throw new ExecutionError('the answer is larger than http_max_body');
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreachable(runtime, url, request, error);
  }
  const { rawHeaders, statusCode = 0, statusMessage = '' } = response;
  const headers: Dict = new Map(
    rawHeaders.flatMap((name, position) => (position % 2 === 0 ? [[name, rawHeaders[position + 1] ?? '']] : [])),
  );
  return { status: statusCode, reason: statusMessage, headers, body: Buffer.concat(chunks) };
}

function decoded(text: string, { decode_type }: Query, { headers }: Answer): Value | undefined {
  const contentType = str([...headers].find(([name]) => str(name).toLowerCase() === 'content-type')?.[1] ?? 'json');
  const type = decode_type === 'auto' ? /json|yaml/.exec(contentType)?.[0] : decode_type;
  return type === 'json' ? parseJson(text) : type === 'yaml' ? parseYaml(text) : undefined;
}

export function httpFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'http.query',
      summary: 'Make an HTTP request.',
      example: 'https://example.com/health decode=True',
      params: { url: t.text, ...queryParameters },
      async run(bound, context) {
        const answer = await ask(context, bound.url, bound).catch(messageOf);
        if (typeof answer === 'string' || (answer.status >= FIRST_ERROR_STATUS && bound.raise_error)) {
          context.setRetcode(1);
          return typeof answer === 'string'
            ? { status: 0, error: answer }
            : { status: answer.status, error: `HTTP ${answer.status}: ${answer.reason}`, body: answer.body.toString() };
        }
        if (bound.text_out) await writeFile(bound.text_out, answer.body);
        const body = answer.body.toString();
        const data = bound.decode ? decoded(body, bound, answer) : undefined;
        const text = bound.text || (bound.decode && data === undefined) ? body : undefined;
        return dict({
          body,
          status: bound.status ? answer.status : undefined,
          headers: bound.headers ? answer.headers : undefined,
          dict: data,
          text,
        });
      },
    }),
  ];
}
