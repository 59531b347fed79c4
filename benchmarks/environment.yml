# The peers that the benchmarks run beside linkfit.
name: linkfit-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy
  - pandas
  - pip
  - polars
  - pyarrow
  - scikit-learn=1.9
  - statsmodels=0.15
  - glum=3
  - r-base=4.5
  - r-fastglm=0.1.2
  - r-fixest=0.14
  - r-data.table
  - r-jsonlite
  - r-nanoparquet
  - r-mass
  - r-pscl
  - r-survival
  - r-flexsurv
  - r-nlme
  - r-betareg
  - r-nnet
  - r-glmmtmb
  - r-lme4
  - r-statmod
  - r-boot
  - r-car
  - r-emmeans
  - r-marginaleffects
  - r-sandwich
  - r-leaps
  - r-cpp11
