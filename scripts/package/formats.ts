import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { CHECKOUT, PREFIX, type Release } from './release.ts';
import { COMMAND_LINK, SETTINGS, UNIT_FOLDER } from './stage.ts';

const SUMMARY = 'Remote execution and configuration management for a fleet';
const AFTER_INSTALL = join(CHECKOUT, 'packaging/after-install.sh');
const BEFORE_REMOVAL = join(CHECKOUT, 'packaging/before-removal.sh');
/** The native module of SQLite asks for the most. */
const OLDEST_GLIBC = '2.29';

function run(program: string, ...argv: string[]): string {
  const { error, status, stdout, stderr } = spawnSync(program, argv, { encoding: 'utf8' });
  if (error) throw new Error(`Could not run ${program}. Install it, or name other formats. ${error.message}`);
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  return stdout;
}

/** Both package managers sort `1.0.0~rc1` before `1.0.0`. */
function versionOf({ manifest }: Release): string {
  return manifest.version.replaceAll('-', '~');
}

function tar({ manifest, revision, root, outFolder }: Release): string {
  const file = join(outFolder, `muster-${manifest.version}-${revision}-linux-${process.arch}.tar.gz`);
  run('tar', '--create', '--gzip', '--owner=root:0', '--group=root:0', '-f', file, '-C', join(root, 'opt'), 'muster');
  return file;
}

function deb(release: Release): string {
  const { manifest, revision, root, scratch, outFolder } = release;
  const version = `${versionOf(release)}-${revision}`;
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const control = `Package: muster
Version: ${version}
Architecture: ${architecture}
Maintainer: The Muster project
Installed-Size: ${Number.parseInt(run('du', '-sk', root), 10)}
Depends: libc6 (>= ${OLDEST_GLIBC}), libstdc++6
Suggests: logrotate, python3
Section: admin
Priority: optional
Description: ${SUMMARY}
 ${manifest.description}
`;
  run('cp', '-al', `${root}/.`, scratch);
  const about = join(scratch, 'DEBIAN');
  mkdirSync(about);
  writeFileSync(join(about, 'control'), control);
  writeFileSync(join(about, 'conffiles'), `${Object.keys(SETTINGS).join('\n')}\n`);
  cpSync(AFTER_INSTALL, join(about, 'postinst'));
  cpSync(BEFORE_REMOVAL, join(about, 'prerm'));
  run('chmod', '-R', 'u=rwX,go=rX', about);
  const file = join(outFolder, `muster_${version}_${architecture}.deb`);
  run('dpkg-deb', '--build', '--root-owner-group', '-Zgzip', '-z6', scratch, file);
  return file;
}

function rpm(release: Release): string {
  const { manifest, revision, root, scratch, outFolder } = release;
  const scriptlet = (path: string): string => readFileSync(path, 'utf8').replaceAll('%', '%%');
  const name = `muster-${versionOf(release)}-${revision}.${machine()}.rpm`;
  const settings = Object.keys(SETTINGS).map((path) => `%config(noreplace) ${path}`);
  // The programs are packed as they came: not stripped, and with no links from /usr/lib/.build-id, which Node's own
  // package would have too.
  const spec = `%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio
%global _rpmfilename ${name}
Name: muster
Version: ${versionOf(release)}
Release: ${revision}
Summary: ${SUMMARY}
License: ${manifest.license}
AutoReqProv: no
Requires: glibc >= ${OLDEST_GLIBC}, libstdc++.so.6()(64bit)
Recommends: /usr/bin/perl

%description
${manifest.description}

%install
cp -al '${root}/.' '%{buildroot}'

%posttrans
${scriptlet(AFTER_INSTALL)}
%preun
${scriptlet(BEFORE_REMOVAL)}
%files
${PREFIX}
${COMMAND_LINK}
${UNIT_FOLDER}/muster-*.service
${settings.join('\n')}
`;
  writeFileSync(join(scratch, 'muster.spec'), spec);
  run('rpmbuild', '-bb', '-D', `_topdir ${scratch}`, '-D', `_rpmdir ${outFolder}`, join(scratch, 'muster.spec'));
  return join(outFolder, name);
}

/** Each gives the path of the file that it made. */
export const FORMATS: ReadonlyMap<string, (release: Release) => string> = new Map(Object.entries({ tar, deb, rpm }));
