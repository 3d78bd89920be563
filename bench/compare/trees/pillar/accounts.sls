# For users-formula. It asks for nothing that needs a package, since the machine that it is applied to has no network.
groups:
  operators:
    gid: 4000
users:
{% for number in range(10) %}
  person{{ number }}:
    fullname: Person {{ number }}
    uid: {{ 4100 + number }}
    shell: /bin/bash
    groups: [operators, staff]
    ssh_auth:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA{{ number }} person{{ number }}@example.com
    ssh_config:
      build:
        hostname: build.example.com
        options:
          - User person{{ number }}
{% endfor %}
  former:
    absent: True
