# The linter of the page's script, styles and markup.
name: heed-page
channels:
  - conda-forge
  - nodefaults
dependencies:
  - biome=2.4.10
