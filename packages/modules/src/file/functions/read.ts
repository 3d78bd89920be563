import { closeSync, readFileSync, readSync } from 'node:fs';
import {
  anyPath,
  decodeText,
  ExecutionError,
  expandGlob,
  isFile,
  linesOf,
  lookThrough,
  openToRead,
  splitWords,
  tryTool,
} from '@muster/host';
import {
  blankable,
  bufferSize,
  checksumFor,
  commandReport,
  count,
  defineFunction,
  describeReplacement,
  type ExecutionFunction,
  flag,
  fromFile,
  leniency,
  localSource,
  obfuscatedDiff,
  parseChecksum,
  regexFlags,
  renderText,
  sameContents,
  searches,
  showingFile,
  signatures,
  verifySsl,
} from '@muster/runtime';
import { globMatcher, pythonRegex, t } from '@muster/values';

const checksum = blankable(t.text.refined('a checksum', parseChecksum)).about('What a download must have.');

const textIfAny = (path: string): string | undefined => (isFile(path) ? decodeText(readFileSync(path)) : undefined);

export function readingFunctions(): ExecutionFunction[] {
  return [
    showingFile(
      defineFunction({
        name: 'file.read',
        summary: 'Return what a file holds.',
        example: '/etc/hostname',
        params: { path: anyPath, binary: flag.default(false) },
        run: ({ path, binary }) => (binary ? readFileSync(path) : readFileSync(path, 'utf8').replace(/\r\n?/g, '\n')),
      }),
    ),
    showingFile(
      defineFunction({
        name: 'file.seek_read',
        summary: 'Return some bytes from the middle of a file.',
        example: '/var/log/syslog 4096 0',
        params: { path: anyPath, size: count, offset: count },
        run({ path, size, offset }) {
          const descriptor = openToRead(path);
          try {
            const buffer = Buffer.alloc(size);
            return buffer.subarray(0, readSync(descriptor, buffer, 0, size, offset));
          } finally {
            closeSync(descriptor);
          }
        },
      }),
    ),
    defineFunction({
      name: 'file.search',
      summary: 'Say whether a regular expression matches in a file.',
      example: "/etc/crontab '^MAILTO='",
      params: {
        path: anyPath,
        pattern: t.text,
        flags: regexFlags,
        bufsize: bufferSize,
        ignore_if_missing: flag.default(false),
        multiline: flag.default(false).about('Adds the MULTILINE flag.'),
      },
      run({ path, pattern, flags, ignore_if_missing, multiline }) {
        if (ignore_if_missing && !lookThrough(path)) return false;
        return searches(pattern, decodeText(readFileSync(path)), multiline ? { ...flags, multiline } : flags);
      },
    }),
    defineFunction({
      name: 'file.contains',
      summary: 'Say whether a file holds a text.',
      example: '/etc/crontab backup.sh',
      params: { path: anyPath, text: t.text },
      run: ({ path, text }) => textIfAny(path)?.includes(text.trim()) ?? false,
    }),
    defineFunction({
      name: 'file.contains_regex',
      summary: 'Say whether a regular expression matches a line of a file.',
      example: "/etc/crontab '^MAILTO='",
      params: {
        path: anyPath,
        regex: t.text,
        lchar: t.text.default('').about('Characters to skip at the start of a line.'),
      },
      run({ path, regex, lchar }) {
        const pattern = pythonRegex(regex);
        return linesOf(textIfAny(path) ?? '').some((line) => {
          let start = 0;
          while (start < line.length && lchar.includes(line.charAt(start))) start++;
          return pattern.test(line.slice(start));
        });
      },
    }),
    defineFunction({
      name: 'file.contains_glob',
      summary: 'Say whether a glob matches all that a file holds.',
      example: "/etc/crontab '*backup*'",
      params: { path: anyPath, glob_expr: t.text },
      run({ path, glob_expr }) {
        const text = textIfAny(path);
        return text !== undefined && globMatcher(glob_expr)(text);
      },
    }),
    showingFile(
      defineFunction({
        name: 'file.grep',
        summary: 'Run grep on a file, or on those that a glob matches.',
        example: '/etc/passwd nobody -- -i',
        params: { path: anyPath, pattern: t.text },
        rest: t.text,
        async run({ path, pattern, rest }, context) {
          const found = expandGlob(path);
          const argv = [
            'grep',
            ...rest.flatMap(splitWords),
            '-e',
            pattern,
            '--',
            ...(found.length > 0 ? found : [path]),
          ];
          return commandReport(context, await tryTool(context, argv));
        },
      }),
    ),
    defineFunction({
      name: 'file.get_diff',
      summary: 'Return the difference between two files, which may be on the file server.',
      example: '/etc/motd salt://motd',
      params: {
        file1: t.text,
        file2: t.text,
        saltenv: t.text.optional(),
        show_filenames: flag.default(true),
        show_changes: flag.default(true),
        template: flag.default(false).about('With True, the setting obfuscate_templates hides the difference.'),
        source_hash_file1: checksum,
        source_hash_file2: checksum,
      },
      options: leniency,
      async run(
        { file1, file2, saltenv, show_filenames, show_changes, template, source_hash_file1, source_hash_file2 },
        context,
      ) {
        const before = await localSource(context, file1, saltenv, { hash: source_hash_file1 });
        const after = await localSource(context, file2, saltenv, { hash: source_hash_file2 });
        if (!before || !after) throw new ExecutionError(`the ${before ? 'second' : 'first'} file was not found`);
        if (await sameContents(before, after)) return '';
        const obfuscated = template && obfuscatedDiff(context);
        if (obfuscated) return obfuscated;
        if (!show_changes) return '<show_changes=False>';
        const diff = describeReplacement(before, after, show_filenames ? [before, after] : undefined);
        return fromFile(context, before, fromFile(context, after, diff));
      },
    }),
    defineFunction({
      name: 'file.apply_template_on_contents',
      hasSecretReturn: true,
      summary: 'Render a text as a template.',
      example: "'port {{ port }}' jinja '{port: 80}'",
      params: {
        contents: t.text.unlisted(),
        template: t.text,
        context: blankable(t.dict),
        defaults: blankable(t.dict),
        saltenv: t.text.optional(),
      },
      run({ contents: text, template: engine, context: given, defaults, saltenv }, context) {
        const variables = new Map([...(defaults ?? []), ...(given ?? [])]);
        return renderText(context, { text, engine, variables, saltenv });
      },
    }),
    defineFunction({
      name: 'file.get_source_sum',
      summary: 'Return the checksum that a source_hash stands for.',
      example: 'source=https://example.com/app.tgz source_hash=https://example.com/SHA256SUMS',
      params: {
        file_name: t.text.default(''),
        source: t.text.default(''),
        source_hash: t.text,
        source_hash_name: t.text.optional(),
        saltenv: t.text.optional(),
        verify_ssl: verifySsl,
      },
      options: signatures,
      async run(
        { file_name: target, source, source_hash: sourceHash, source_hash_name: hashName, saltenv, verify_ssl },
        context,
      ) {
        const found = await checksumFor(context, {
          target,
          source,
          sourceHash,
          hashName,
          saltenv,
          verifySsl: verify_ssl,
        });
        return { hash_type: found.algorithm, hsum: found.digest };
      },
    }),
  ];
}
