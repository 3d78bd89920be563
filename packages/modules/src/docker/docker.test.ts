import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { MaskedJob } from '@muster/runtime';
import { dict, type Plain } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';
import { plain } from '../../test/support.ts';
import { remember } from './records.ts';

const ID = 'ab'.repeat(32);
const IMAGE = {
  Id: 'sha256:1',
  Config: { Env: ['PATH=/bin'], Cmd: ['serve'], ExposedPorts: { '80/tcp': {} }, Labels: { made: 'here' } },
};

const STATE = {
  name: 'web',
  image: 'app:1',
  binds: ['/srv:/data:rw'],
  port_bindings: ['0.0.0.0:514:514/udp', '8080:80'],
  environment: ['KEY=old-secret'],
  extra_hosts: [{ db: '10.0.0.9' }],
  links: 'db:sql',
  ulimits: ['core=0', 'nofile=10:20'],
  memory: '1m',
  privileged: true,
  networks: [{ back: [{ ipv4_address: '10.0.0.7' }] }],
};

/** Docker's report of the container that Salt makes from `STATE`, written from Docker's source. */
const CONTAINER = {
  Id: ID,
  Name: '/web',
  Image: IMAGE.Id,
  State: { Running: true },
  Config: {
    ...IMAGE.Config,
    Hostname: ID.slice(0, 12),
    User: '',
    Env: ['KEY=old-secret', 'PATH=/bin'],
    ExposedPorts: { '514/udp': {}, '80/tcp': {} },
    Volumes: { '/data': {} },
    Entrypoint: null,
  },
  HostConfig: {
    Binds: ['/srv:/data:rw'],
    PortBindings: { '80/tcp': [{ HostIp: '', HostPort: '8080' }], '514/udp': [{ HostIp: '0.0.0.0', HostPort: '514' }] },
    ExtraHosts: ['db:10.0.0.9'],
    Links: ['/db:/web/sql'],
    Ulimits: [
      { Name: 'nofile', Hard: 20, Soft: 10 },
      { Name: 'core', Hard: 0, Soft: 0 },
    ],
    Memory: 2 ** 20,
    MemorySwap: 2 ** 21,
    Privileged: true,
    SecurityOpt: ['label=disable'],
    LogConfig: { Type: 'json-file', Config: {} },
    NetworkMode: 'bridge',
    RestartPolicy: { Name: 'no', MaximumRetryCount: 0 },
    CgroupnsMode: 'private',
    IpcMode: 'private',
    ShmSize: 2 ** 26,
    Runtime: 'runc',
  },
  NetworkSettings: {
    Networks: { back: { IPAMConfig: { IPv4Address: '10.0.0.7' }, Aliases: [ID.slice(0, 12)], IPAddress: '10.0.0.7' } },
  },
};

const ANSWERS = {
  '/_ping': 'OK',
  '/info': { LoggingDriver: 'json-file', DefaultRuntime: 'runc' },
  '/networks': [{ Name: 'back' }, { Name: 'front' }],
  '/images/app:1/json': IMAGE,
  '/containers/web/json': CONTAINER,
};

/** A minion whose engine answers those questions, and fails at everything else. */
async function dockerMinion() {
  const minion = new FileMinion();
  const answers = structuredClone(ANSWERS);
  const posted: Record<string, object> = {};
  const server = createServer(async (request, response) => {
    const path = (request.url ?? '').replace('/v1.47', '');
    if (request.method === 'POST') posted[path.replace(/\?.*/, '')] = JSON.parse((await text(request)) || '{}');
    const answer = request.method === 'GET' && answers[path];
    response
      .writeHead(answer ? 200 : 500, { 'api-version': '1.47' })
      .end(JSON.stringify(answer || { message: 'broken' }));
  });
  await once(server.listen(minion.path('engine')), 'listening');
  onTestFinished(() => void server.close());
  minion.pillar.set('docker.url', `unix://${minion.path('engine')}`);
  Object.assign(minion, { host: { ...minion.host, readSystemFile: () => '' } });
  const preview = (edit: Record<string, Plain | undefined>) =>
    minion.state('docker_container.running', '', { ...STATE, ...edit, test: true });
  return { minion, preview, answers, posted };
}

test('a container that Salt made on Docker stays, unless a field differs', async () => {
  const { preview } = await dockerMinion();
  const rows: [Record<string, Plain | undefined>, string][] = [
    [{}, ''],
    [{ binds: { '/srv/': { bind: '/data' } }, environment: 'KEY=old-secret', restart: false, shm_size: '64m' }, ''],
    [{ port_bindings: { 80: 8080, '514/udp': ['0.0.0.0', 514] }, ulimits: 'nofile=10:20,core=0' }, ''],
    [{ binds: '/srv:/data:ro,z' }, 'Binds'],
    [{ environment: undefined }, 'Env'],
    [{ ulimits: undefined }, 'Ulimits'],
    [{ memory: undefined }, 'Memory MemorySwap'],
    [{ privileged: false }, 'Privileged SecurityOpt'],
    [{ entrypoint: 'sh -c', stop_timeout: 0 }, 'Cmd Entrypoint StopTimeout'],
    [{ ports: '7-8', labels: ['bare'], volumes: ['/cache'] }, 'Labels ExposedPorts Volumes'],
    [{ log_driver: 'syslog', hostname: 'www' }, 'Hostname LogConfig'],
    [{ networks: ['back'] }, 'back'],
    [{ networks: [...STATE.networks, 'front'] }, 'front'],
  ];
  for (const [edit, fields] of rows) {
    const { result, changes, comment } = await preview(edit);
    const named = Object.values(changes.container ?? {})
      .flatMap(Object.keys)
      .join(' ');
    expect([result, named], `${JSON.stringify(edit)} ${comment}`).toEqual([fields ? null : true, fields]);
  }
});

test('a container is replaced when Docker has dropped its link', async () => {
  const { minion, preview, answers } = await dockerMinion();
  await remember(minion, 'container web', ID, { Links: ['"db:sql"'] });
  expect((await preview({})).changes).toEqual({});
  answers['/containers/web/json'].HostConfig.Links = [];
  expect((await preview({})).changes).toEqual({ container: { HostConfig: { Links: { old: [], new: ['db:sql'] } } } });
});

test('a hardware address is given when the container is made, since this Docker would drop it later', async () => {
  const { minion, posted } = await dockerMinion();
  const MacAddress = '02:00:00:00:00:01';
  const networks = [...STATE.networks, { front: [{ mac_address: MacAddress }] }];
  await minion.state('docker_container.running', '', { ...STATE, networks });
  expect(posted).toEqual({
    '/containers/create': expect.objectContaining({
      NetworkingConfig: {
        EndpointsConfig: { back: { IPAMConfig: { IPv4Address: '10.0.0.7' } }, front: { MacAddress } },
      },
    }),
  });
});

test('bad settings are refused by name, and an engine that fails is not taken for an empty one', async () => {
  const { minion, preview } = await dockerMinion();
  for (const [edit, reason] of [
    [{ port_bindings: '80-81:80' }, 'differ in length'],
    [{ env: { A: 1 } }, 'env is another name for environment'],
    [{ environment: ['no-secret-here'] }, 'environment.0 must have the form NAME=VALUE'],
    [{ networks: [{ back: [{ ipv4_address: null }] }] }, 'ipv4_address is empty'],
    [{ networks: [{ back: [{ ip: '10.0.0.1' }] }] }, 'has ip'],
    [{ dns: 'nine' }, 'not an IP address'],
    [{ name: '../images' }, 'not a valid name'],
    [{ name: 'other' }, 'Error 500: broken'],
  ] as const)
    expect(await preview(edit)).toMatchObject({ result: false, comment: expect.stringContaining(reason) });
  minion.pillar.set('docker.url', `unix://${minion.path('nothing')}`);
  expect(await preview({})).toMatchObject({ result: null, comment: expect.stringContaining('cannot be asked') });
  expect(await minion.refusal('docker_container.absent', 'web')).toContain('cannot be asked');
});

test("a container's environment is only for the job's starter", async () => {
  const { minion } = await dockerMinion();
  const replaced = await minion.job(
    'state.single',
    'docker_container.running',
    'web',
    'image=app:1',
    'env=KEY=new-secret',
    'test=True',
  );
  const inspected = await minion.job('docker.inspect_container', 'web');
  const both = dict({ replaced: replaced.return, inspected: inspected.return });
  expect(JSON.stringify(plain(both)).match(/KEY=(old|new)-secret/g)).toHaveLength(3);
  expect(JSON.stringify(plain(minion.services.secrets.shared(both)))).not.toContain('-secret');
  const calls = [
    { fun: 'state.single', arg: ['docker_container.running', dict({ __kwarg__: true, env: ['DSN=one-secret'] })] },
    { fun: 'docker.run_container', arg: ['app:1', dict({ __kwarg__: true, environment: { DSN: 'two-secret' } })] },
  ];
  const shown = new MaskedJob({ calls, multi: true }).calls.map(({ arg }) => plain(arg));
  expect(JSON.stringify(shown)).toMatch(/^(?!.*-secret).*"DSN":"\*+"/);
});
