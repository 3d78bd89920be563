{% from 'map.jinja' import home %}

motd:
  file.managed:
    - name: {{ home }}/motd
    - makedirs: true
    - contents: {{ grains.id }} runs {{ grains.os }} for {{ pillar.team }}.
