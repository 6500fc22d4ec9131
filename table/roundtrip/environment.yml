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
  # For the Python package, which shares this environment.
  - hatchling=1.32
  - pytest=9
  - scikit-learn=1.9
