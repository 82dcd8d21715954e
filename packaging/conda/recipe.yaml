# TUTTI_TARBALL=PATH rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: 0.1.0

recipe:
  name: tutti
  version: ${{ version }}

outputs:
  - package:
      name: tutti
    source:
      path: ${{ env.get("TUTTI_TARBALL") }}
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ stdlib("c") }}
        - make
        - pkg-config
      host:
        - elfutils
        - jansson
        - libhwloc
      # libgcc depends on the mutex, which depends on this package, which does not use libgcc.
      ignore_run_exports:
        by_name:
          - libgcc
    build:
      script:
        # The pkg-config files require those of private dependencies, which are not installed.
        - export HWLOC_CFLAGS="-I$PREFIX/include" HWLOC_LIBS=-lhwloc
        - export TOOLS_CFLAGS="-I$PREFIX/include" TOOLS_LIBS="-lelf -ldw -ljansson"
        - ./configure --prefix="$PREFIX" --disable-static
        - make -j"$CPU_COUNT" install
        - rm "$PREFIX"/lib/tutti/*.la
    tests:
      - script:
          - tutti info

  # conda-forge's programs find libgomp.so.1 through the variant of this package that is installed.
  # MKL accepts only a build string that ends in _llvm, which promises LLVM's ABI as well.
  - package:
      name: _openmp_mutex
      version: "4.5"
    build:
      string: 0_tutti_llvm
      script:
        - mkdir -p "$PREFIX/lib"
        - ln -s tutti/libomp.so.5 "$PREFIX/lib/libgomp.so.1"
    requirements:
      run:
        - ${{ pin_subpackage("tutti") }}
        - llvm-openmp * tutti_*

  # Packages that Clang built, and MKL, depend on this name.
  - package:
      name: llvm-openmp
      version: 23.999
    build:
      string: tutti_0
      script:
        - mkdir -p "$PREFIX/lib"
        - ln -s tutti/libomp.so.5 "$PREFIX/lib/libomp.so"
        - ln -s tutti/libomp.so.5 "$PREFIX/lib/libiomp5.so"
    requirements:
      run:
        - ${{ pin_subpackage("tutti") }}

about:
  summary: OpenMP runtime for programs built by GCC, Clang and Flang
  license: MIT
