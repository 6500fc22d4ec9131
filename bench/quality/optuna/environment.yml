name: heed-optuna
channels: [conda-forge]
dependencies: [python=3.12, optuna, scipy, pytorch-cpu, greenlet]
