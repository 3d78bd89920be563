package: proxy
service: proxy
folder: /etc/proxy
user: proxy
workers: 2
modules: [cache, compress, status]
hosts: {}
