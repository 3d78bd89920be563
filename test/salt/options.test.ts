import { execFileSync } from 'node:child_process';
import {
  API_SERVER_OPTIONS,
  HARMLESS_API_KEYS,
  loadMasterConfig,
  loadMinionConfig,
  namesIn,
  REFUSED_API_KEYS,
  VERDICTS,
} from '@muster/config';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { RELEASES, saltCommand } from './support.ts';

const PRINT_DEFAULTS = `
import json, pathlib, re, salt.config as config
servers = pathlib.Path(config.__file__).parent.parent.glob("netapi/*/*.py")
tables = {
    "master": {**config.DEFAULT_MASTER_OPTS, **config.DEFAULT_API_OPTS},
    "minion": config.DEFAULT_MINION_OPTS,
    "valid": list(config.VALID_OPTS),
    "api": re.findall(r'(?:apiopts|mod_opts)(?:.get.|.)\\s*"(\\w+)"', "".join(path.read_text() for path in servers)),
}
print(json.dumps(tables, default=lambda frozen: dict(frozen) if hasattr(frozen, "keys") else list(frozen)))
`;

describe.for(RELEASES)('the options of Salt %s', (release) => {
  let salt: { master: object; minion: object; valid: string[]; api: string[] };
  beforeAll(() => {
    salt = JSON.parse(execFileSync(saltCommand(release, 'python'), ['-c', PRINT_DEFAULTS], { encoding: 'utf8' }));
  });

  test("that its API's servers read are all obeyed, harmless or refused", () => {
    const sorted = [...Object.keys({ ...API_SERVER_OPTIONS, ...REFUSED_API_KEYS }), ...namesIn(HARMLESS_API_KEYS)];
    expect(salt.api).toContain('ssl_crt');
    expect(salt.api.filter((key) => !sorted.includes(key) && !VERDICTS.master().has(key))).toEqual([]);
  });

  describe.for(['master', 'minion'] as const)('on a %s', (role) => {
    test('are all obeyed, harmless or refused', () => {
      const verdicts = VERDICTS[role]();
      const own = Object.keys(salt[role]);
      expect(own.length).toBeGreaterThan(200);
      // "Only the other role reads it" does not do for a key that has a default in this one.
      expect(own.filter((key) => (verdicts.get(key)?.kind ?? 'elsewhere') === 'elsewhere')).toEqual([]);
      expect(salt.valid.filter((key) => !verdicts.has(key))).toEqual([]);
    });

    test('may all be written out with their defaults', () => {
      const fleet = new Fleet();
      onTestFinished(() => fleet.close());
      // With trees of its own, a minion acts on more of them.
      fleet.write(`etc/${role}`, JSON.stringify({ ...salt[role], id: 'a', file_client: 'local', salt_minions: true }));
      const load = role === 'master' ? loadMasterConfig : loadMinionConfig;
      expect(load(fleet.configDir).refusals).toEqual([]);
    });
  });
});
