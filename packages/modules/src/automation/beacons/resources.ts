import { existsSync } from 'node:fs';
import { loadavg } from 'node:os';
import { memoryFigures, percent, processes, spaceAt } from '@muster/host';
import { callFunction, flag, type Poll, type Signal, searches, seconds } from '@muster/runtime';
import { type Dict, float, str, t } from '@muster/values';
import { activeMounts } from '../../mount/index.ts';

const AVERAGES = ['1m', '5m', '15m'];

function percentage() {
  return t.text.refined('a percentage, such as 90%', (text) =>
    /^\d+(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : undefined,
  );
}

export function loadBeacon(settings: Dict): Poll {
  const { averages, onchangeonly, emitatstartup } = t
    .record({ averages: t.dict, onchangeonly: flag.default(false), emitatstartup: flag.default(true) })
    .read(settings);
  const bounds = t
    .list(t.number)
    .refined('a least and a greatest load', (pair) => (pair.length === 2 ? pair : undefined));
  const limits = [...averages].map(([key, pair]) => ({
    position: AVERAGES.indexOf(t.oneOf(AVERAGES).readAt('averages', key)),
    pair: bounds.readAt(str(key), pair),
  }));
  let before: number[] | undefined;
  return () => {
    const loads = loadavg();
    const sides = limits.map(
      ({ position, pair: [least = 0, most = 0] }) =>
        Number((loads[position] ?? 0) > most) - Number((loads[position] ?? 0) < least),
    );
    const isNews = sides.some(
      (side, index) => side !== 0 && (!onchangeonly || (before ? side !== before[index] : emitatstartup)),
    );
    before = sides;
    return isNews
      ? [{ data: Object.fromEntries(AVERAGES.map((key, position) => [key, float(loads[position] ?? 0)])) }]
      : [];
  };
}

export function memoryBeacon(settings: Dict): Poll {
  const limit = percentage().readAt('percent', settings.get('percent'));
  return () => {
    const bytes = memoryFigures();
    const [used, total] = [bytes('MemTotal') - bytes('MemAvailable'), bytes('MemTotal')];
    return (100 * used) / total >= limit ? [{ data: { memusage: percent(used, total) } }] : [];
  };
}

export function diskBeacon(settings: Dict): Poll {
  const limits = [...settings].map(([mount, limit]) => ({
    pattern: `^(?:${str(mount)})$`,
    limit: percentage().readAt(str(mount), limit),
  }));
  for (const { pattern } of limits) searches(pattern, '');
  return (runtime) =>
    limits.flatMap(({ pattern, limit }) =>
      [...activeMounts(runtime).keys()]
        .filter((mount) => searches(pattern, mount))
        .flatMap((mount) => {
          const { used, free } = spaceAt(mount);
          return (100 * used) / (used + free || 1) >= limit
            ? [{ data: { diskusage: percent(used, used + free), mount } }]
            : [];
        }),
    );
}

export function processBeacon(settings: Dict): Poll {
  const wanted = [...t.dict.readAt('processes', settings.get('processes'))].map(
    ([name, state]) => [str(name), t.oneOf(['running', 'stopped']).readAt(str(name), state)] as const,
  );
  return async () => {
    // The kernel cuts a name off after 15 characters.
    const names = new Set((await processes()).flatMap(({ name, cmdline }) => [name, cmdline[0]?.split('/').at(-1)]));
    return wanted
      .filter(([name, state]) => names.has(name) === (state === 'running'))
      .map(([name, state]) => ({ data: { [name]: state === 'running' ? 'Running' : 'Stopped' } }));
  };
}

export function serviceBeacon(settings: Dict): Poll {
  const schema = t.record({
    onchangeonly: flag.default(false),
    emitatstartup: flag.default(true),
    delay: seconds.default(0),
    uncleanshutdown: t.text.optional(),
  });
  const services = [...t.dict.readAt('services', settings.get('services'))].map(([name, own]) => ({
    name: str(name),
    ...schema.readAt(str(name), own ?? new Map()),
  }));
  const known = new Map<string, { running: boolean; reportAt: number | undefined }>();
  return async (runtime) => {
    const signals: Signal[] = [];
    for (const { name, onchangeonly, emitatstartup, delay, uncleanshutdown } of services) {
      const running = (await callFunction(runtime, 'service.status', { args: [name], kwargs: new Map() })) === true;
      const last = known.get(name);
      const isChange = last ? last.running !== running : emitatstartup;
      const reportAt = isChange ? performance.now() + delay * 1000 : last?.reportAt;
      const isDue = reportAt !== undefined && performance.now() >= reportAt;
      known.set(name, { running, reportAt: isDue ? undefined : reportAt });
      const status = {
        running,
        uncleanshutdown: uncleanshutdown && !running ? existsSync(uncleanshutdown) : undefined,
      };
      if (isDue || !onchangeonly) signals.push({ tag: name, data: { [name]: status, service_name: name } });
    }
    return signals;
  };
}
