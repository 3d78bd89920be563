// Salt's data is Python's data, and trees depend on the difference from JavaScript's: `1` is not `1.0`, integers have
// any size, and a dict keeps its keys in order whatever their type. This package defines that model as `Value`, with
// Python's comparison and printing, and its YAML, JSON, globs and regular expressions. It also has the schemas (`t`) by
// which every option, message and function argument is declared, checked and documented.
export * from './arguments.ts';
export * from './compare.ts';
export * from './dry-run.ts';
export * from './edit-distance.ts';
export * from './encodings.ts';
export * from './error-codes.ts';
export * from './errors.ts';
export * from './glob.ts';
export * from './json/dump.ts';
export * from './json/parse.ts';
export * from './nested.ts';
export * from './once.ts';
export { positionFinder } from './position.ts';
export { randomFor, seededSample } from './python-random.ts';
export * from './regex/substitute.ts';
export { RegexError } from './regex/syntax.ts';
export * from './regex/translate.ts';
export * from './repr.ts';
export * from './schema.ts';
export * from './separate-library.ts';
export * from './signature.ts';
export { TableView, tableOf } from './table.ts';
export * from './truth.ts';
export * from './value.ts';
export { weigh } from './weigh.ts';
export { aggregate, asAggregate } from './yaml/aggregate.ts';
export * from './yaml/dump.ts';
export { doubleQuoted } from './yaml/dump-text.ts';
export * from './yaml/error.ts';
export * from './yaml/parse.ts';
