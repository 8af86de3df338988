name: waza
channels:
  - conda-forge
  - nodefaults
dependencies:
  # build and checks
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - clang-tools=22 # pinned, because each release formats and warns a little differently
  - clang-22 # for the headers that clang-tidy needs
  - cmocka
  # numbers
  - libopenblas * openmp*
  - openblas
  - liblapacke
  - libosqp>=1.0
  - onednn 3.* omp*
  # simulation
  - libmujoco>=3.12
  - mesa-llvmpipe
  - libegl-devel
  # files and pictures
  - jansson
  - xxhash
  - expat
  - ffmpeg * lgpl*
  - cairo
  # the Python package and its checks
  - python=3.12
  - numpy
  - pytest
  - scipy # this and the next two are independent oracles for the tests
  - safetensors
  - python-xxhash
  - ruff
  - mypy
