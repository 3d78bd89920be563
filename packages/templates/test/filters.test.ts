import { beforeAll, describe, expect, test, vi } from 'vitest';
import { type Case, outputOrNull } from './support.ts';

beforeAll(() => void vi.stubEnv('TZ', 'UTC'));

/** Recorded from Salt 3006. */
const CASES: Record<string, Case[]> = {
  addresses: [
    [
      "{{ '10.0.0.1' | is_ip }} {{ '10.1' | is_ip }} {{ '010.0.0.1' | is_ip }} {{ '::1' | is_ipv4 }} {{ 'fe80::1%eth0' | is_ipv6 }}",
      'True False False False True',
    ],
    [
      "{{ '10.0.0.1/24' | is_ipv4 }} {{ '10.0.0.1/33' | is_ipv4 }} {{ none | is_ip }} {{ '' | is_ip }}",
      'True False False False',
    ],
    [
      "{{ '10.0.0.1/255.255.0.0' | ipv4 }} {{ '10.0.0.1/0.0.0.255' | ipv4 }} {{ '::1' | ipv4 }} {{ 5 | ipaddr }}",
      '10.0.0.1/16 10.0.0.1/24 None None',
    ],
    [
      "{{ ['2001:DB8:0:0:1:0:0:1', 'x', '10.0.0.1', '1:0:2:3:4:5:6:7', '::1.2.3.4'] | ipaddr }}",
      "['10.0.0.1', '2001:db8::1:0:0:1', '1:0:2:3:4:5:6:7', '::102:304']",
    ],
    [
      "{{ ['10.0.0.1', '8.8.8.8', '127.0.0.1', '100.64.0.1', 'fd00::1', '2606:4700::1'] | ipaddr('public') }}",
      "['8.8.8.8', '100.64.0.1', '2606:4700::1']",
    ],
    ["{{ ['10.0.0.1', '127.0.0.1', '::1'] | ipaddr(options='private, loopback') }}", "['127.0.0.1', '::1']"],
    [
      "{{ ['224.0.0.1', 'ff02::1', '1.1.1.1'] | ipaddr('multicast') }} {{ ['169.254.1.1', 'fe80::1', 'fec0::1'] | ipaddr('ll') }}",
      "['224.0.0.1', 'ff02::1'] ['169.254.1.1', 'fe80::1']",
    ],
    [
      "{{ ['240.0.0.1', '4000::1', 'fec0::1', 'fe00::1'] | ipaddr('reserved') }} {{ ['0.0.0.0', '::', '::1'] | ipaddr('unspecified') }}",
      "['240.0.0.1', '4000::1', 'fe00::1'] ['0.0.0.0', '::']",
    ],
    ["{{ ['10.0.0.1', '::1'] | select | ipv4 }} {{ [] | ipv6 }} {{ {'a': 1} | ipv4 }}", "['10.0.0.1'] [] None"],
    [
      "{{ '10.0.0.1' | ip_host }} {{ ['::1', '10.0.0.1/8'] | ip_host }} {{ ['x'] | ip_host }} {{ '::1' | ip_host(version=4) }}",
      "10.0.0.1/32 ['10.0.0.1/8', '::1/128'] None None",
    ],
    [
      "{{ '10.0.0.5/30' | network_hosts }} {{ '10.0.0.0/31' | network_hosts }} {{ '10.0.0.1' | network_hosts }}",
      "['10.0.0.5', '10.0.0.6'] ['10.0.0.0', '10.0.0.1'] ['10.0.0.1']",
    ],
    [
      "{{ ['fd00::/126'] | network_hosts }} {{ '10.0.0.0/8' | network_size }} {{ 'fd00::/16' | network_size }}",
      "[['fd00::1', 'fd00::2', 'fd00::3']] 16777216 5192296858534827628530496329220096",
    ],
    ["{{ ['10.0.0.1', '192.168.0.1', '::1'] | filter_by_networks(['10.0.0.0/8', '::/64']) }}", "['10.0.0.1', '::1']"],
    [
      "{{ {'eth0': ['10.0.0.1'], 'lo': ['127.0.0.1']} | filter_by_networks(['10.0.0.0/8']) }}",
      "{'eth0': ['10.0.0.1'], 'lo': []}",
    ],
    ["{{ ['10.0.0.1'] | filter_by_networks(['10.0.0.1/8']) }}", null],
    ["{{ ['::1', '10.0.0.1', 'host'] | ipwrap }} {{ '::1' | ipwrap }}", "['[::1]', '10.0.0.1', 'host'] [::1]"],
    [
      "{{ 'AC:DE:48:00:11:22' | mac_str_to_bytes }} {{ '00:50' | gen_mac is match('00:50(:[0-9A-F]{2}){3}$') }}",
      "b'\\xac\\xdeH\\x00\\x11\"' True",
    ],
  ],
  'digests and random values': [
    ["{{ 'é' | md5 }} {{ 'é' | sha1 }}", '66ddcd97cfdeabb2f6fb8a999b4bc76f bf15be717ac1b080b4f1c456692825891ff5073d'],
    [
      "{{ ('a' | sha256)[:16] }} {{ ('a' | sha512)[:16] }} {{ 'web' | uuid }}",
      'ca978112ca1bbdca 1f40fc92da241694 d364795c-f9df-505b-897d-0acf5203f7b6',
    ],
    ['{{ 5 | md5 }}', null],
    [
      "{{ 'é?>' | base64_encode }} {{ 'w6k/\\nPg==' | base64_decode }} {{ '/w==' | base64_decode }}",
      "w6k/Pg== é?> b'\\xff'",
    ],
    ["{{ 'YQ' | base64_decode }}", null],
    [
      "{{ 'm' | hmac_compute('k') }} {{ 'm' | hmac('k', 'wrong') }}",
      'b60090e3052297aeb5a080889ce2fc4bca957e756faeb4df7d31800ca1e771ec False',
    ],
    ["{{ 'get salted' | hmac('shared secret', 'eBWf9bstXg+NiP5AOwppB5HMvZiYMPzEM9W5YMm/AmQ=') }}", 'True'],
    [
      "{{ 20 | random_str | length }} {{ 99 | random_hash | length }} {{ 0 | rand_str('sha1') }} {{ [7] | random }}",
      '20 32 b6589fc6ab0dc82cf12099d1c2d40ab994e8410c 7',
    ],
    ['{{ [3, 1, 2] | random_shuffle | sort }} {{ range(9) | random_sample(4) | unique | length }}', '[1, 2, 3] 4'],
    ["{{ range(50) | random_shuffle('web1') == range(50) | random_shuffle('web1') }}", 'True'],
    ["{{ range(50) | random_shuffle('web1') == range(50) | random_shuffle('web2') }}", 'False'],
    ['{{ [1] | random_sample(2) }}', null],
  ],
  dates: [
    [
      "{{ 1609678800 | strftime('%a %A %b %B %C %d %e %-d %j %m %y %Y %u %w %U %W %V %G %g') }}",
      'Sun Sunday Jan January 20 03  3 3 003 01 21 2021 7 0 01 00 53 2020 20',
    ],
    [
      "{{ 1609678805.25 | strftime('%H %I %k %l %M %S %f %p %s [%z%Z] %% %^b %_m %q') }}",
      '13 01 13  1 00 05 250000 PM 1609678805 [] % JAN  1 %q',
    ],
    [
      "{{ '86400' | strftime('%c|%D|%F|%T|%R|%r') }} {{ 1000000000 | date_format }} {{ none | strftime | length }}",
      'Fri Jan  2 00:00:00 1970|01/02/70|1970-01-02|00:00:00|00:00|12:00:00 AM 2001-09-09 10',
    ],
    ["{{ 'someday' | strftime }}", null],
  ],
  combinations: [
    [
      "{{ 'abc' | combinations(2) | map('join') | list }} {{ 'ab' | combinations(3) | list }} {{ 'ab' | combinations(0) | list }}",
      "['ab', 'ac', 'bc'] [] [()]",
    ],
    [
      "{{ 'abc' | combinations_with_replacement(2) | map('join') | list }} {{ 'abc' | permutations | map('join') | list }}",
      "['aa', 'ab', 'ac', 'bb', 'bc', 'cc'] ['abc', 'acb', 'bac', 'bca', 'cab', 'cba']",
    ],
    [
      "{{ [1, 2] | product('ab') | list }} {{ [0, 1] | product(repeat=2) | list }} {{ [1] | product([]) | list }}",
      "[(1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')] [(0, 0), (0, 1), (1, 0), (1, 1)] []",
    ],
    [
      "{{ [1, 2, 3] | zip('ab') | list }} {{ [1, none] | zip_longest('a', fillvalue=0) | list }}",
      "[(1, 'a'), (2, 'b')] [(1, 'a'), (None, 0)]",
    ],
    ["{{ 'abc' | compress([1, 0, 1]) | list }} {{ dict('ab' | zip([1, 2])) }}", "['a', 'c'] {'a': 1, 'b': 2}"],
  ],
  JMESPath: [
    ["{{ {'m': [{'n': 'a', 'up': true}, {'n': 'b', 'up': false}]} | json_query('m[?up].n') }}", "['a']"],
    ["{{ {'443': 'tls', '80': 'plain'} | json_query('[keys(@), *]') }}", "[['443', '80'], ['tls', 'plain']]"],
    [
      "{{ [{'n': 'a', 'v': 2}, {'n': 'b', 'v': 1}] | json_query('sort_by(@, &v)[].{name: n}') }}",
      "[{'name': 'b'}, {'name': 'a'}]",
    ],
    [
      "{{ [{'n': 'a'}, {'n': 'b'}] | json_query('[?n == `a`]') }} {{ [{'n': 'a'}, {'n': 'b'}] | json_query(\"[?n == 'b'] | [0]\") }}",
      "[{'n': 'a'}] {'n': 'b'}",
    ],
    [
      "{{ {'a': {1: 2.0}} | json_query('a') }} {{ {'a': 1} | json_query('[constructor, {b: a}.toString]') }}",
      '{1: 2.0} [None, None]',
    ],
    ["{{ [{'a': 1}, {'a': 2}] | map('json_query', 'a') | list }}", '[1, 2]'],
    ["{{ ['a', 'c'] | json_query(\"[?@ > 'b']\") }}", "['c']"],
    ["{{ {} | json_query('a[') }}", null],
  ],
  'HTML and XML': [
    [
      "{{ '<a href=\"x\">\\'&' | e }} {{ '<' | e | e }} {{ '<' | safe | e }} {{ '<' | e | forceescape }}",
      '&lt;a href=&#34;x&#34;&gt;&#39;&amp; &lt; < &amp;lt;',
    ],
    ["{{ '<p>a  <!-- <b> -->\\n b &lt; &#65;&#x42;</p>' | striptags }}", 'a b < AB'],
    [
      "{{ 'a b/é&' | urlencode }} {{ {'a b': 'c/d', 'e': 1} | urlencode }} {{ [('a', 1)] | urlencode }}",
      'a%20b/%C3%A9%26 a+b=c%2Fd&e=1 a=1',
    ],
    ["{{ {'a': '\"', 'b': none, 'c': 1} | xmlattr }}", ' a="&#34;" c="1"'],
    [
      "{{ '(http://example.org/a_(b)), me@example.com' | urlize(15, true, target='_blank') }}",
      '(<a href="http://example.org/a_(b)" rel="nofollow noopener" target="_blank">http://example....</a>), <a href="mailto:me@example.com">me@example.com</a>',
    ],
    ["{% autoescape true %}{{ '<' }}{{ '<' | safe }}{% endautoescape %}", '&lt;<'],
    [
      "{{ {'root': {'id': 1, 'item': ['a<', 'bb'], 'child': {'k': '\"'}, 'empty': {}}} | xml }}",
      '<?xml version="1.0" ?>\n<root id="1">\n <item>a&lt;</item>\n <item>bb</item>\n <child k="&quot;"/>\n <empty/>\n</root>\n',
    ],
  ],
  serializers: [
    [
      "{{ {'b': [1, none, true], 'a': 'é<'} | json }} {{ {'b': 1.0, 'a': 'é<'} | tojson }}",
      '{"a": "é<", "b": [1, null, true]} {"b": 1.0, "a": "\\u00e9\\u003c"}',
    ],
    [
      "{{ {'b': [1], 'a': {}} | json(indent=2) }} {{ {'b': 1, 'a': 2} | json(false) }}",
      '{\n  "a": {},\n  "b": [\n    1\n  ]\n} {"b": 1, "a": 2}',
    ],
    [
      "{{ {'b': [1, none], 'a': 'yes'} | yaml }} {{ 'text' | yaml }} {{ none | yaml }} {{ (1, 2) | yaml }}",
      "{a: 'yes', b: [1, null]} text null [1, 2]",
    ],
    [
      "{{ {'b': [1, {'c': 2}], 'a': 'x\\ny'} | yaml(false) }} {{ odict([('b', 1), ('a', 2)]) | yaml }}",
      "a: 'x\n\n  y'\nb:\n- 1\n- c: 2 {b: 1, a: 2}",
    ],
    [
      "{{ 'a\"\\n' | yaml_dquote }} {{ \"it's\" | yaml_squote }} {{ 'é' | yaml_encode }} {{ none | yaml_encode }} {{ 1.0 | yaml_encode }}",
      '"a\\"\\n" \'it\'\'s\' "\\xE9" null 1.0',
    ],
    [
      "{{ 'a: [1, 010, no]' | load_yaml }} {{ '{\"a\": 1.0}' | load_json }} {{ {'b': 1, 'a': 2} | dict_to_sls_yaml_params }}",
      "{'a': [1, 10, False]} {'a': 1.0} - b: 1\n- a: 2",
    ],
    ["{{ {'b': (1,), 'a': none} | python }}", "{'a': None, 'b': (1,)}"],
  ],
  data: [
    [
      "{{ {'a': {'b': [5, 6]}} | traverse('a:b:1') }} {{ {'a': 1} | traverse('a/b', 'no', '/') }} {{ {'a': none} | traverse('a', 1) }}",
      '6 no None',
    ],
    [
      "{{ {} | set_dict_key_value('a:b', 1) }} {{ {'a': [1]} | append_dict_key_value('a', 2) }}",
      "{'a': {'b': 1}} {'a': [1, 2]}",
    ],
    [
      "{{ {'a': [1]} | extend_dict_key_value('a', [2]) }} {{ {'a': {'b': 1}} | update_dict_key_value('a', {'c': 2}) }}",
      "{'a': [1, 2]} {'a': {'b': 1, 'c': 2}}",
    ],
    ["{{ {'a': {'b': {'x': 1}}} | update_dict_key_value('a', {'b': {'y': 2}}) }}", "{'a': {'b': {'y': 2}}}"],
    [
      '{{ [2, 1, 2] | unique }} {{ [1, 2] | union([2, 3]) }} {{ [1, 2] | intersect([2, 3]) }} {{ [1, 2] | difference([2]) }}',
      '[2, 1] [1, 2, 3] [2] [1]',
    ],
    [
      "{{ [1, 2] | symmetric_difference([2, 3]) }} {{ (2, 1, 2) | unique }} {{ [{'a': 1}, {'a': 1}] | unique }}",
      "[1, 3] {1, 2} [{'a': 1}]",
    ],
    ["{{ ['a', 'b'] | intersect('xa') }} {{ ['a', 'b'] | difference({'a': 1}) }}", "['a'] ['b']"],
    [
      '{{ [1, [2, [3, none]]] | flatten }} {{ [1, [2, [3]]] | flatten(1) }} {{ [[none]] | flatten(preserve_nulls=true) }}',
      '[1, 2, 3] [1, 2, [3]] [None]',
    ],
    [
      "{{ 'a' | sequence }} {{ [1] | is_list }} {{ 'a' | is_iter }} {{ ['b', 'A'] | sorted_ignorecase }} {{ ['b', 'C'] | max }}",
      "['a'] True False ['A', 'b'] b",
    ],
    [
      "{{ 'b' | substring_in_list(['abc']) }} {{ [1, 0, 1] | exactly_n_true(2) }} {{ [1, 1] | exactly_one_true }}",
      'True True False',
    ],
    [
      "{{ {'a': 1, 'b': 2} | compare_dicts({'a': 2, 'b': 2}) }} {{ [1, 2] | compare_lists([2, 3]) }}",
      "{'a': {'old': 1, 'new': 2}} {'new': [3], 'old': [1]}",
    ],
    [
      "{{ 'web1' | check_whitelist_blacklist(['web*']) }} {{ 'web1' | check_whitelist_blacklist(blacklist='web\\\\d') }}",
      'True False',
    ],
    [
      "{{ ['a,b', 'c'] | map('method_call', 'split', ',') | list }} {{ ['é'] | json_encode_list }} {{ 'é' | to_bytes }}",
      "[['a', 'b'], ['c']] [b'\\xc3\\xa9'] b'\\xc3\\xa9'",
    ],
    ["{{ ['+--+', '| id | n |', '+--+', '| 1 | a |', '+--+'] | mysql_to_dict('id') }}", "{1: {'id': 1, 'n': 'a'}}"],
    [
      "{{ ['yes', 'no', 'True', 1, -1, none, [0]] | map('to_bool') | list }} {{ ['1', '1.5', 'x'] | map('to_num') | list }}",
      "[True, False, True, True, False, False, True] [1, 1.5, 'x']",
    ],
    [
      "{{ [1, 2] | avg }} {{ '0xff' | is_hex }} {{ '1.5K' | human_to_bytes }} {{ '2 GB' | human_to_bytes(handle_metric=true) }}",
      '1.5 True 1536 2000000000',
    ],
  ],
  text: [
    [
      "{{ 'a1b22' | regex_search('(\\\\d)b(\\\\d+)') }} {{ 'a1' | regex_match('\\\\d') }} {{ 'a.b-c d' | regex_escape }}",
      "('1', '22') None a\\.b\\-c\\ d",
    ],
    [
      "{{ 'a1\\nB2' | regex_replace('^([a-z])(?P<n>\\\\d)', '\\\\g<n>\\\\1', ignorecase=true, multiline=true) }}",
      '1a\n2B',
    ],
    [
      "{{ \"it's\" | quote }} {{ 'a/b' | quote }} {{ '' | quote }} {{ 'a b' | contains_whitespace }} [{{ 'x' | skip }}]",
      "'it'\"'\"'s' a/b '' True []",
    ],
    [
      "{{ 'camelCaseHTTPServer' | to_snake_case }} {{ 'a_b_c' | to_camelcase }} {{ 'a_b' | to_camelcase(true) }}",
      'camel_case_http_server aBC AB',
    ],
    [
      "{{ '/etc/' | path_join('/app', '../a') }} {{ 'one well-known phrase' | wordwrap(9) }}",
      '/etc/a one well-\nknown\nphrase',
    ],
    [
      "{{ 'a' is match('[a-c]') }} {{ [] is list }} {{ () is list }} {{ 1 is equalto 1 }} {{ 'json' is filter }} {{ 'x' is test }}",
      'True True False True True False',
    ],
  ],
};

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s', async (template, output) => {
    expect(await outputOrNull(template)).toBe(output);
  });
});
