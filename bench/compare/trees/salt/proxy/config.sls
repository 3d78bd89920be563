{% from 'proxy/map.jinja' import proxy with context %}

{% for name, host in proxy.hosts | dictsort %}
proxy-host-{{ name }}:
  file.serialize:
    - name: {{ proxy.folder }}/hosts/{{ name }}.json
    - serializer: json
    - user: {{ proxy.user }}
    - dataset: {{ {'workers': proxy.workers, 'host': host} | json }}
    - require:
      - pkg: proxy-package
    - watch_in:
      - service: proxy-service
{% endfor %}
