import { existsSync } from 'node:fs';
import {
  defaultTreeOptions,
  loadMasterConfig,
  loadMinionConfig,
  type MasterConfig,
  type MinionConfig,
  mainFilePath,
  type Role,
} from '@muster/config';
import { dict, MusterError } from '@muster/values';
import type { Place, Report } from './report.ts';

const CHOOSES_TREES = ['file_client', 'master_type'];

/** The loader's messages start with their place, if they have one. */
export function located(text: string, mainFile: string): [Place, string] {
  const [, file = mainFile, line = 1, message = text] =
    /^(\/.*?), line (\d+)(?:, column \d+)?: (.*)$/s.exec(text) ?? [];
  return [{ file, line: Number(line) }, message];
}

function reportWarning(warning: string, mainFile: string, report: Report): void {
  if (!warning.startsWith('Not known options')) {
    const [place, message] = located(warning, mainFile);
    report.warning(place, 'config', message);
    return;
  }
  // Keys of one's own are normal on a minion, so only a likely slip is worth a word.
  for (const [, key, file = '', line, hint] of warning.matchAll(
    /(\S+) \(([^()]*), line (\d+)(; did you mean \S+\?)\)/g,
  ))
    report.warning({ file, line: Number(line) }, 'config', `${key} is not a known option${hint}`);
}

export function hasConfiguration(role: Role, configDir: string | undefined): boolean {
  const file = mainFilePath(role, configDir);
  return existsSync(file) || existsSync(`${file}.d`);
}

/** Loads a role's files as its daemon would. Gives nothing if the daemon could not. */
export function checkConfiguration(
  role: Role,
  configDir: string | undefined,
  report: Report,
): MasterConfig | MinionConfig | undefined {
  const file = mainFilePath(role, configDir);
  const refuse = (text: string): void => {
    const [place, message] = located(text, file);
    report.error(place, 'config', message);
  };
  report.files.add(file);
  try {
    // With an id, the machine is not asked for its name.
    const config = role === 'master' ? loadMasterConfig(configDir) : loadMinionConfig(configDir, dict({ id: 'check' }));
    for (const warning of config.warnings) reportWarning(warning, file, report);
    config.refusals.forEach(refuse);
    for (const { message, lacksVariable, inVault } of config.unresolved) {
      // The daemon's own environment may have the variable.
      if (lacksVariable) reportWarning(message, file, report);
      else if (inVault !== undefined)
        report.unchecked(located(message, file)[0], 'config', `${inVault}, which is in Vault`);
      else refuse(message);
    }
    const needed = config.unresolved.find(({ key }) => key in defaultTreeOptions() || CHOOSES_TREES.includes(key));
    if (!needed) return config;
    report.unchecked({ file, line: 1 }, 'config', `the trees, until ${needed.key} can be resolved`);
    return undefined;
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    refuse(error.message);
    report.unchecked(
      { file, line: 1 },
      'config',
      'the rest of this configuration, and its trees, until it can be loaded',
    );
    return undefined;
  }
}
