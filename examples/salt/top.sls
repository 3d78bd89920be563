base:
  '*':
    - motd
  'G@role:web':
    - site
