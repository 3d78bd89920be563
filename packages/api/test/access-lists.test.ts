import { AccessLists, Rights } from '@muster/access';
import { minionCallsOf } from '@muster/protocol';
import { parseYaml, readWords, t } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { readCommand } from '../src/commands/lowstate.ts';

const yaml = (text: string) => t.dict.read(parseYaml(text));
const listsOf = (text: string, permissive_acl = false) =>
  new AccessLists({ external_auth: yaml(text), nodegroups: new Map(), permissive_acl });

function rightsOf(list: string): Rights {
  const { rules } = listsOf(`pam: {u: [${list}]}`).of({ user: 'u', eauth: 'pam', groups: [] });
  return new Rights(rules, { resolve: () => Promise.reject(new Error('These lists have no targets')) });
}

describe('functions and arguments', () => {
  const UPTIME = 'cmd.run: {args: [uptime]}';
  const DRY = "state.apply: {args: [web], kwargs: {test: 'True'}}";

  test.each([
    ['test.ping', 'fun: test.ping', true],
    ['test.', 'fun: test.echo', true],
    ['ping', 'fun: test.ping', false],
    ['test.ping|cmd.run', 'fun: x.cmd.run', false],
    ['test.arg$', 'fun: test.arg_repr', false],
    ['', 'fun: test.ping', false],
    [UPTIME, 'fun: cmd.run, arg: uptime', true],
    [UPTIME, 'fun: cmd.run', false],
    [UPTIME, 'fun: cmd.run, arg: uptime; id', false],
    [UPTIME, 'fun: cmd.run, arg: "uptime\\n"', false],
    [UPTIME, 'fun: cmd.run, arg: [[uptime]]', false],
    [UPTIME, 'fun: cmd.run, arg: [uptime, /tmp]', false],
    [UPTIME, 'fun: cmd.run, arg: [uptime, shell=/x]', false],
    [UPTIME, 'fun: cmd.run, arg: [uptime], kwarg: {shell: /x}', false],
    [UPTIME, 'fun: cmd.run, arg: [uptime, {__kwarg__: true, shell: /x}]', false],
    ["cmd.run: {args: ['a|b']}", 'fun: cmd.run, arg: ax', false],
    ["cmd.run: {args: ['.*']}", 'fun: cmd.run, arg: cmd=id', false],
    ['cmd.run: {args: [uptime], others: true}', 'fun: cmd.run, arg: [uptime, cwd=/]', true],
    ['cmd.run: [{args: [a]}, {args: [b]}]', 'fun: cmd.run, arg: b', true],
    ['test.arg: {args: [null, b]}', 'fun: test.arg, arg: [anything, b]', true],
    [DRY, 'fun: state.apply, arg: [web, test=True]', true],
    [DRY, 'fun: state.apply, arg: [web], kwarg: {test: true}', true],
    [DRY, 'fun: state.apply, arg: [web, {__kwarg__: true, test: true}]', true],
    [DRY, 'fun: state.apply, arg: [web]', false],
    [DRY, 'fun: state.apply, arg: [web, test=True, test=False]', false],
    [DRY, 'fun: state.apply, arg: [web, test=True], kwarg: {test: false}', false],
    [DRY, 'fun: state.apply, arg: [web, test=True, {__kwarg__: true, test: false}]', false],
    [`test.ping, ${UPTIME}`, 'fun: [test.ping, cmd.run], arg: [[], [uptime]]', true],
    [`test.ping, ${UPTIME}`, 'fun: [test.ping, cmd.run], arg: [[uptime], [id]]', false],
    ['test.ping', 'fun: [test.ping, cmd.run]', false],
  ])('[%s] and {%s}: %s', async (list, command, isAllowed) => {
    const { calls } = minionCallsOf(readCommand(yaml(`{client: local, ${command}}`)));
    expect((await rightsOf(`'*': [${list}]`).reachOf(calls)).has('web1')).toBe(isAllowed);
  });

  test.each([
    ['8', true],
    ['010', false],
    ['0x8', false],
  ])('the typed word %s must fit both as typed and as read', async (word, isAllowed) => {
    const call = { fun: 'test.echo', arg: readWords([word]), words: [word] };
    expect((await rightsOf("'*': [test.echo: {args: ['8']}]").reachOf([call])).isAll).toBe(isAllowed);
  });
});

test.each([
  ["'.*'", 'runner', 'manage.up', false],
  ["'@runner'", 'runner', 'manage.up', true],
  ["'@runners'", 'runner', 'manage.up', true],
  ["'@runner'", 'wheel', 'key.accept', false],
  ["'@jobs'", 'runner', 'jobs.active', true],
  ["'@jobs'", 'runner', 'manage.up', false],
  ["'@wheel': [key.list]", 'wheel', 'key.list_all', true],
  ["'@wheel': [key.list]", 'wheel', 'key.accept', false],
  ["'@key': [finger]", 'wheel', 'key.finger', true],
] as const)('[%s] and the %s function %s: %s', (list, kind, fun, isAllowed) => {
  expect(rightsOf(list).may(kind, fun)).toBe(isAllowed);
});

test('rights on the master give none on minions', async () => {
  expect((await rightsOf("'@runner', '@wheel', '@test'").reachOfFunction('test.ping')).has('web1')).toBe(false);
});

test.each([
  ['ann', [], false, ['own']],
  ['ann', [], true, ['own', 'rest']],
  ['ann', ['ops'], false, ['own', 'group']],
  ['ops', [], false, ['rest']],
  ['ci-1', [], false, ['glob']],
  ['a.b', [], false, ['dotted']],
  ['axb', [], false, ['rest']],
])('%s in the groups %j, with permissive_acl %s, gets %j', (user, groups, isPermissive, entries) => {
  const lists = listsOf("pam: {ann: [own], 'ops%': [group], 'ci-*': [glob], a.b: [dotted], '*': [rest]}", isPermissive);
  expect(lists.of({ user, eauth: 'pam', groups }).entries).toEqual(entries);
  expect(lists.of({ user, eauth: 'ldap', groups }).entries).toEqual([]);
});

test.each([
  ['pam: {ann: [{cmd.run: {args: [x]}}]}', /external_auth.pam.ann: cmd.run has a condition, so it belongs under/],
  ['pam: [ann]', /external_auth.pam must be a dictionary/],
  ["pam: {ann: ['(']}", /external_auth.pam.ann: '\(' is not a regular expression/],
  ['pam: {ann: [{a: [x], b: [y]}]}', /external_auth.pam.ann: expected a dictionary with one key/],
  ["pam: {ann: [{'web* and': [x]}]}", /external_auth.pam.ann: Invalid target/],
  ["pam: {ann: [{'*': [{cmd.run: {arg: [x]}}]}]}", /external_auth.pam.ann: expected args, kwargs and others/],
  ["pam: {ann: [{'web*': null}]}", /external_auth.pam.ann: expected a regular expression/],
])('%s is a mistake', (text, message) => {
  expect(() => listsOf(text)).toThrow(message);
});
