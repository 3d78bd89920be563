// This package is `muster check`, which lists what Muster would not support in a Salt setup. It runs nothing. It parses
// each template, takes what can be known without rendering it as an outline of the file's states, and looks their
// functions and arguments up in the built-in tables. What depends on data that it does not have is reported as not
// checked.
export { checkSetup } from './check.ts';
export type { CheckResult, Remark } from './report.ts';
