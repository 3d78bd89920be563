base:
  '*':
    - common
  'G@role:web':
    - site
