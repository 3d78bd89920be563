import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { promisify } from 'node:util';

export const MASTER_NAME = 'master.muster.test';
export const PORTS = { publish: 4505, request: 4506 };

export const shell = (script) => promisify(execFile)('sh', ['-ec', script]);

/** Each host has a namespace of its own and a subnet, `10.0.N.0/24`. This process's namespace routes between them. */
export class Network {
  #masterHost = 2;

  constructor(private readonly hostsFile) {}

  async start() {
    this.#writeHosts();
    await shell(`
      mount --bind ${this.hostsFile} /etc/hosts
      ip link set lo up
      echo 1 > /proc/sys/net/ipv4/ip_forward
      nft add table ip faults
      nft add chain ip faults translation '{ type nat hook postrouting priority 100; }'`);
  }

  async addHost({ name, number }, isBehindNat) {
    await shell(`
      ip netns add ${name}
      ip link add name to${number} type veth peer name eth0 netns ${name}
      ip address add 10.0.${number}.1/24 dev to${number}
      ip link set to${number} up
      ip -n ${name} address add 10.0.${number}.2/24 dev eth0
      ip -n ${name} link set eth0 up
      ip -n ${name} link set lo up
      ip -n ${name} route add default via 10.0.${number}.1
      nft add chain ip faults ${name} '{ type filter hook forward priority 0; }'
      ${isBehindNat ? `nft add rule ip faults translation ip saddr 10.0.${number}.2 masquerade random` : ''}`);
  }

  /** `rules` are nftables rules in which `OUT` and `IN` stand for the host's two directions. */
  async filter({ name, number }, rules) {
    const spelled = rules.map((rule) =>
      rule.replace('OUT', `iifname to${number}`).replace('IN', `oifname to${number}`),
    );
    await shell(spelled.map((rule) => `nft add rule ip faults ${name} ${rule}`).join('\n'));
    return () => shell(`nft flush chain ip faults ${name}`);
  }

  /** Without netem in the kernel, a narrow link with a long queue delays instead. */
  async delay({ number }, ms) {
    const queue = `tc qdisc add dev to${number} root`;
    await shell(`${queue} netem delay ${ms}ms 2>/dev/null || ${queue} tbf rate 32kbit burst 1600 latency ${ms}ms`);
    return () => shell(`tc qdisc del dev to${number} root`);
  }

  async moveMaster({ name }) {
    const before = this.#masterHost;
    this.#masterHost = 2 + ((before - 1) % 200);
    await shell(`
      ip -n ${name} address del 10.0.0.${before}/24 dev eth0
      ip -n ${name} address add 10.0.0.${this.#masterHost}/24 dev eth0
      ip -n ${name} route replace default via 10.0.0.1`);
    this.#writeHosts();
  }

  #writeHosts() {
    writeFileSync(this.hostsFile, `127.0.0.1 localhost\n10.0.0.${this.#masterHost} ${MASTER_NAME}\n`);
  }
}
