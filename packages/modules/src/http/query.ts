import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { decoderFor, ExecutionError, type HttpRequest, httpRequest, parseUrl, unreachable } from '@muster/host';
import {
  blankable,
  each,
  flag,
  type MinionRuntime,
  moot,
  oneOrMore,
  optionalText,
  proxyArgument,
  renderData,
  seconds,
  unsupported,
} from '@muster/runtime';
import { type Dict, type InferFields, isDict, isList, messageOf, str, t, type Value } from '@muster/values';

export const FIRST_ERROR_STATUS = 400;
const FORM = 'application/x-www-form-urlencoded';

export const queryParameters = {
  method: t.text.default('GET'),
  params: blankable(t.dict).about('Added to the URL.'),
  data: t.any.unlisted().optional().about('The body. A dictionary is sent as a form.'),
  data_file: t.text.optional(),
  header_dict: blankable(t.dict.unlisted()),
  header_list: oneOrMore.unlisted().default([]),
  header_file: t.text.optional().about('A file with a header on each line.'),
  username: t.text.optional(),
  password: t.text.secret().optional(),
  auth: blankable(oneOrMore.secret()).about('A user name and a password, as a list.'),
  decode: flag.default(false).about('Reads the answer as JSON or YAML, into dict.'),
  decode_type: t.oneOf(['auto', 'json', 'yaml', 'plain']).defaultIfEmpty('auto'),
  status: flag.default(false),
  headers: flag.default(false),
  text: flag.default(false),
  text_out: optionalText.about("A file for the answer's body."),
  decode_out: optionalText.about('The same, with decode.'),
  decode_body: flag.default(true).about('With False, body is bytes.'),
  data_render: flag.default(false).about('Renders data_file first.'),
  data_renderer: optionalText,
  header_render: flag.default(false).about('Renders header_file first.'),
  header_renderer: optionalText,
  template_dict: blankable(t.dict.unlisted()).about('Variables for those two.'),
  formdata: flag.default(false).about('Sends the body as a file in a multipart form.'),
  formdata_fieldname: optionalText,
  formdata_filename: optionalText,
  agent: optionalText.about('The User-Agent header.'),
  hide_fields: blankable(oneOrMore).about('Parameters of the URL that messages leave out.'),
  verify_ssl: flag.optional(),
  ca_bundle: optionalText,
  cert: blankable(oneOrMore).about("The client's certificate with its key, or a list of the two files."),
  raise_error: flag.default(true).about('A status of 400 or more gives error in place of body.'),
  timeout: seconds.optional(),
  proxy: proxyArgument,
  ...each('backend node port', moot("It concerns only Salt's choice and setup of a Python library.")),
  ...each('cookies headers_out', unsupported()),
  ...each('persist_session stream handle', unsupported(false)),
  ...each('cookie_jar cookie_format session_cookie_jar', moot('It needs cookies or persist_session.')),
};

export type Query = InferFields<typeof queryParameters>;

function formOf(fields: Dict): URLSearchParams {
  return new URLSearchParams(
    [...fields].flatMap(([key, value]) =>
      (isList(value) ? value : [value]).map((item): [string, string] => [str(key), str(item)]),
    ),
  );
}

async function fileValue(runtime: MinionRuntime, query: Query, kind: 'data' | 'header'): Promise<Value | undefined> {
  const path = query[`${kind}_file`];
  if (!path) return undefined;
  const text = readFileSync(path);
  const [pipeline, variables] = [query[`${kind}_renderer`], query.template_dict];
  return query[`${kind}_render`] ? renderData(runtime, { text, pipeline, variables }) : text;
}

interface Body {
  readonly bytes: Uint8Array;
  readonly type: string | undefined;
}

function bodyOf(data: Value | undefined, query: Query): Body | undefined {
  if (data === undefined || data === null) return undefined;
  if (isList(data)) throw new ExecutionError('data must be text or a dictionary. For JSON, pass it through |json');
  const bytes = data instanceof Uint8Array ? data : Buffer.from(isDict(data) ? String(formOf(data)) : str(data));
  if (!query.formdata) return { bytes, type: isDict(data) || /^post$/i.test(query.method) ? FORM : undefined };
  const { formdata_fieldname: field, formdata_filename: file } = query;
  if (!field) throw new ExecutionError('formdata needs formdata_fieldname');
  const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const boundary = randomBytes(16).toString('hex');
  const head = `Content-Disposition: form-data; name=${quoted(field)}${file ? `; filename=${quoted(file)}` : ''}`;
  return {
    bytes: Buffer.concat([
      Buffer.from(`--${boundary}\r\n${head}\r\n\r\n`),
      bytes,
      Buffer.from(`\r\n--${boundary}--\r\n`),
    ]),
    type: `multipart/form-data; boundary=${boundary}`,
  };
}

function headersOf(query: Query, filed: Value | undefined, body: Body | undefined): Record<string, string> {
  const [username, password = ''] = query.auth ?? [query.username, query.password];
  const text = filed instanceof Uint8Array ? new TextDecoder().decode(filed) : typeof filed === 'string' ? filed : '';
  const listed = [...query.header_list, ...text.split('\n')]
    .filter((line) => line.includes(':') && !line.startsWith('#'))
    .map((line) => [line.slice(0, line.indexOf(':')).trim(), line.slice(line.indexOf(':') + 1).trim()]);
  const given = [...(query.header_dict ?? []), ...(filed !== undefined && isDict(filed) ? filed : []), ...listed];
  return Object.fromEntries([
    ...(body?.type ? [['content-type', body.type]] : []),
    ...(query.agent ? [['user-agent', query.agent]] : []),
    ...(username ? [['authorization', `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`]] : []),
    ...given.map(([name = '', value = '']) => [str(name).toLowerCase(), str(value)]),
  ]);
}

/** A text with URLs in it, without the values of the query's `hide_fields`. */
export function withFieldsHidden(text: string, { hide_fields = [] }: Pick<Query, 'hide_fields'>): string {
  return text.replace(/([?&])([^=&\s]+)=[^&\s]*/g, (whole, mark, name) =>
    hide_fields.includes(name) ? `${mark}${name}=XXXXXXXXXX` : whole,
  );
}

export interface Answer {
  readonly status: number;
  readonly reason: string;
  readonly headers: Dict;
  readonly body: Buffer;
}

async function collected(chunks: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const kept: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw new ExecutionError('the answer is larger than http_max_body');
    kept.push(chunk);
  }
  return Buffer.concat(kept);
}

async function answerTo(runtime: MinionRuntime, url: URL, request: HttpRequest): Promise<Answer> {
  const response = await httpRequest(runtime, url, request);
  const { rawHeaders, statusCode = 0, statusMessage = '' } = response;
  const headers: Dict = new Map(
    rawHeaders.flatMap((name, position) => (position % 2 === 0 ? [[name, rawHeaders[position + 1] ?? '']] : [])),
  );
  try {
    const sent = await collected(response, runtime.config.http_max_body);
    const decoder = await decoderFor(response.headers, sent);
    const body = decoder ? await collected(decoder.end(sent), runtime.config.http_max_body) : sent;
    return { status: statusCode, reason: statusMessage, headers, body };
  } catch (error) {
    throw unreachable(runtime, url, request, error);
  }
}

/** Makes the request of `http.query`. Gives the reason if there was no answer. */
export async function ask(runtime: MinionRuntime, address: string, query: Query): Promise<Answer | string> {
  const url = parseUrl(address);
  if (query.params?.size) url.search += `${url.search ? '&' : ''}${formOf(query.params)}`;
  const body = bodyOf((await fileValue(runtime, query, 'data')) ?? query.data, query);
  const [cert, key = cert] = query.cert?.map((path) => readFileSync(path)) ?? [];
  const answer = await answerTo(runtime, url, {
    method: query.method.toUpperCase(),
    headers: headersOf(query, await fileValue(runtime, query, 'header'), body),
    body: body?.bytes,
    proxy: query.proxy,
    verifySsl: query.verify_ssl,
    caBundle: query.ca_bundle,
    identity: cert && key && { cert, key },
    timeoutMs: query.timeout ? query.timeout * 1000 : undefined,
  }).catch((error) => withFieldsHidden(messageOf(error), query));
  if (typeof answer === 'string' || (answer.status >= FIRST_ERROR_STATUS && query.raise_error)) return answer;
  for (const path of [query.text_out, query.decode && query.decode_out])
    if (path) await runtime.host.fs.promises.writeFile(path, answer.body);
  return answer;
}
