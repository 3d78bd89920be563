# salt-run state.orchestrate orch.deploy
# One web server at a time. The first that fails ends the deploy, and the others keep what they have.
deploy:
  salt.state:
    - tgt: role:web
    - tgt_type: grain
    - sls: site
    - batch: 1

announce:
  salt.runner:
    - name: event.send
    - tag: example/deployed
    - require: [deploy]
