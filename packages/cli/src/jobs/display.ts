import { describeSilence, succeeded, type Verdict, type Work } from '@muster/client';
import { callArguments, compareText, type Dict, dict, isDict, isSwitchedOn, toValue } from '@muster/values';
import { printDocs } from '../output/docs.ts';
import { type Asked, groupedSections } from '../output/grouped.ts';
import { planSections } from '../output/plan.ts';
import type { Printer } from '../output/printer.ts';
import { warn } from '../terminal.ts';

const APPLIES_STATES = /^state\.(apply|highstate|sls|sls_id|top|single|test)$/;

/** Shows verdicts as they come, or all together at the end. */
export interface Display {
  add?(verdict: Verdict): void;
  finish?(verdicts: readonly Verdict[]): void;
}

function printOne(printer: Printer, verdict: Verdict, document: Dict = new Map()): void {
  const { id, result } = verdict;
  if (result) printer.print(document.set(id, result.return), { out: result.out, failed: !succeeded(verdict) });
  else printer.print(new Map([[id, describeSilence(verdict)]]), { out: 'no_return' });
}

export function streamingDisplay(printer: Printer): Display {
  return { add: (verdict) => printOne(printer, verdict) };
}

/** Salt puts the code and the job's id beside each return of a batch, and scripts read them there. */
export function batchDisplay(printer: Printer): Display {
  return { add: (verdict) => printOne(printer, verdict, dict({ retcode: verdict.result?.retcode, jid: verdict.jid })) };
}

function askedBy(calls: Work['calls']): Asked {
  const [call, ...others] = calls;
  if (!call || others.length > 0 || !APPLIES_STATES.test(call.fun)) return {};
  const { kwargs } = callArguments((call.arg ?? []).map(toValue));
  const isDryRun = call.fun === 'state.test' || isSwitchedOn(kwargs.get('test'));
  return { appliesStates: true, isDryRun };
}

/** With the job's `calls`, it also knows a dry run that finds nothing to do, and a state run from which nobody returns. */
export function groupedDisplay(printer: Printer, calls: Work['calls'] = []): Display {
  return { finish: (verdicts) => printer.printSections(groupedSections(verdicts, printer.style, askedBy(calls))) };
}

export function planDisplay(printer: Printer): Display {
  return { finish: (verdicts) => printer.printSections(planSections(verdicts, printer.style)) };
}

export function staticDisplay(printer: Printer): Display {
  if (printer.format === 'grouped') return groupedDisplay(printer);
  return {
    finish(verdicts) {
      const ordered = verdicts.toSorted((left, right) => compareText(left.id, right.id));
      const returns = ordered.map(
        (verdict) => [verdict.id, verdict.result ? verdict.result.return : describeSilence(verdict)] as const,
      );
      // An error message asks for `nested`, which must not decide for the other minions.
      const out = ordered.map(({ result }) => result?.out).find((name) => name !== undefined && name !== 'nested');
      printer.print(new Map(returns), { out });
    },
  };
}

/** Minions give the same pages, so `sys.doc` shows each once. */
export function docsDisplay(printer: Printer): Display {
  return {
    finish(verdicts) {
      const pages: Dict = new Map();
      for (const verdict of verdicts) {
        const { id, result } = verdict;
        if (!result) warn(`${id}: ${describeSilence(verdict)}`);
        else if (!isDict(result.return)) printOne(printer, verdict);
        else for (const [name, page] of result.return) pages.set(name, page);
      }
      printDocs(pages, printer);
    },
  };
}
