import type { MasterAddress, MinionConfig } from '@muster/config';
import { findRoute, greetsAsPublisher, hostAndPort, type Route, type Trial, trySignIn } from '@muster/minion';
import type { KeyPair } from '@muster/protocol';
import { codeOf, messageOf } from '@muster/values';
import { withinTime } from './daemon.ts';
import { type Finding, note, ok, problem, shellWord } from './finding.ts';
import { unreadable } from './folders.ts';
import { obstacleTo } from './ports.ts';

const MAX_ADDRESSES = 8;

export interface LinkCheck {
  readonly config: MinionConfig;
  /** Without it, the master is not told who asks. */
  readonly identity: KeyPair | undefined;
  readonly timeoutMs: number;
}

/** In the order in which the daemon tries them. */
async function routesTo(config: MinionConfig, master: MasterAddress): Promise<Route[]> {
  const routes: Route[] = [];
  while (routes.length < MAX_ADDRESSES) {
    const route = await findRoute(config, master, routes.length);
    if (routes.some(({ address }) => address === route.address)) break;
    routes.push(route);
  }
  return routes;
}

function noRoute(host: string, error: unknown): Finding {
  if (codeOf(error) === 'MASTER_UNREACHABLE')
    return problem('source address', messageOf(error), 'Bring that interface up, or remove the option.');
  const text = codeOf(error) === 'NO_ANSWER' ? `The lookup of ${host} got no answer` : messageOf(error);
  return problem(
    'name lookup',
    text,
    "Set master to the master's name or address, or add the name to DNS or /etc/hosts.",
  );
}

function masterKeyFinding({ fingerprint, standing }: NonNullable<Trial['masterKey']>): Finding {
  if (standing === 'known') return ok('master key', 'It is the one that this minion trusts');
  if (standing === 'successor')
    return note(
      'master key',
      'It has been rotated, and a key that this minion trusts vouches for it',
      'Let the daemon sign in before the former keys are retired.',
    );
  return note(
    'master key',
    `This minion will trust the first that it meets. This one is ${fingerprint}`,
    'Compare it with salt-key -f master.pub on the master, and set master_finger.',
  );
}

function verdictFinding({ verdict, failure }: Trial, id: string): Finding[] {
  const topic = 'minion key';
  const saltKey = (option: string): string => `salt-key ${option} ${shellWord(id)}`;
  switch (verdict) {
    case 'welcome':
      return [ok(topic, 'The master accepts it')];
    case 'pending':
      return [
        problem(
          topic,
          'It waits for acceptance',
          `On the master, compare ${saltKey('-f')} with the fingerprint above, then run: ${saltKey('-a')}`,
        ),
      ];
    case 'rejected':
      return [
        problem(
          topic,
          'The master has rejected it',
          `If that was a mistake, run this there and restart the minion: ${saltKey('--include-rejected -a')}`,
        ),
      ];
    case 'denied':
      return [
        problem(
          topic,
          'It is denied: the master knows this id by another key',
          `If another machine has this id, change id here. If this one replaces it, run this on the master and restart the minion: ${saltKey('-d')}`,
        ),
      ];
    case 'full':
      return [
        problem(
          topic,
          'The master has no room for it',
          'On the master, decide on the keys that wait, or raise max_pending_keys.',
        ),
      ];
    default:
      return failure ? [problem(topic, messageOf(failure), "Read the master's log.")] : [];
  }
}

async function checkPublishPort(
  { verdict, publishPort: port }: Trial,
  route: Route,
  timeoutMs: number,
): Promise<Finding> {
  const topic = 'publish port';
  if (port === undefined) return ok(topic, 'A master of a cluster needs none');
  if (verdict !== 'welcome')
    return note(
      topic,
      'Not checked: the master names it only after a sign-in',
      'Run muster doctor again once the key is accepted.',
    );
  const obstacle = await obstacleTo(topic, { ...route, port }, timeoutMs);
  if (obstacle) return obstacle;
  const place = hostAndPort(route.address, port);
  if (await greetsAsPublisher(route, port)) return ok(topic, `${place} answers`);
  return problem(
    topic,
    `What listens on ${place} is not a master's publish port`,
    'Check publish_port, and any port mapping or proxy on the way.',
  );
}

async function checkSignIn({ config, identity, timeoutMs }: LinkCheck, route: Route): Promise<Finding[]> {
  const place = hostAndPort(route.address, route.port);
  const trial = await trySignIn(config, route, identity, timeoutMs);
  const { masterKey, failure } = trial;
  const answers = ok('request port', `${place} answers`);
  if (masterKey)
    return [
      answers,
      masterKeyFinding(masterKey),
      ...verdictFinding(trial, config.id),
      await checkPublishPort(trial, route, timeoutMs),
    ];
  if (codeOf(failure) === 'EACCES') return [answers, unreadable('master key', failure)];
  if (codeOf(failure) === 'MASTER_KEY_MISMATCH')
    return [
      answers,
      problem(
        'master key',
        messageOf(failure),
        'Compare it with salt-key -f master.pub on the master. If they differ, another machine answers in its place. If not, mend the file or the option named here.',
      ),
    ];
  return [
    problem(
      'request port',
      `${place} takes connections, but no Muster master answers there`,
      "Check master_port, and any proxy on the way. Salt's own master cannot serve this minion, and a frozen master looks the same.",
    ),
  ];
}

/** Follows the daemon's way to one master, as far as it leads. */
export async function checkLink(check: LinkCheck, master: MasterAddress): Promise<Finding[]> {
  let routes: Route[];
  try {
    routes = await withinTime(routesTo(check.config, master), check.timeoutMs);
  } catch (error) {
    return [noRoute(master.host, error)];
  }
  const addresses = routes.map(({ address }) => address).join(', ');
  const lookup = addresses === master.host ? [] : [ok('name lookup', `${master.host} is ${addresses}`)];
  const obstacles = await Promise.all(routes.map((route) => obstacleTo('request port', route, check.timeoutMs)));
  const open = routes[obstacles.indexOf(undefined)];
  return [...lookup, ...(open ? await checkSignIn(check, open) : obstacles.flatMap((obstacle) => obstacle ?? []))];
}
