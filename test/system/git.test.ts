import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

test("over SSH, only a real run records the server's key, and a changed key is refused", async () => {
  const machine = await startMachine();
  await machine.sh(`
    useradd -m repos; useradd -m alice
    runuser -u alice -- ssh-keygen -q -t ed25519 -N '' -f /home/alice/key
    cd /home/repos; install -D -m 600 /home/alice/key.pub .ssh/authorized_keys
    git init -q -b main app; git -C app -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m one
    chown -R repos .; dropbearkey -t ed25519 -f /tmp/host_key`);
  await machine.serve('dropbear -F -E -r /tmp/host_key -p 127.0.0.1:2222', 2222);
  await machine.write('/home/alice/.ssh/config', 'UserKnownHostsFile ~/.ssh/servers\n');
  await machine.sh('chown -R alice /home/alice');
  const sls = `ssh://repos@127.0.0.1:2222/home/repos/app:
  git.latest: [target: /home/alice/app, user: alice, identity: /home/alice/key]`;
  await machine.converge(sls, 'ls /home/alice /home/alice/.ssh');
  await machine.sh("ssh-keygen -F '[127.0.0.1]:2222' -f /home/alice/.ssh/servers");

  await machine.sh('echo "[127.0.0.1]:2222 $(cat /home/alice/key.pub)" >/home/alice/.ssh/servers');
  expect(Object.values(await machine.apply(sls, 'test=True'))).toMatchObject([
    { result: false, comment: expect.stringContaining('Host key verification failed') },
  ]);
});
