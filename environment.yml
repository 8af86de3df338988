name: waza
channels:
  - conda-forge
dependencies:
  # build and checks
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - clang-tools
  - cmocka
  # numbers
  - libopenblas=*=openmp*
  - openblas
  - liblapacke
  - libosqp
  # simulation
  - libmujoco
  - mesa-llvmpipe
  - libegl-devel
  # files and pictures
  - jansson
  - xxhash
  - expat
  - ffmpeg=*=lgpl*
  - cairo
  # the Python package and its checks
  - python=3.12
  - numpy
  - pytest
  - ruff
  - mypy
