# Notes each minion that is lost without having said goodbye. In the master's configuration:
#   reactor:
#     - muster/presence/*/lost: [salt://reactor/lost.sls]
{% if data['reason'] != 'goodbye' %}
raise the alarm:
  runner.event.send:
    - args:
      - tag: example/alarm
      - data:
          text: Lost {{ data['id'] }} ({{ data['reason'] }})
{% endif %}
