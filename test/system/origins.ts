import type { Machine } from './machine.ts';
import { CERTIFICATE } from './repositories.ts';

/** Has the machine trust the hidden TLS origin, and forget the real machine's settings for its tools. */
export async function trustOrigin(machine: Machine): Promise<void> {
  await machine.sh(`
    cp ${CERTIFICATE} /etc/ssl/certs/ca-certificates.crt
    rm -rf /etc/pip.conf /etc/gitconfig /etc/npmrc /root/{.config,.pip,.gitconfig,.npmrc,.gemrc}`);
}

const BUILD_WHEEL = String.raw`
cd "$(mktemp -d)"; info=$1-$2.dist-info; mkdir -p $info /srv/www/simple/$1
echo "VERSION = '$2'" >$1.py
printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s' $1 $2 "$3" >$info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
printf '%s,,\n' $1.py $info/{METADATA,WHEEL,RECORD} >$info/RECORD
python3 -m zipfile -c /srv/www/simple/$1/$1-$2-py3-none-any.whl *`;

export function publishWheel(machine: Machine, name: string, version: string, metadata = ''): Promise<string> {
  return machine.sh(BUILD_WHEEL, '', name, version, metadata);
}

/** Adds a commit to /srv/www/app.git, and gives its hash. */
export function publishCommit(machine: Machine, text: string): Promise<string> {
  const script = `
    git init -q -b main /tmp/app; cd /tmp/app; echo "$1" >version; git add version
    git -c user.name=Ops -c user.email=ops@example.test commit -qm "$1"
    git init -q -b main --bare /srv/www/app.git; git push -q /srv/www/app.git main; git -C /srv/www/app.git update-server-info
    git rev-parse HEAD`;
  return machine.sh(script, '', text);
}

/** Makes `version` the only and latest one of the package demo, in the registry at `origin`/npm. */
export async function publishNpmPackage(machine: Machine, origin: string, version: string): Promise<void> {
  const manifest = { name: 'demo', version };
  const dist = { tarball: `${origin}/npm/demo-${version}.tgz` };
  await machine.write('/tmp/package/package.json', JSON.stringify(manifest));
  await machine.write(
    '/srv/www/npm/demo',
    JSON.stringify({ name: 'demo', 'dist-tags': { latest: version }, versions: { [version]: { ...manifest, dist } } }),
  );
  await machine.sh(
    'tar -C /tmp -czf /srv/www/npm/demo-$1.tgz package; touch -d "$2 seconds" /srv/www/npm/demo',
    '',
    version,
    version[0] ?? '',
  );
}

export async function publishGem(machine: Machine, version: string): Promise<void> {
  await machine.write(
    '/tmp/demo.gemspec',
    `Gem::Specification.new('demo', '${version}') { |s| s.summary = 'sample'; s.authors = ['Ops'] }`,
  );
  await machine.sh(
    'mkdir -p /srv/www/ruby/gems; cd /srv/www/ruby/gems; gem build -q /tmp/demo.gemspec; gem generate_index -q -d ..',
  );
}
