// Installs the workspace with the pinned pnpm. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);
const { packageManager } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
const install = ['install', '--frozen-lockfile', '--prod=false', '--config.confirm-modules-purge=false'];

// `npm pack` and `npm install -g` pass their own mode down through the environment.
const { npm_config_global, npm_config_dry_run, ...env } = process.env;

const { status, error } = spawnSync('npm', ['exec', '--yes', '--prefer-offline', '--', packageManager, ...install], {
  cwd: fileURLToPath(root),
  env,
  stdio: 'inherit',
});
if (error) console.error(`Could not run npm: ${error.message}`);
process.exit(status ?? 1);
