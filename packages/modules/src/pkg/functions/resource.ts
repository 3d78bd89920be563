// Salt's package modules share `pkg_resource`. These are the parts of it that templates call.
import { blankable, defineFunction, type ExecutionFunction, flag } from '@muster/runtime';
import { str, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { ACCEPTED_ORDERS, withoutEpoch } from '../versions.ts';

const operator = t.text.refined(`one of ${Object.keys(ACCEPTED_ORDERS).join(' ')}`, (text) =>
  Object.hasOwn(ACCEPTED_ORDERS, text) ? ACCEPTED_ORDERS[text] : undefined,
);

export function resourceFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'pkg_resource.version',
      summary: 'The same as pkg.version.',
      example: 'nginx',
      rest: t.text,
      keywords: true,
      readOnly: true,
      run: ({ rest, keywords }, context) =>
        context.call('pkg.version', {
          args: rest,
          kwargs: new Map([...keywords].map(([key, value]) => [str(key), value])),
        }),
    }),
    defineFunction({
      name: 'pkg_resource.version_compare',
      summary: "Say whether a comparison of two versions holds, by the package manager's rules.",
      example: "1.10-1 '>=' 1.9-2",
      params: {
        ver1: t.text,
        oper: operator,
        ver2: t.text,
        ignore_epoch: flag.default(false),
      },
      run({ ver1, oper, ver2, ignore_epoch }, context) {
        const { compare } = packageManager(context);
        const order = ignore_epoch ? compare(withoutEpoch(ver1), withoutEpoch(ver2)) : compare(ver1, ver2);
        return oper.includes(order);
      },
    }),
    defineFunction({
      name: 'pkg_resource.format_version',
      summary: 'Join the parts of a version.',
      example: '1 2.4 3.el9',
      params: { epoch: blankable(t.text), version: t.text, release: blankable(t.text) },
      run: ({ epoch, version, release }) => `${epoch ? `${epoch}:` : ''}${version}${release ? `-${release}` : ''}`,
    }),
  ];
}
