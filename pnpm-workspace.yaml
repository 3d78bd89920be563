packages:
  - packages/*
  - test

# Every native module here ships prebuilt, so no install script has to run.
ignoredBuiltDependencies:
  - "@photostructure/sqlite"
  - esbuild
  - koffi
  - zeromq

# msgpackr's optional native decoder would not survive bundling.
ignoredOptionalDependencies:
  - msgpackr-extract
patchedDependencies:
  js-yaml@5.6.1: patches/js-yaml@5.6.1.patch
