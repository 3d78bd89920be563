Debian:
  user: www-data
RedHat:
  package: proxy-server
  folder: /etc/proxy-server
default: {}
