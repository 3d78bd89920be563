import { testCases } from '../../test/cases.ts';

const LIST = 'gem list --local';
const JSON_ONLY = { [LIST]: 'json (default: 2.6.1)\n' };
const WITH_RAKE = { [LIST]: 'json (default: 2.6.1)\nrake (13.0.6)\n' };
const SOURCES = '*** CURRENT SOURCES ***\n\nhttps://rubygems.org/\n';

testCases([
  {
    state: 'gem.installed',
    title: 'installs a gem',
    args: { name: 'rake' },
    answers: JSON_ONLY,
    after: { 'gem install': { answers: WITH_RAKE } },
    commands: ['gem install rake --no-document'],
    changes: { rake: 'Installed' },
  },
  {
    state: 'gem.installed',
    title: 'leaves a version that meets the requirement',
    args: { name: 'rake', version: '~> 13.0' },
    answers: { ...WITH_RAKE, 'gem list --installed --exact --version ~> 13.0 rake': 'true\n' },
    commands: [],
    changes: {},
  },
  {
    state: 'gem.installed',
    title: 'fails for a gem that no source has',
    args: { name: 'nope' },
    answers: {
      ...JSON_ONLY,
      'gem install': { retcode: 2, stderr: "ERROR:  Could not find a valid gem 'nope' (>= 0) in any repository\n" },
    },
    commands: ['gem install nope --no-document'],
    changes: {},
    preview: { nope: 'Installed' },
    fails: 'Could not find a valid gem',
  },
  {
    state: 'gem.installed',
    title: 'is blocked without gem',
    args: { name: 'rake' },
    missing: ['gem'],
    commands: [],
    changes: {},
    fails: 'gem is not installed',
  },
  {
    state: 'gem.removed',
    title: 'removes every version',
    args: { name: 'rake' },
    answers: WITH_RAKE,
    after: { 'gem uninstall': { answers: JSON_ONLY } },
    commands: ['gem uninstall --all --executables rake'],
    changes: { rake: 'Removed' },
  },
  {
    state: 'gem.removed',
    title: 'fails when gem declines with status 0',
    args: { name: 'json' },
    answers: { ...JSON_ONLY, 'gem uninstall': 'Gem json-2.6.1 cannot be uninstalled because it is a default gem\n' },
    commands: ['gem uninstall --all --executables json'],
    changes: {},
    preview: { json: 'Removed' },
    fails: 'json was not removed: Gem json-2.6.1 cannot be uninstalled',
  },
  {
    state: 'gem.sources_add',
    title: 'keeps the login out of the changes',
    args: { name: 'https://ops:hunter22@gems.example.com/' },
    answers: { 'sources --list': SOURCES },
    after: { '--add': { answers: { 'sources --list': `${SOURCES}https://ops:hunter22@gems.example.com/\n` } } },
    commands: ['gem sources --add https://ops:hunter22@gems.example.com/'],
    changes: { 'https://gems.example.com/': 'Installed' },
  },
  {
    state: 'gem.sources_add',
    title: 'knows a source without its last slash',
    args: { name: 'https://rubygems.org' },
    answers: { 'sources --list': SOURCES },
    commands: [],
    changes: {},
  },
]);
