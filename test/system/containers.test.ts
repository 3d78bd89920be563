import { expect, test } from 'vitest';
import { type Machine, verdicts } from './machine.ts';
import { startPodmanMachine } from './podman.ts';

const INSPECT = `for list in containers/json?all=1 images/json networks volumes; do
  curl -s --unix-socket /run/docker.sock "http://engine/$list" | grep -oE '"(Id|Name|State)":"[^"]*"' | sort || true
done`;

async function machineWithImage(): Promise<Machine> {
  const machine = await startPodmanMachine();
  await machine.sh(`mkdir -p /srv/app/bin /srv/data; cd /srv/app; cp /bin/busybox bin
for tool in sh sleep cat env ls false; do ln -s busybox bin/$tool; done
echo private >key; echo key >.dockerignore
printf 'FROM scratch\nCOPY . /\nENV FROM_IMAGE=1\nEXPOSE 88\nVOLUME /unnamed\nCMD ["sleep", "600"]\n' >Dockerfile`);
  return machine;
}

const IMAGE = 'app: {docker_image.present: [name: localhost/app, tag: one, build: /srv/app]}';

test('containers are made, kept, moved and replaced, and a failed replacement keeps the old one', async () => {
  const machine = await machineWithImage();
  const web = ({ password = 'first-secret', address = '10.9.0.7', more = '' }) => `
web:
  docker_container.running:
    - image: localhost/app:one
    - hostname: www
    - stop_timeout: 0
    - binds: [/srv/data:/data:ro, store:/store]
    - port_bindings: ['127.0.0.1:8080:80', '5353:53/udp', 99]
    - environment: [DB_PASSWORD: ${password}, PLAIN=a=b]
    - extra_hosts: ['db:10.9.0.9']
    - ulimits: [nofile=100:200, nproc=1000]
    - cap_add: NET_ADMIN
    - labels: [role=web, bare]
    - networks: [back: [ipv4_address: ${address}, aliases: [www2]]]
    ${more}
`;
  const network = (label, more = '') =>
    `back: {docker_network.present: [subnet: 10.9.0.0/24, gateway: 10.9.0.1, labels: [${label}], options: {com.docker.network.bridge.name: back0${more}}]}`;
  const made = await machine.converge(
    `${IMAGE}\n${network('a')}\nstore: docker_volume.present${web({ more: '- restart_policy: on-failure:3' })}`,
    INSPECT,
  );
  expect(made).toMatchObject({
    app: { Image: ['localhost/app:one'] },
    back: { created: true },
    store: { created: { Name: 'store' } },
    web: { state: { old: null, new: 'running' } },
  });
  const first = (made.web.container_id as { added: string }).added;
  expect(
    await machine.callEach('docker', {
      inside: `run('web', 'echo $PLAIN $FROM_IMAGE; ulimit -n; busybox hostname; ls /key', keep_env=True)`,
      all: `run_all('web', 'cat; echo $PLAIN >&2; exit 3', stdin='typed')`,
      port: `port('web', 80)`,
      names: 'list_containers()',
      places: `inspect_container('web').NetworkSettings.Networks`,
      prefix: `exists('${first.slice(0, 2)}')`,
    }),
  ).toEqual({
    inside: expect.stringMatching(/^a=b 1\n100\nwww\nls: .key: No such/),
    all: { pid: expect.any(Number), retcode: 3, stdout: 'typed', stderr: '' },
    port: { '80/tcp': [{ HostIp: '127.0.0.1', HostPort: '8080' }] },
    names: ['web'],
    places: { back: expect.objectContaining({ IPAddress: '10.9.0.7' }) },
    prefix: false,
  });

  const policy = '- restart_policy: on-failure:3';
  const moved = await machine.apply(
    `${network('b', ', com.docker.network.bridge.enable_icc: false')}${web({ address: '10.9.0.8', more: policy })}`,
  );
  expect(moved.back.changes).toMatchObject({
    recreated: true,
    reconnected: ['web'],
    back: { Labels: { new: { b: '' } } },
  });
  expect(moved.back.warnings).toEqual(['The engine has ignored the options com.docker.network.bridge.enable_icc']);
  expect(moved.web.changes).toEqual({
    container: {
      Networks: {
        back: {
          IPAMConfig: { old: expect.objectContaining({ IPv4Address: '10.9.0.7' }), new: { IPv4Address: '10.9.0.8' } },
        },
      },
    },
  });

  const broken = await machine.apply(`
${web({ address: '10.1.1.1', more: policy })}
missing: {docker_container.running: [name: web, image: localhost/app:one, command: /missing]}
limited: {docker_container.running: [name: web, image: localhost/app:one, ulimits: nofile=9999999999, publish: '127.0.0.1:8080:80', networks: [back]]}
ending: {docker_container.running: [name: web, image: localhost/app:one, command: "sh -c 'echo bad setting; exit 4'"]}
unknown: {docker_container.running: [name: web, image: localhost:5000/none]}
refused: {docker_network.present: [name: back, driver: none-such]}
running: {docker_container.absent: [name: web]}
used: {docker_volume.absent: [name: store]}
needed: {docker_image.absent: [name: localhost/app:one, force: true]}`);
  expect(Object.values(verdicts(broken))).toEqual(Array(9).fill('false same'));
  expect(broken.web.comment).toContain('10.1.1.1 not in any subnet');
  expect(broken.limited.comment).toMatch(/The old container was kept.*RLIMIT_NOFILE/s);
  expect(broken.ending.comment).toMatch(/The old container was kept.*status 4.*bad setting/s);
  expect(broken.refused.comment).toContain('put back as it was');
  const listing = `podman ps -a --no-trunc --format '{{.ID}} {{.Names}} {{.Networks}} {{.Status}}'`;
  expect(await machine.sh(listing)).toMatch(new RegExp(`^${first} web back Up[^\n]*$`));

  const replaced = await machine.converge(web({ password: 'second-secret', address: '10.9.0.8' }), INSPECT);
  expect(replaced.web).toEqual({
    container: {
      Config: {
        Env: {
          old: expect.arrayContaining(['DB_PASSWORD=first-secret']),
          new: expect.arrayContaining(['DB_PASSWORD=second-secret']),
        },
      },
      HostConfig: { RestartPolicy: { old: { Name: 'on-failure', MaximumRetryCount: 3 }, new: null } },
    },
    container_id: { removed: [first], added: expect.any(String) },
  });

  const gone = await machine.apply(`
changed: test.succeed_with_changes
${web({ password: 'second-secret', address: '10.9.0.8', more: '- watch_action: SIGCONT\n    - watch: [changed]' })}
stopped: {docker_container.stopped: [name: web]}
removed: {docker_container.absent: [name: web]}
back: docker_network.absent
store: docker_volume.absent
localhost/app:one: docker_image.absent`);
  expect(Object.values(verdicts(gone))).toEqual(Array(7).fill('true changed'));
  expect(gone.web.changes).toEqual({ signal: 'SIGCONT' });
  expect(await machine.sh('podman ps -aq; podman volume ls -qf name=store; podman images -q localhost/app')).toBe('');
});

test("images come from a registry with the pillar's login, and another's container is taken over", async () => {
  const machine = await machineWithImage();
  await machine.write(
    '/etc/registry.yml',
    `version: 0.1
storage: {filesystem: {rootdirectory: /tmp/registry}}
http: {addr: '127.0.0.1:5000'}
auth: {htpasswd: {realm: test, path: /etc/registry.users}}`,
  );
  await machine.sh('htpasswd -cbB -C 4 /etc/registry.users deploy "pass?word>>"');
  await machine.serve('docker-registry serve /etc/registry.yml', 5000);
  await machine.write('/srv/pillar/top.sls', "base: {'*': [logins]}");
  await machine.write(
    '/srv/pillar/logins.sls',
    `docker-registries: {'localhost:5000': {username: deploy, password: "pass?word>>"}}`,
  );
  expect(
    await machine.callEach('docker', {
      built: `build('/srv/app', 'localhost:5000/app', 'one').Image`,
      pushed: `push('localhost:5000/app:one').retcode`,
      login: 'login()',
    }),
  ).toEqual({
    built: ['localhost:5000/app:one'],
    pushed: 0,
    login: { retcode: 0, Errors: [], Results: { 'localhost:5000': true } },
  });
  expect(await machine.sh('stat -c %a /root/.docker/config.json')).toBe('600');
  await machine.sh(
    `rm /srv/pillar/top.sls; podman tag localhost:5000/app:one saved:1; podman save -qo /srv/salt/app.tar saved:1; podman rmi -af`,
  );

  const applied = await machine.apply(`
job: {docker_container.run: [image: localhost:5000/app:one, command: [sh, -c, 'echo done; exit 2'], failhard: false, rm: true, network_mode: none]}
loaded: {docker_image.present: [name: localhost/loaded, tag: '1', load: salt://app.tar]}
again: {docker_image.present: [name: localhost:5000/app:one, force: true]}
by_hand: {cmd.run: [name: 'podman run -d --name taken --stop-timeout 0 -e A=1 -v /srv/data:/data:ro -p 81:80 localhost/loaded:1']}
taken: {docker_container.running: [image: localhost/loaded:1, env: {A: 1}, binds: /srv/data:/data:ro, publish: '81:80']}
forced: {docker_container.running: [name: taken, image: localhost/loaded:1, stop_timeout: 0, watch: [by_hand]]}`);
  expect(verdicts(applied)).toEqual({
    job: 'true changed',
    loaded: 'true changed',
    again: 'true same',
    by_hand: 'true changed',
    taken: 'true same',
    forced: 'true changed',
  });
  expect(applied.job.changes).toMatchObject({ Logs: 'done\n', ExitCode: 2 });
  expect(
    await machine.callEach('docker', {
      stop: `stop('taken')`,
      start: `start('taken').state`,
      rm: `rm('taken', force=True) | length`,
      left: 'ps(all=True)',
    }),
  ).toEqual({
    stop: { result: true, state: { old: 'running', new: 'stopped' } },
    start: { old: 'stopped', new: 'running' },
    rm: 1,
    left: {},
  });
});
