import { text } from 'node:stream/consumers';
import {
  complaintOf,
  ExecutionError,
  httpRequest,
  parseUrl,
  tryQuery,
  tryTool,
  withoutCredentials,
} from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, noteFailure } from '@muster/runtime';
import { t } from '@muster/values';

const STATUS_PAGE =
  /^Active connections: (\d+)\s+server accepts handled requests\s+(\d+) (\d+) (\d+)\s+Reading: (\d+) Writing: (\d+) Waiting: (\d+)/;
const FIGURES = ['active connections', 'accepted', 'handled', 'requests', 'reading', 'writing', 'waiting'];
const ARGUMENTS = 'configure arguments:';

/** nginx describes itself on standard error. */
async function description(context: FunctionContext, option: string): Promise<string[]> {
  const result = await tryQuery(context, ['nginx', option]);
  if (result.retcode !== 0) throw new ExecutionError(`nginx failed: ${complaintOf(result)}`);
  return result.stderr.trimEnd().split('\n');
}

export function nginxFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'nginx.version',
      summary: "Give nginx's version.",
      readOnly: true,
      run: async (_, context) => (await description(context, '-v'))[0]?.replace(/.*\//, '') ?? '',
    }),
    defineFunction({
      name: 'nginx.build_info',
      summary: 'Say how nginx was built.',
      readOnly: true,
      async run(_, context) {
        const lines = await description(context, '-V');
        const given = lines.find((line) => line.startsWith(ARGUMENTS))?.slice(ARGUMENTS.length);
        return {
          info: lines.filter((line) => !line.startsWith(ARGUMENTS)),
          'build arguments': given?.match(/(?:'[^']*'|\S)+/g) ?? undefined,
        };
      },
    }),
    defineFunction({
      name: 'nginx.configtest',
      summary: 'Have nginx check its configuration.',
      async run(_, context) {
        const { retcode, stderr } = await tryTool(context, ['nginx', '-t']);
        if (retcode === 0) return { comment: 'Syntax OK', stdout: stderr.trimEnd(), result: true };
        context.setRetcode(1);
        return { comment: 'Syntax Error', stderr: stderr.trimEnd(), result: false };
      },
    }),
    defineFunction({
      name: 'nginx.signal',
      summary: 'Start nginx, or have it reload, reopen its logs or end.',
      example: 'reload',
      params: { signal: t.oneOf(['start', 'reopen', 'stop', 'quit', 'reload']) },
      async run({ signal }, context) {
        const argv = signal === 'start' ? ['nginx'] : ['nginx', '-s', signal];
        const result = await tryTool(context, argv);
        if (result.retcode !== 0) return noteFailure(context, complaintOf(result));
        return complaintOf(result) || `Command: "${argv.join(' ')}" completed successfully!`;
      },
    }),
    defineFunction({
      name: 'nginx.status',
      summary: 'Give the figures of a stub_status page.',
      readOnly: true,
      params: { url: t.text.default('http://127.0.0.1/status') },
      async run({ url }, context) {
        const response = await httpRequest(context, parseUrl(url));
        const figures = STATUS_PAGE.exec(await text(response));
        if (!figures)
          throw new ExecutionError(
            `${withoutCredentials(url)} is not a stub_status page (HTTP ${response.statusCode})`,
          );
        return Object.fromEntries(FIGURES.map((name, index) => [name, Number(figures[index + 1])]));
      },
    }),
  ];
}
