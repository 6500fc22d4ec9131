name: heed-autoets
channels: [conda-forge]
dependencies: [python=3.12, statsforecast, pandas]
