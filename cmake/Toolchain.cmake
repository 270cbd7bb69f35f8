# Language, warnings, and the optional tools that shorten a build.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_BUILD_RPATH "$ORIGIN") # for the CUDA module

# Most of a file's time goes into Qt's and LibTorch's headers, which a batch reads once.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target's sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)

# With optimisation, g++ 12 sees overlaps in std::string that are not there (its bug 105329).
add_compile_options($<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-Wno-restrict>)

# Lets "#pragma omp simd" reorder sums. It links no OpenMP runtime, of which LibTorch has its own.
add_compile_options(-fopenmp-simd)

# RUNPATH, unlike RPATH, is not inherited, so the system's libraries keep theirs and not LibTorch's copies.
add_link_options("LINKER:--enable-new-dtags" "LINKER:--as-needed")

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold TENSORLOUPE_HAS_MOLD)
if(TENSORLOUPE_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Without these two kinds of sloppiness, ccache passes over every file that uses a precompiled header.
find_program(TENSORLOUPE_CCACHE ccache)
if(TENSORLOUPE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 "${TENSORLOUPE_CCACHE}")
endif()
