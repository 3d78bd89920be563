import { forgetObservations, sleep } from '@muster/host';
import {
  anyValue,
  defineState,
  type FunctionContext,
  type Plan,
  type PlanContext,
  planChange,
  routine,
  type State,
  seconds,
  unknownFunctionMessage,
} from '@muster/runtime';
import { failed } from '@muster/states';
import { type Dict, isTruthy, Schema, str, t, type Value } from '@muster/values';
import { holds, OPERATORS } from './judges.ts';

interface Loop {
  readonly name: string;
  readonly args: Value[] | undefined;
  readonly kwargs: Dict | undefined;
  readonly timeout: number;
  readonly period: number;
  readonly init_wait?: number;
}

type Judge = (returned: Value, context: FunctionContext) => boolean | Promise<boolean>;

function planLoop(loop: Loop, context: PlanContext, isRight: Judge): Plan {
  const { name, args = [], timeout, period, init_wait = 0 } = loop;
  const { functions, whyMissing } = context;
  if (!functions.has(name)) return failed(unknownFunctionMessage(name, functions.keys(), whyMissing(name)));
  const kwargs = new Map([...(loop.kwargs ?? [])].map(([key, value]) => [str(key), value]));
  return routine(
    planChange(
      { would: `Would wait for ${name} to give what is expected`, done: `${name} gave what was expected` },
      {
        changes: {},
        async apply(acting) {
          await sleep(init_wait * 1000);
          const giveUpAt = performance.now() + timeout * 1000;
          for (let calls = 1; ; calls++) {
            // What was read of the machine earlier in the run is just what is expected to change.
            forgetObservations(acting);
            if (await isRight(await acting.call(name, { args, kwargs }), acting))
              return { comment: `${name} gave what was expected at call ${calls}` };
            if (performance.now() + period * 1000 >= giveUpAt)
              return {
                result: false,
                comment: `${name} did not give what was expected in ${timeout} s (${calls} calls)`,
              };
            await sleep(period * 1000);
          }
        },
      },
    ),
  );
}

export function loopStates(): State[] {
  const name = t.text.about('The function to call.');
  const [args, kwargs] = [t.list(t.any).optional(), t.dict.optional()];
  const period = seconds.default(1).about('Seconds between two calls.');
  const timeout = seconds.default(60).about('Seconds after which no call begins.');
  // It is required, and yet None is a value like any other.
  const expected = new Schema<Value>({
    ...anyValue(null, 'What the return is compared with.').traits,
    fallback: undefined,
  });
  return [
    defineState({
      name: 'loop.until',
      summary: 'Call a function until a condition is true of its return.',
      params: {
        name,
        m_args: args,
        m_kwargs: kwargs,
        condition: t.text.about('A Python expression in m_ret, without comprehensions or lambda.'),
        period,
        timeout,
      },
      plan: (given, context) =>
        planLoop({ ...given, args: given.m_args, kwargs: given.m_kwargs }, context, (returned, acting) =>
          holds(given.condition, returned, acting),
        ),
    }),
    defineState({
      name: 'loop.until_no_eval',
      summary: 'Call a function until it returns what is expected.',
      params: {
        name,
        expected,
        compare_operator: t.text
          .default('eq')
          .about('eq, ne, lt, le, gt, ge, is_, is_not, contains, data.subdict_match, or a function of two arguments.'),
        timeout,
        period,
        init_wait: seconds.default(0).about('Seconds before the first call.'),
        args,
        kwargs,
      },
      plan(given, context) {
        const { compare_operator: by } = given;
        if (context.functions.has(by)) {
          return planLoop(given, context, async (returned, acting) =>
            isTruthy(await acting.call(by, { args: [returned, given.expected], kwargs: new Map() })),
          );
        }
        const operator = Object.hasOwn(OPERATORS, by) ? OPERATORS[by] : undefined;
        if (!operator) return failed(`${by} is neither a function nor one of ${Object.keys(OPERATORS).join(', ')}`);
        return planLoop(given, context, (returned) => operator(returned, given.expected));
      },
    }),
  ];
}
