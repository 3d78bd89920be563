// Builds when npm installs from a git URL, where it runs `prepare` and not `prepack`.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// pnpm runs this too, as a step of the build itself.
const isPnpm = process.env.npm_config_user_agent?.startsWith('pnpm/');
// The declarations are written last.
if (isPnpm || existsSync('dist/types')) process.exit(0);

// Standard output is `npm pack`'s own.
const { status } = spawnSync('npm', ['run', '--silent', 'bundle'], { stdio: ['ignore', 2, 2] });
process.exit(status ?? 1);
