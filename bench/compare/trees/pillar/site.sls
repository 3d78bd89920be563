site:
  name: example
  owner: {{ grains['id'] }}
proxy:
  workers: 8
  hosts:
  {% for number in range(10) %}
    app{{ number }}.example.com:
      port: {{ 8000 + number }}
  {% endfor %}
