import { existsSync, readdirSync } from 'node:fs';
import {
  type MinionConfig,
  MOVE_NUMBER,
  MOVE_RECORD_VERSION,
  type MoveRecord,
  masterChoiceIn,
  minionPaths,
  moveRecordPath,
  optionsInForce,
  readMoveRecord,
  readSettings,
  withOptions,
} from '@muster/config';
import { removeTree, replaceFileDurably } from '@muster/protocol';
import { type Dict, dumpJson, toValue } from '@muster/values';

export function recordOf(config: MinionConfig): MoveRecord | undefined {
  return readMoveRecord(minionPaths(config).keyDir);
}

function write(config: MinionConfig, record: MoveRecord): void {
  replaceFileDurably(moveRecordPath(minionPaths(config).keyDir), `${dumpJson(toValue(record))}\n`);
}

function configuredChoice(config: MinionConfig): Dict {
  return masterChoiceIn(readSettings('minion', config.conf_file).values);
}

/** The same minion with another master, whose key, journal, modules and socket are kept under `number`. */
export function configFor(config: MinionConfig, { number, options }: MoveRecord['former'][number]): MinionConfig {
  return withOptions(config, new Map(options).set(MOVE_NUMBER, number));
}

/** The one write that makes a move. Before it the minion belongs to `from`, and after it to `to`. */
export function recordMove(id: string, from: MinionConfig, to: MinionConfig): void {
  const former = recordOf(from)?.former ?? [];
  if (to.move_number !== from.move_number)
    former.push({ number: from.move_number, options: masterChoiceIn(from.opts) });
  const [options, replaced] = [masterChoiceIn(to.opts), configuredChoice(from)];
  write(from, { version: MOVE_RECORD_VERSION, id, number: to.move_number, options, replaced, former });
}

/** Without this, an edit that is taken back would bring the move's value back with it. */
export function dropEditedOptions(config: MinionConfig): void {
  const record = recordOf(config);
  if (!record) return;
  const options = optionsInForce(record, configuredChoice(config));
  if (options.size < record.options.size) write(config, { ...record, options });
}

/** Removes what the minion has kept of a master that it owes nothing. */
export function forgetMaster(config: MinionConfig): void {
  const { pinDir, journalDir, modulesDir } = minionPaths(config);
  // The first master's key stays pinned, since the configuration files may still name that master.
  const folders = [journalDir, modulesDir, ...(config.move_number > 0 ? [pinDir] : [])];
  for (const folder of folders) removeTree(folder);
  const record = recordOf(config);
  if (record?.former.some(({ number }) => number === config.move_number))
    write(config, { ...record, former: record.former.filter(({ number }) => number !== config.move_number) });
}

/** The configuration for a new master. It passes over a journal that was left behind when the record was removed. */
export function configForNext(config: MinionConfig, options: Dict): MinionConfig {
  for (let number = config.move_number + 1; ; number++) {
    const next = configFor(config, { number, options });
    const { journalDir } = minionPaths(next);
    if (!existsSync(journalDir) || readdirSync(journalDir).length === 0) return next;
  }
}
