# What ./run needs: a compiler, the core's libraries and the command line's.
name: linkfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  - eigen=5.0
  - libhwy=1.4
  - libboost-headers=1.91
  - tbb-devel=2023.1
  - fmt=12
  - nlohmann_json=3.12
  - cli11=2.7
  - libarrow=25
  - libparquet=25
  - icu
  - libzip=1.12
  - pugixml=1.15
  - cairo=1.18
  - gtest=1.17 # the newest that rapidcheck takes
  - rapidcheck=2023.4.13
