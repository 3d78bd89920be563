import { ExecutionError, magicOf, runQuery, runTool, splitWords } from '@muster/host';
import type { Observer } from '@muster/runtime';
import type { Archive, Member } from './archive.ts';

export interface TarOptions {
  readonly strip: number;
  readonly words: readonly string[];
}

/** These would take the output somewhere else than the target. */
const REDIRECTING = /^(-[A-Za-z]*[CPO]|--(abs|dir|to-|one-top-level=))/;
/** These only mean something beside existing files, and tar unpacks into an empty folder. */
const COMPARING = /^(-[a-z]*k[a-z]*$|--(keep-old|keep-newer|skip-old))/;

/** Reads a state's `options`, where letters need no dash. tar tells the compression by itself. */
export function tarOptions(text: string): TarOptions {
  const given = splitWords(text);
  const words: string[] = [];
  let strip = 0;
  for (let word = given.shift(), isFirst = true; word !== undefined; word = given.shift(), isFirst = false) {
    const option = isFirst && !word.startsWith('-') && /^[A-Za-z]+$/.test(word) ? `-${word}` : word;
    if (REDIRECTING.test(option) || COMPARING.test(option))
      throw new ExecutionError(`the option ${option} cannot be used`);
    const stripping = /^--strip(?:-c[a-z]*)?(?:=(.*))?$/.exec(option);
    if (stripping) strip = Number(stripping[1] ?? given.shift());
    else if (/^-[A-Za-z]+$/.test(option)) words.push(option.replace(/[xvfzjJa]/g, ''));
    else if (option !== '--verbose') words.push(option);
  }
  if (!Number.isInteger(strip) || strip < 0) throw new ExecutionError('--strip-components needs a whole number');
  return { strip, words: words.filter((word) => word !== '-') };
}

const ESCAPES: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unescaped(name: string): string {
  return name.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, letter: string) => {
    if (!octal) return ESCAPES[letter] ?? letter;
    return Buffer.from(
      octal
        .split('\\')
        .slice(1)
        .map((digits) => Number.parseInt(digits, 8)),
    ).toString();
  });
}

/** One line of `tar -tv`, from GNU tar or BusyBox. */
function memberIn(line: string): Member {
  const [, type, shown] = /^(.)\S+ .*? -?\d+-\d\d-\d\d \d\d:\d\d(?::\d\d)? (.*)$/s.exec(line) ?? [];
  if (shown === undefined) throw new ExecutionError(`tar listed a member in an unknown way: ${line}`);
  if (type === 'l') return { name: unescaped(shown.replace(/ -> .*/s, '')), kind: 'link' };
  if (type === 'd') return { name: unescaped(shown).replace(/\/*$/, '/'), kind: 'directory' };
  // BusyBox shows a hard link as an empty file with an arrow.
  if (/ 0 \S+ \d\d:\d\d:\d\d /.test(line)) return { name: shown.replace(/ -> .*/s, ''), kind: 'file' };
  return { name: unescaped(type === 'h' ? shown.replace(/ link to .*/s, '') : shown), kind: 'file' };
}

/** By a compressed file's first two bytes, a decompressor that does not mind what follows the compressed data. */
const TOLERANT_PROGRAMS: Readonly<Record<string, string>> = {
  '1f8b': 'gzip --force',
  '28b5': 'zstd --force --stdout',
  fd37: 'xz --single-stream',
};

/**
 * The machine's tar knows every compression and option. It keeps to the folder that it starts with empty: it
 * refuses `..`, and makes links that lead out only at the end.
 */
export function tarArchive(observer: Observer, path: string, { strip, words }: TarOptions): Archive {
  // The cache is closed to the user of a state's `runas`.
  const asMinion = <Runtime extends Observer>(runtime: Runtime): Runtime => ({ ...runtime, runas: undefined });
  const argvOf = (args: string[]): string[] => ['tar', ...args, '-f', path, ...words];
  const env = { TAR_OPTIONS: undefined };
  const list = (...args: string[]): Promise<string> => runQuery(asMinion(observer), argvOf(args), { env });
  /** A signature or padding after the compressed data fails tar, though the archive before it is whole. */
  const despiteTrailer = (run: (options: string[]) => Promise<string>): Promise<string> =>
    run([]).catch(async (error) => {
      const program = TOLERANT_PROGRAMS[(await magicOf(path)).toString('hex')];
      const options = [`--use-compress-program=${program}`];
      const blocks = program && (await list('-t', '--block-number', ...options).catch(() => ''));
      if (!blocks?.endsWith('** Block of NULs **\n')) throw error;
      return run(options);
    });
  return {
    async members() {
      const renames = words.some((word) => /^--(transform|xform)/.test(word));
      const listing = await despiteTrailer((options) =>
        list('-tv', ...options, ...(renames ? ['--show-transformed-names'] : [])),
      );
      return listing
        .split('\n')
        .filter((line) => line !== '' && !line.startsWith('V'))
        .map(memberIn);
    },
    async unpack(folder, runtime) {
      const { host } = runtime;
      await despiteTrailer((options) => {
        host.removeTree(folder);
        host.fs.mkdirSync(folder);
        return runTool(
          asMinion(runtime),
          argvOf(['-x', '-C', folder, ...options, ...(strip > 0 ? [`--strip-components=${strip}`] : [])]),
          { env },
        );
      });
    },
  };
}
