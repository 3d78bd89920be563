import { join } from 'node:path';
import { type Dict, dict, equals, type Infer, messageOf, parseJson, str, t, type Value } from '@muster/values';
import { configError, readText } from './file.ts';

export const MOVE_RECORD_VERSION = 1;

/** The options that say which master a minion has. */
const MASTER_CHOICE = ['master', 'master_port', 'publish_port', 'master_finger'] as const;

/** In `opts`, the number under which the minion keeps what belongs to its master. Absent if it has never moved. */
export const MOVE_NUMBER = '__move_number';

const moveRecord = t.record({
  version: t.int,
  /** Tells the job that asked for the move that it has happened. */
  id: t.string,
  number: t.int,
  /** They take the place of those in the configuration files. */
  options: t.dict,
  /** What the files said for them at the time of the move. */
  replaced: t.dict,
  /** Earlier masters that are still owed returns. */
  former: t.list(t.record({ number: t.int, options: t.dict })),
});

/** What `minion.move` leaves behind, so that it need not edit the user's files. */
export type MoveRecord = Infer<typeof moveRecord>;

export function moveRecordPath(keyDir: string): string {
  return join(keyDir, 'move.json');
}

export function readMoveRecord(keyDir: string): MoveRecord | undefined {
  const path = moveRecordPath(keyDir);
  const text = readText(path);
  if (text === undefined) return undefined;
  try {
    const record = moveRecord.read(parseJson(text));
    if (record.version > MOVE_RECORD_VERSION) throw new Error('it was written by a later release of Muster');
    return record;
  } catch (error) {
    throw configError(`${path} says which master this minion has, but cannot be used: ${messageOf(error)}`, error);
  }
}

export function masterChoiceIn(values: Dict): Dict {
  return new Map(MASTER_CHOICE.map((key) => [key, values.get(key) ?? null]));
}

/**
 * The move's options that still count, given what the files say now. An edit after the move is the later word, so it
 * wins. One that names yet another master ends the move's ports and fingerprint too.
 */
export function optionsInForce({ options, replaced }: MoveRecord, configured: Dict): Dict {
  const isUnedited = (key: Value): boolean => equals(configured.get(key) ?? null, replaced.get(key) ?? null);
  const hostsOf = (values: Dict): string => [values.get('master') ?? null].flat().map(str).join().replaceAll(' ', '');
  if (!isUnedited('master') && hostsOf(configured) !== hostsOf(options)) return dict();
  return new Map([...options].filter(([key]) => isUnedited(key)));
}
