{% from 'proxy/map.jinja' import proxy with context %}

proxy-package:
  pkg.installed:
    - pkgs:
      - {{ proxy.package }}
      {% for module in proxy.modules %}
      - {{ proxy.package }}-{{ module }}
      {% endfor %}
