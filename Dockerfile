# One image for the master, the API and the minion. See docs/getting-started/docker.md.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN mkdir /package && npm pack --pack-destination /package

FROM node:22-bookworm-slim
# `uptime`, `ps` and `ip`, which are the first things that people run on a minion; Python for custom modules.
RUN apt-get update \
  && apt-get install -y --no-install-recommends iproute2 procps python3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /package /tmp/package
RUN npm install --global /tmp/package/muster-*.tgz \
  && rm -rf /tmp/package /root/.npm \
  && mkdir -p /etc/salt \
  && touch /etc/salt/master /etc/salt/minion \
  && muster completion bash >>/etc/bash.bashrc
CMD ["salt-minion"]
