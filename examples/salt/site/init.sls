{% from 'map.jinja' import home %}

site configuration:
  file.managed:
    - name: {{ home }}/site.conf
    - source: salt://site/files/site.conf.jinja
    - template: jinja
    - makedirs: true

site reload:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: site configuration
