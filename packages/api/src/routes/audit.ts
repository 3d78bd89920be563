import { callOf } from '@muster/protocol';
import { type Dict, dict, isList, str, t } from '@muster/values';
import { argumentsText } from '../commands/command-line.ts';
import { authoriseInPlaceOf, checkEnabled, RUNNER_CLIENTS } from '../commands/enabled.ts';
import { orText } from '../commands/text.ts';
import { type Route, route } from '../http/route.ts';
import { limit } from './paging.ts';

const filter = t.text.optional().about('As for the runner `audit.list`.');

const search = {
  user: filter,
  function: filter,
  minion: filter,
  kind: filter,
  action: filter,
  origin: filter,
  jid: filter,
  start_time: filter,
  end_time: filter,
  before: orText(t.int).optional().about('The `next` of the page before.'),
  limit,
};

function withCommandLine(entry: Dict): Dict {
  const [fun, arg, words] = ['fun', 'arg', 'words'].map((name) => entry.get(name));
  if (fun === undefined || arg === undefined) return entry;
  // The trail keeps only the start of arguments that are very large, as text.
  if (!isList(arg)) return entry.set('args', str(arg));
  const calls = isList(fun)
    ? arg.map((each) => ({ fun: '', arg: isList(each) ? each : [each] }))
    : [{ fun: '', arg, words: isList(words) ? words.map(str) : undefined }];
  return entry.set('args', argumentsText(calls));
}

export const auditRoute: Route = route(
  { method: 'GET', path: '/muster/audit', summary: 'List who did what, newest first.', query: search },
  async ({ parts, query: { before, limit: most, ...given } }, { caller }) => {
    checkEnabled(parts, ...RUNNER_CLIENTS);
    const filters = dict(given);
    authoriseInPlaceOf(parts, caller, 'runner', callOf('audit.list', [], filters));
    const { entries, next } = await parts.master.call('audit.read', { filters, before, limit: most });
    return { entries: entries.map(withCommandLine), next };
  },
);
