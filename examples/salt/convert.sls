# Replaces Salt's minion with Muster's, on a machine where Muster is installed. See docs/getting-started/migrating.md.
{%- set settings = salt['pillar.get']('muster', {}) %}
{%- set bin = settings.get('bin', '/opt/muster/bin') %}
{%- set config_dir = salt['file.dirname'](opts['conf_file']) %}
{%- set convert = bin ~ '/muster convert -c ' ~ config_dir | quote ~ ' --id=' ~ grains['id'] | quote %}
{%- set convert = convert ~ ' --salt-python=' ~ grains['pythonexecutable'] | quote %}

{%- if 'musterversion' in grains %}
muster-minion-converted:
  test.succeed_without_changes:
    - comment: This is Muster's minion already.
{%- else %}

# Salt's dry run of the highstate beside Muster's. Nothing below is done if they differ.
{%- set anyway = ' || true' if settings.get('ignore_differences') is sameas true else '' %}
muster-minion-compared:
  cmd.run:
    - name: {{ (convert ~ ' compare --brief' ~ anyway) | json }}

muster-master-key:
  file.managed:
    - name: {{ (opts['pki_dir'] ~ '/muster/minion_master.pub') | json }}
    - source: salt://_muster/master.pub
    - makedirs: True
    - dir_mode: '0700'
    - require:
      - cmd: muster-minion-compared

muster-minion-key:
  cmd.run:
    - name: {{ (convert ~ ' key') | json }}
    - require:
      - file: muster-master-key

muster-minion-vouched:
  event.send:
    - name: muster/convert
    - data:
        key: {{ ('__slot__:salt:file.read(' ~ opts['pki_dir'] ~ '/muster/minion.pub)') | json }}
    - require:
      - cmd: muster-minion-key

{#- The unit of the .deb and the .rpm reads /etc/salt. #}
{%- set has_unit = config_dir == '/etc/salt' and salt['file.file_exists']('/usr/lib/systemd/system/muster-minion.service') %}
{%- if not settings.get('switch_options') and not has_unit %}
/etc/systemd/system/muster-minion.service:
  file.managed:
    - replace: False
    - contents: |
        [Unit]
        Description=Muster minion
        After=network.target

        [Service]
        ExecStart={{ bin }}/salt-minion -c {{ config_dir }}
        KillMode=process
        Restart=on-failure

        [Install]
        WantedBy=multi-user.target
    - require:
      - cmd: muster-minion-compared
    - require_in:
      - cmd: muster-minion-switched
{%- endif %}

# In a session of its own, since it stops the minion that runs this state.
{%- set log = opts['cachedir'] ~ '/muster-convert.log' %}
{%- set scope = '' if settings.get('switch_options') else 'systemd-run --scope --quiet ' %}
muster-minion-switched:
  cmd.run:
    - name: {{ ('setsid ' ~ scope ~ convert ~ ' switch ' ~ settings.get('switch_options', '') ~ ' </dev/null >' ~ log | quote ~ ' 2>&1 &') | json }}
    - require:
      - event: muster-minion-vouched
{%- endif %}
