function split(words: string): string[] {
  return words.trim().split(/\s+/);
}

export const FILTERS = split(`
  abs append_dict_key_value attr avg base64_decode base64_encode batch capitalize center check_whitelist_blacklist
  combinations combinations_with_replacement compare_dicts compare_lists compress default dict_to_sls_yaml_params
  dictsort difference escape exactly_n_true extend_dict_key_value filesizeformat filter_by_networks first flatten float
  format from_entries gen_mac groupby hmac hmac_compute human_to_bytes indent int intersect ip_host ipaddr ipv4 ipv6
  ipwrap is_hex is_ip items join json json_query last length list load_json load_yaml mac_str_to_bytes map max md5
  mysql_to_dict network_hosts network_size path_join permutations pprint product quote random random_hash random_sample
  random_shuffle random_str regex_escape regex_match regex_replace regex_search reject replace reverse round safe select
  selectattr set_dict_key_value slice sort sorted_ignorecase strftime string striptags substring_in_list sum
  symmetric_difference title to_bool to_bytes to_camelcase to_entries to_num to_snake_case tojson traverse trim truncate
  union unique update_dict_key_value urlencode urlize uuid wordcount wordwrap xml xmlattr yaml yaml_dquote yaml_encode
  yaml_squote zip zip_longest
`);

export const METHODS = split(`
  append center clear copy count decode encode endswith expandtabs extend find format fromkeys get hex index insert
  istitle items join keys ljust maketrans partition pop popitem remove replace reverse rfind rsplit setdefault sort split
  splitlines strip swapcase title translate update values zfill
`);

export const FUNCTIONS = split('range lipsum dict odict namespace cycler joiner salt.t.echo');
export const OPERATORS = split('+ - * / // % ** ~ < == in and');
export const TESTS = split('divisibleby even eq gt in iterable lower match sameas sequence');

export const VALUES = split(`
  s n l d r 0 1 2 -1 40 999 9999999999 -9999999999 2**64 2**2000 1.5 -0.0 1e308 1e999 (1e999-1e999) none true absent
  () [] {} (1,s) [l,l] [(s,1)] {1:none} range(999) range(10**12) s.encode() '' 'a' 'b:c' ',' '😀' '\\n' '\\ud800' '12' '0x1f'
  'odd' 'int' 'utf-8' 'ascii' 'sha256' 'ceil' '(a)|b' '\\\\1' '%s' '%*.*f' '%c' '%.999e' '%#x' '{}' '{:{}}' '{:.999f}' '{:c}'
  '{:09,}' '{:.0%}' '%Y%j%U%c' '2021-03-04' '::/126' '10.0.0.1/30' '<a>&#99999999;' 'http://a.org' '1.5G' '[*].a'
`);
