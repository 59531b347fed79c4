# The peer of the Bayesian workloads. It stands apart because conda-forge has no rstanarm for R 4.5.
name: linkfit-stan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.4
  - r-rstanarm=2.32
  - r-lme4>=1.1_38 # earlier builds clash with the current Matrix
  - r-posterior
  - r-jsonlite
