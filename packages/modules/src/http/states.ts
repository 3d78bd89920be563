import { sleep, withoutCredentials } from '@muster/host';
import {
  defineState,
  type MinionRuntime,
  moot,
  oneOrMore,
  type Plan,
  planChange,
  routine,
  type State,
  searches,
  seconds,
} from '@muster/runtime';
import { failed } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { ask, FIRST_ERROR_STATUS, queryParameters, withFieldsHidden } from './query.ts';

const params = {
  name: t.text,
  ...queryParameters,
  match: t.text.optional().about('What the answer must contain.'),
  match_type: t.oneOf(['string', 'pcre']).defaultIfEmpty('string'),
  status: oneOrMore.default([]).about('The statuses that count as success.'),
  status_type: t.oneOf(['string', 'pcre', 'list']).defaultIfEmpty('string'),
  request_interval: seconds.defaultIfEmpty(1),
  test_url: moot('A dry run makes no request.'),
};

type Check = InferFields<typeof params> & { readonly wait_for: number };

async function faultOf(check: Check, context: MinionRuntime): Promise<string | undefined> {
  const { match, status } = check;
  const answer = await ask(context, check.name, { ...check, status: true });
  if (typeof answer === 'string') return answer;
  const isWanted = (wanted: string): boolean =>
    check.status_type === 'pcre' ? searches(wanted, String(answer.status)) : wanted === String(answer.status);
  if (status.length > 0 && !status.some(isWanted)) return `The status was ${answer.status}, not ${status.join(' or ')}`;
  if (status.length === 0 && check.raise_error && answer.status >= FIRST_ERROR_STATUS)
    return `The status was ${answer.status}`;
  const text = answer.body.toString();
  return match === undefined || (check.match_type === 'pcre' ? searches(match, text) : text.includes(match))
    ? undefined
    : `The answer does not contain ${match}`;
}

/** A request may change things, and may wait for what the run has yet to start, so a dry run makes none. */
function planCheck(check: Check): Plan {
  if (check.match === undefined && check.status.length === 0) return failed('Give match or status');
  const url = withFieldsHidden(withoutCredentials(check.name), check);
  return routine(
    planChange(
      { would: `Would ask ${url}`, done: `${url} answered as it should` },
      {
        changes: {},
        async apply(acting) {
          for (
            const giveUpAt = performance.now() + check.wait_for * 1000;
            ;
            await sleep(check.request_interval * 1000)
          ) {
            const fault = await faultOf(check, acting);
            if (!fault) return {};
            if (performance.now() >= giveUpAt) return { result: false, comment: fault };
          }
        },
      },
    ),
  );
}

export function httpStates(): State[] {
  return [
    defineState({
      name: 'http.query',
      summary: 'Fail unless a URL answers as expected.',
      params: { ...params, wait_for: seconds.default(0) },
      plan: planCheck,
    }),
    defineState({
      name: 'http.wait_for_successful_query',
      summary: 'Wait until a URL answers as expected.',
      params: { ...params, wait_for: seconds.defaultIfEmpty(300) },
      plan: planCheck,
    }),
  ];
}
