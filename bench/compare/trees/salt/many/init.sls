{% set workspace = grains['workspace'] %}
{% for number in range(50) %}
{{ workspace }}/{{ number }}:
  file.directory:
    - makedirs: True
    - mode: '0755'

{% for kind in ['main', 'extra'] %}
{{ workspace }}/{{ number }}/{{ kind }}.conf:
  file.managed:
    - source: salt://many/app.conf.jinja
    - template: jinja
    - mode: '0644'
    - context:
        number: {{ number }}
        kind: {{ kind }}
    - require:
      - file: {{ workspace }}/{{ number }}
{% endfor %}

mark-{{ number }}:
  cmd.run:
    - name: touch {{ workspace }}/{{ number }}/mark
    - unless: test {{ pillar.get('flag', '-e') }} {{ workspace }}/{{ number }}/mark
{% endfor %}
