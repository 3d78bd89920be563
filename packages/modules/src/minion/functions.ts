import { createHash } from 'node:crypto';
import { optionKind } from '@muster/config';
import { idsByGroup, isNobodyListening, KEY_STATES } from '@muster/protocol';
import { askLocalMaster, defineFunction, type ExecutionFunction, flag } from '@muster/runtime';
import { ArgumentError, t } from '@muster/values';

/** Gives a fingerprint in the form that `salt-key -F` prints it in. */
function checkedFingerprint(given: string, hash: string): string {
  const finger = given.trim().toLowerCase();
  const pairs = createHash(hash).digest().length;
  if (new RegExp(`^[\\da-f]{2}(:[\\da-f]{2}){${pairs - 1}}$`).test(finger)) return finger;
  throw new ArgumentError(
    `master_finger must be a ${hash} fingerprint: ${pairs} pairs of hex digits, joined by colons`,
  );
}

export function minionFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'minion.list',
      summary: 'List the minions of the master that runs on this machine, by the state of their keys.',
      async run(_, { config }) {
        const keys = await askLocalMaster(config, 'keys.list', {}).catch((error) => {
          if (isNobodyListening(error)) return [];
          throw error;
        });
        return idsByGroup(keys, KEY_STATES);
      },
    }),
    defineFunction({
      name: 'minion.move',
      summary:
        'Move the minion to another master. It stays with the present one unless the new one accepts it in time.',
      example: 'salt2.example.com master_finger=FINGERPRINT timeout=300',
      params: { master: optionKind.masters.about('One master or a list, each `host`, `host:port` or `[IPv6]:port`.') },
      options: {
        master_port: optionKind.port.optional().about('By default, as it is now.'),
        publish_port: optionKind.port.optional().about('By default, as it is now.'),
        master_finger: t.text.optional().about("The fingerprint that the new master's key must have."),
        timeout: optionKind.interval.default(60).about('Seconds that the new master has to accept the minion.'),
        test: flag.default(false).about('Only check that the new master answers, and its key.'),
      },
      async run(request, { config, services }) {
        const given = request.master_finger;
        const finger = given === undefined ? undefined : checkedFingerprint(given, config.hash_type);
        const { outcome, master_finger } = await services.daemon.moveToMaster({ ...request, master_finger: finger });
        const name = request.master.join(', ');
        const comment = {
          moved: `The minion has moved to ${name}`,
          already_there: `The minion is with ${name} already`,
          would_move: `The minion would move to ${name}, if its key is accepted there`,
        }[outcome];
        return { moved: outcome === 'moved', master: request.master, master_finger, comment };
      },
    }),
  ];
}
