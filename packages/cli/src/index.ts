// This package holds the commands. Each file in `bin/` is the entry of one bundle and hands over to a file in
// `commands/`, which reads the command line through a table of `options/`, calls the package that does the work, and
// prints through `output/`. A command returns its exit code, and `program.ts` turns an error into a message.
export { EXIT } from './exit.ts';
export type { StateResult } from './output/state-results.ts';
