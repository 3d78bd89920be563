import type { Machine } from './machine.ts';

/** Only the proxy's own hosts file has this name, so nothing else can reach it. */
export const HIDDEN_ORIGIN = 'http://repo.test:8080';
export const HIDDEN_SECURE_ORIGIN = 'https://repo.test:8443';
/** The secure origin's own, which nothing trusts by default. */
export const CERTIFICATE = '/srv/certificate.pem';
export const PROXY_PASSWORD = 'open-sesame';
export const PROXY_SETTINGS = `proxy_host: 127.0.0.1\nproxy_port: 3128\nproxy_username: ops\nproxy_password: ${PROXY_PASSWORD}\n`;

export interface Package {
  readonly name: string;
  readonly version: string;
  readonly depends?: string;
  /** RPM only. */
  readonly provides?: string;
  /** Runs after it is unpacked. */
  readonly script?: string;
}

export function packages(...specs: string[]): Package[] {
  return specs.map((spec) => {
    const [name = '', version = '', depends] = spec.split(' ');
    return { name, version, depends };
  });
}

const BUILD_DEB = String.raw`
root=$(mktemp -d); chmod 755 $root; mkdir -p $root/{DEBIAN,etc,usr/share} /srv/www/apt
printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: Ops <ops@example.test>' "Depends: $3" \
  'Description: sample' >$root/DEBIAN/control
echo "$2" | tee $root/etc/$1.conf >$root/usr/share/$1.data
echo /etc/$1.conf >$root/DEBIAN/conffiles
printf '#!/bin/sh\n%s\n' "$4" >$root/DEBIAN/postinst; chmod 755 $root/DEBIAN/postinst
dpkg-deb -Zgzip --build $root "/srv/www/apt/$1_$(echo $2 | sed 's/.*://').deb"`;

/** Replaces the machine's sources with none, and builds a flat repository in /srv/www/apt. */
export async function publishDebs(machine: Machine, list: readonly Package[]): Promise<void> {
  for (const { name, version, depends = '', script = '' } of list)
    await machine.sh(BUILD_DEB, '', name, version, depends, script);
  await machine.sh(`
    rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*; : >/etc/apt/sources.list
    echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/retries
    cd /srv/www/apt; apt-ftparchive packages . >Packages; apt-ftparchive release . >/tmp/Release; mv /tmp/Release .`);
}

/** Signs the repository with a new key, which it leaves in /srv/www/key.asc. Gives the fingerprint. */
export function signDebs(machine: Machine): Promise<string> {
  return machine.sh(`
    export GNUPGHOME=$(mktemp -d)
    gpg --quiet --batch --passphrase '' --quick-generate-key vendor@example.test ed25519
    gpg --armor --export >/srv/www/key.asc
    gpg --clearsign --output /srv/www/apt/InRelease /srv/www/apt/Release
    gpg --with-colons --list-keys | awk -F: '/^fpr/ {print $10}'`);
}

function specOf({ name, version, depends, provides, script }: Package): string {
  const [, epoch, upstream, release] = /^(?:(\d+):)?(.*)-(.*)$/.exec(version) ?? [];
  const tags = {
    Name: name,
    Epoch: epoch,
    Version: upstream,
    Release: release,
    Requires: depends,
    Provides: provides,
    BuildArch: 'noarch',
  };
  const header = Object.entries({ ...tags, Summary: 'sample', License: 'none' }).filter(([, value]) => value);
  return `${header.map(([tag, value]) => `${tag}: ${value}`).join('\n')}
%description
%install
mkdir -p %{buildroot}/opt; echo ${version} >%{buildroot}/opt/${name}.data
${script ? `%post\n${script}\n` : ''}%files
/opt/${name}.data
`;
}

/** Builds a repository in /srv/www/rpm, and sets dnf up with an empty database. */
export async function publishRpms(machine: Machine, list: readonly Package[]): Promise<void> {
  for (const each of list) {
    await machine.write('/tmp/package.spec', specOf(each));
    await machine.sh(
      `rpmbuild --quiet -bb --nodeps -D '_rpmdir /srv/www/rpm' -D '__os_install_post %{nil}' /tmp/package.spec`,
    );
  }
  await machine.sh(String.raw`
    createrepo_c --quiet /srv/www/rpm
    mkdir -p /etc/yum.repos.d /etc/dnf/plugins /etc/dnf/vars; rm -f /etc/yum.repos.d/* /etc/dnf/plugins/*.conf; echo 9 >/etc/dnf/vars/releasever
    printf '[main]\ngpgcheck=1\nretries=1\nskip_if_unavailable=1\n' >/etc/dnf/dnf.conf
    printf '[main]\nenabled=1\nlocklist=/etc/dnf/plugins/versionlock.list\n' >/etc/dnf/plugins/versionlock.conf
    : >/etc/dnf/plugins/versionlock.list`);
}

const SECURE_SERVER = `
import http.server, ssl
server = http.server.ThreadingHTTPServer(('127.0.0.1', 8443), http.server.SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('${CERTIFICATE}', '/tmp/tls.key')
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()`;

/** Serves /srv/www at both hidden origins, and starts a proxy on 3128 that wants a password. */
export async function serveBehindProxy(machine: Machine): Promise<void> {
  await machine.write('/tmp/proxy.hosts', '127.0.0.1 repo.test\n');
  await machine.write(
    '/tmp/proxy.conf',
    `Listen 127.0.0.1\nPort 3128\nMaxClients 20\nTimeout 60\nBasicAuth ops ${PROXY_PASSWORD}\n`,
  );
  await machine.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=repo.test \\
    -addext subjectAltName=DNS:repo.test -keyout /tmp/tls.key -out ${CERTIFICATE}`);
  await machine.write('/tmp/secure.py', SECURE_SERVER);
  await machine.serve('cd /srv/www; python3 /tmp/secure.py', 8443);
  await machine.serve('python3 -m http.server 8080 --bind 127.0.0.1 --directory /srv/www', 8080);
  await machine.serve(
    "unshare --mount sh -c 'mount --bind /tmp/proxy.hosts /etc/hosts; tinyproxy -d -c /tmp/proxy.conf'",
    3128,
  );
}
