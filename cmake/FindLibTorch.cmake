# Finds LibTorch under LibTorch_ROOT (a conda prefix, the wheel's torch/ folder, or an unpacked LibTorch)
# and defines LibTorch::LibTorch. LibTorch's own CMake package adds flags and rpaths that we do not want.
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

set(_version_header "${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h")
set(LibTorch_VERSION 0)
if(EXISTS "${_version_header}")
  file(READ "${_version_header}" _header)
  if(_header MATCHES "TORCH_VERSION_MAJOR ([0-9]+).*define TORCH_VERSION_MINOR ([0-9]+).*define TORCH_VERSION_PATCH ([0-9]+)")
    set(LibTorch_VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}")
  endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Run scripts/run, which fetches it, or pass -DLibTorch_ROOT=FOLDER.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  # The folder also holds ICU, fmt and protobuf headers that would shadow the system's.
  set(_exposed "${PROJECT_BINARY_DIR}/libtorch-include")
  file(MAKE_DIRECTORY "${_exposed}")
  foreach(_folder ATen c10 caffe2 torch)
    file(CREATE_LINK "${LibTorch_INCLUDE_DIR}/${_folder}" "${_exposed}/${_folder}" SYMBOLIC)
  endforeach()

  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  target_include_directories(LibTorch::LibTorch INTERFACE "${_exposed}")
  target_link_libraries(LibTorch::LibTorch INTERFACE "${LibTorch_CPU_LIBRARY}" "${LibTorch_C10_LIBRARY}")

  # conda-forge builds with a newer compiler than the system's, and ships the C++ runtime to match.
  cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH _library_folder)
  if(EXISTS "${_library_folder}/libstdc++.so.6")
    target_link_libraries(LibTorch::LibTorch INTERFACE "${_library_folder}/libstdc++.so.6")
  endif()
endif()
