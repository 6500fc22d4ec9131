name: heed-autoets
channels: [conda-forge]
dependencies: [python=3.12, statsforecast, pandas, numpy<2.3]
# conda-forge's statsforecast 1.7 fails with later releases of NumPy.
