import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

interface Seen {
  readonly method: string | undefined;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** Answers with `body`. The query's `status` is the status, and its other parameters are the headers. */
async function serve(body: string | Buffer = 'ok'): Promise<{ origin: string; seen: Seen[] }> {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ method: request.method, headers: request.headers, body: await text(request) });
    const { status = '200', ...headers } = Object.fromEntries(new URLSearchParams(request.url?.split('?')[1]));
    response.writeHead(Number(status), headers).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

test.each(['DELETE', 'GET', 'OPTIONS', 'PUT'])('the body of a %s arrives', async (method) => {
  const { origin, seen } = await serve();
  await new FileMinion().job('http.query', origin, `method=${method}`, 'data=é');
  expect(seen).toMatchObject([{ method, body: 'é', headers: { 'content-length': '2' } }]);
});

test.each([
  ['DELETE', 301, 'DELETE', 'x'],
  ['PUT', 302, 'PUT', 'x'],
  ['POST', 302, 'GET', ''],
  ['PUT', 303, 'GET', ''],
  ['POST', 307, 'POST', 'x'],
])('a %s that gets %i goes on as a %s', async (first, status, method, body) => {
  const { origin, seen } = await serve();
  await new FileMinion().job('http.query', `${origin}/?status=${status}&location=/b`, `method=${first}`, 'data=x');
  expect(seen[1]).toMatchObject({ method, body });
});

test('a login follows a redirect within its origin, and no other', async () => {
  const [own, other, minion] = [await serve(), await serve(), new FileMinion()];
  const start = `${own.origin.replace('//', '//u:p%40ss@')}/?status=302&location=`;
  for (const { origin } of [own, other]) await minion.job('http.query', start + origin);
  await minion.job('http.query', `${own.origin}/?status=302&location=${other.origin}`, 'auth=[u, p@ss]');
  expect(own.seen.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill(`Basic ${btoa('u:p@ss')}`));
  expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

const PLAIN = Buffer.from('text\n');
const GZIPPED = gzipSync(PLAIN);

test.each([
  ['a.txt', 'gzip', GZIPPED, PLAIN],
  ['a.txt', 'deflate', deflateSync(PLAIN), PLAIN],
  ['a.txt', 'deflate', deflateRawSync(PLAIN), PLAIN],
  ['a.txt', 'UTF-8', PLAIN, PLAIN],
  ['a.tar.gz', 'gzip', GZIPPED, GZIPPED],
  ['a.tar.gz', 'gzip', gzipSync(GZIPPED), GZIPPED],
])('%s, sent as %s, is stored as it was made', async (name, encoding, sent, stored) => {
  const minion = new FileMinion();
  const source = `${(await serve(sent)).origin}/${name}?content-encoding=${encoding}`;
  await minion.state('file.managed', 'f', { source, skip_verify: true });
  expect(readFileSync(minion.path('out/f'))).toEqual(stored);
});

test.each([PLAIN, GZIPPED])('source_hash says which form of an encoded answer is meant', async (stored) => {
  const minion = new FileMinion();
  const source = `${(await serve(GZIPPED)).origin}/a?content-encoding=gzip`;
  await minion.state('file.managed', 'f', { source, source_hash: createHash('sha256').update(stored).digest('hex') });
  expect(readFileSync(minion.path('out/f'))).toEqual(stored);
});

test('http.query decodes an answer, up to http_max_body', async () => {
  const minion = new FileMinion();
  const ask = async (body: Buffer) =>
    minion.returnOf('http.query', `${(await serve(body)).origin}/?content-encoding=gzip`);
  Object.assign(minion.config, { http_max_body: 1000 });
  expect(await ask(GZIPPED)).toEqual({ body: 'text\n' });
  expect(await ask(gzipSync(Buffer.alloc(1001)))).toMatchObject({ error: expect.stringContaining('http_max_body') });
});

test('files for the body and headers are rendered, and the state writes text_out', async () => {
  const [{ origin, seen }, minion] = [await serve(), new FileMinion({ data: 'n={{ n }}', headers: 'X-N: {{ n }}' })];
  const { result } = await minion.state('http.query', '', {
    ...{ name: origin, status: 200, method: 'POST', template_dict: { n: 7 }, agent: 'me' },
    ...{ data_file: minion.path('data'), data_render: true, data_renderer: 'jinja' },
    ...{ header_file: minion.path('headers'), header_render: true, text_out: minion.path('out/answer') },
  });
  expect(seen).toMatchObject([{ body: 'n=7', headers: { 'x-n': '7', 'user-agent': 'me' } }]);
  expect([result, minion.read('out/answer')]).toEqual([true, 'ok']);
});

test('formdata sends the body as a file', async () => {
  const { origin, seen } = await serve();
  const form = ['formdata=True', 'formdata_fieldname=f', 'formdata_filename=a.txt'];
  await new FileMinion().job('http.query', origin, 'method=POST', 'data=x', ...form);
  const headers = { 'content-type': seen[0]?.headers['content-type'] ?? '' };
  const file = (await new Response(seen[0]?.body, { headers }).formData()).get('f') as File;
  expect([file.name, await file.text()]).toEqual(['a.txt', 'x']);
});

test('an error page does not satisfy match, and hide_fields stay out of messages', async () => {
  const [{ origin }, minion] = [await serve(), new FileMinion()];
  expect(await minion.refusal('http.query', '', { name: `${origin}/?status=503`, match: 'ok' })).toContain('503');
  const args = { name: `${origin}/?token=sesame`, status: 200, hide_fields: ['token'] };
  expect((await minion.state('http.query', '', args)).comment).toContain('token=XXX');
});
