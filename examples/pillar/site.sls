site:
  port: 8080
  names:
    - shop.example.org
    - {{ grains.id }}.example.org
