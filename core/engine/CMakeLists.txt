add_library(loupe_engine STATIC)
loupe_sources(loupe_engine TREES architectures attribution decoding graph importers kernels probing server)
target_link_libraries(loupe_engine PUBLIC loupe_generation loupe_network loupe_saliency loupe_tagging LibTorch::LibTorch)
loupe_embed_text(loupe_engine "${PROJECT_SOURCE_DIR}/resources/timm.txt")
# Unoptimised, the kernels would make the tests crawl. ISO mode turns fused multiply-adds off.
set_source_files_properties(kernels/packed_matrix.cpp kernels/stored_product.cpp kernels/winograd.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O3;-ffp-contract=fast")

# CUDA graphs, loaded on demand. The headers come with the torch wheel's packages, or with the CUDA toolkit.
find_path(CUDA_RUNTIME_INCLUDE_DIR crt/host_defines.h
  HINTS "${LibTorch_ROOT}/../nvidia/cu13/include" ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_RUNTIME_INCLUDE_DIR)
  add_library(tensorloupe_cuda MODULE)
  loupe_sources(tensorloupe_cuda FILES_IN cuda)
  target_include_directories(tensorloupe_cuda SYSTEM PRIVATE "${CUDA_RUNTIME_INCLUDE_DIR}")
  target_compile_definitions(tensorloupe_cuda PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  target_link_libraries(tensorloupe_cuda PRIVATE LibTorch::LibTorch)
  add_dependencies(loupe_engine tensorloupe_cuda)
endif()
