import { defineFunction, type ExecutionFunction, type RunningJob } from '@muster/runtime';
import { globMatch, type Plain, t } from '@muster/values';

function described({ pid, fun, arg, tgt, jid, tgt_type, user }: RunningJob): Plain {
  return { pid, fun, arg, tgt, jid, ret: '', tgt_type, user };
}

export function jobReaders(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'saltutil.running',
      summary: 'List the jobs that are running on the minion.',
      quick: true,
      run: async (_, { services }) => (await services.jobs.running()).map(described),
    }),
    defineFunction({
      name: 'saltutil.is_running',
      summary: 'List the running jobs whose function matches a glob.',
      example: "'state.*'",
      quick: true,
      params: { fun: t.text },
      run: async ({ fun }, { services }) =>
        (await services.jobs.running())
          .filter((job) => [job.fun].flat().some((name) => globMatch(fun, name)))
          .map(described),
    }),
    defineFunction({
      name: 'saltutil.find_job',
      summary: 'Describe a job while it runs. The result is empty for any other.',
      example: '20250101120000123456',
      quick: true,
      params: { jid: t.text },
      async run({ jid }, { services }) {
        const job = (await services.jobs.running()).find((running) => running.jid === jid);
        return job ? described(job) : {};
      },
    }),
    defineFunction({
      name: 'saltutil.follow_job',
      summary: "Have a running job fire its command's output as events, from the beginning. False if it does not run.",
      example: '20250101120000123456',
      quick: true,
      params: { jid: t.text },
      run: ({ jid }, { services }) => services.jobs.follow(jid),
    }),
  ];
}
