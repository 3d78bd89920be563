{% from 'proxy/map.jinja' import proxy with context %}

proxy-service:
  service.running:
    - name: {{ proxy.service }}
    - enable: True
