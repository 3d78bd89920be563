import type { Outcome } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { describeSilence, type Verdict } from '../src/verdict.ts';
import { type JobClient, runOnMinions } from '../src/watch.ts';

const GONE = new MusterError('MASTER_UNAVAILABLE', 'gone');

async function labels(client: JobClient): Promise<string[]> {
  const verdicts: Verdict[] = [];
  await runOnMinions(client, ['a'], { calls: [] }, (verdict) => verdicts.push(verdict), new AbortController().signal);
  return verdicts.map((verdict) =>
    verdict.result ? 'return' : (/\[(.*)\]/.exec(describeSilence(verdict))?.[1] ?? ''),
  );
}

function playing(script: readonly (Outcome | Error)[]): JobClient {
  return {
    publish: async () => ({ jid: '20260102030405060708', minions: ['a'], missing: [] }),
    async *follow() {
      for (const step of script) {
        if (step instanceof Error) throw step;
        const result = step === 'returned' ? { return: true, retcode: 0, success: true, out: undefined } : undefined;
        yield { id: 'a', outcome: step, result };
      }
    },
  };
}

describe('a minion always gets a verdict', () => {
  it.each<[(Outcome | Error)[], string[]]>([
    [['sent', 'running', 'returned'], ['return']],
    [['not_connected'], ['Not connected']],
    [['sent', 'not_delivered'], ['Not delivered']],
    [
      ['running', 'lost', 'running', 'returned'],
      ['Lost during the job', 'return'],
    ],
    [['running'], ['Still running']],
    [[], ['No response']],
    [['running', GONE], ['Master unavailable']],
    [['returned', GONE], ['return']],
  ])('after %j', async (script, expected) => {
    expect(await labels(playing(script))).toEqual(expected);
  });

  it('when its key went before its turn', async () => {
    const publish = () => Promise.reject(new MusterError('NO_MATCH', 'nobody'));
    expect(await labels({ ...playing([]), publish })).toEqual(['No accepted key']);
  });
});
