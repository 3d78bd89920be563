import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { dict, parseJson, parseYaml, str, t, type Value } from '@muster/values';
import { type Answer, ask, FIRST_ERROR_STATUS, type Query, queryParameters } from './query.ts';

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
        const answer = await ask(context, bound.url, bound);
        if (typeof answer === 'string' || (answer.status >= FIRST_ERROR_STATUS && bound.raise_error)) {
          context.setRetcode(1);
          return typeof answer === 'string'
            ? { status: 0, error: answer }
            : { status: answer.status, error: `HTTP ${answer.status}: ${answer.reason}`, body: answer.body.toString() };
        }
        const body = answer.body.toString();
        const data = bound.decode ? decoded(body, bound, answer) : undefined;
        const text = bound.text || (bound.decode && data === undefined) ? body : undefined;
        return dict({
          body: bound.decode_body ? body : answer.body,
          status: bound.status ? answer.status : undefined,
          headers: bound.headers ? answer.headers : undefined,
          dict: data,
          text,
        });
      },
    }),
  ];
}
