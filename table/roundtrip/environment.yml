name: heed-frames
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pandas=3.0
  - polars=1.44
  - pyarrow=25
  - openpyxl=3.1
  - xlsxwriter=3.2
