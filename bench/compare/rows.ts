export const FLEET = 20;
export const STATE_MINIONS = 10;
export const STATES = 200;

/** The rows of the table, by the names that `--only` takes. `reach` is the goal for the ratio. */
export const ROWS = {
  cmdOne: { title: "`salt '*' cmd.run 'echo hello'`, 1 minion, whole command", unit: 's', reach: 9 },
  cmdFleet: { title: `the same \`cmd.run\`, ${FLEET} minions`, unit: 's', reach: 12 },
  pkgVersion: { title: `\`pkg.version bash\`, ${FLEET} minions`, unit: 's', reach: 4 },
  serviceStatus: { title: `\`service.status systemd-journald\`, ${FLEET} minions under systemd`, unit: 's', reach: 4 },
  diskUsage: { title: `\`disk.usage\`, ${FLEET} minions`, unit: 's', reach: 4 },
  masterless: { title: `${STATES} states, nothing to change, masterless`, unit: 's', reach: 10 },
  withShells: { title: 'the same, with conditions that need a shell', unit: 's', reach: undefined },
  throughMaster: { title: `${STATES} states through the master, ${STATE_MINIONS} minions`, unit: 's', reach: 10 },
  formula: { title: 'a second run of `users-formula` through the master, 1 minion', unit: 's', reach: 6 },
  cmdAlone: { title: `after 11 s without a job: \`cmd.run\`, ${FLEET} minions`, unit: 's', reach: 12 },
  diskAlone: { title: `after 11 s without a job: \`disk.usage\`, ${FLEET} minions`, unit: 's', reach: 4 },
  formulaAlone: { title: 'after 11 s without a job: `users-formula`, 1 minion', unit: 's', reach: 6 },
  pingOne: { title: '`test.ping`, 1 minion', unit: 's', reach: 13 },
  pingFleet: { title: `\`test.ping\`, ${FLEET} minions`, unit: 's', reach: 28 },
  pingWithDead: { title: `\`test.ping\`, ${FLEET} minions of which one is dead`, unit: 's', reach: undefined },
  compile: { title: '`state.show_low_sls` of a formula with `map.jinja`, masterless', unit: 's', reach: 4 },
  firstAnswer: { title: "a new minion's start until its first answer", unit: 's', reach: 5 },
  minionMemory: { title: `memory (PSS) of an idle minion, among ${FLEET}`, unit: 'MiB', reach: 3 },
  masterMemory: { title: `memory (PSS) of the master with ${FLEET} minions`, unit: 'MiB', reach: 3 },
};

export type Row = keyof typeof ROWS;
export type Figures = Partial<Record<Row, number>>;

export function isRow(name: string): name is Row {
  return Object.hasOwn(ROWS, name);
}
