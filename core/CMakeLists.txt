# One static library for each folder. scripts/check_includes.py holds the direction of their includes.
function(loupe_core_library folder)
  add_library(loupe_${folder} STATIC)
  loupe_sources(loupe_${folder} FOLDER ${folder})
endfunction()

# zlib by name: given its path, CMake warns that LibTorch's folder has a copy, and either will do.
loupe_core_library(base)
target_link_libraries(loupe_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE PkgConfig::pcre2 PkgConfig::utf8proc z deflate)

loupe_core_library(tensor)
target_link_libraries(loupe_tensor PUBLIC loupe_base PRIVATE LibTorch::LibTorch)

loupe_core_library(checkpoint)
target_link_libraries(loupe_checkpoint PUBLIC loupe_tensor PRIVATE LibTorch::LibTorch PkgConfig::yaml minizip z)

loupe_core_library(model)
target_link_libraries(loupe_model PUBLIC loupe_checkpoint PRIVATE LibTorch::LibTorch)
# Unoptimised, the kernels would make the tests crawl. ISO mode turns fused multiply-adds off.
set_source_files_properties(model/kernels/packed_matrix.cpp model/kernels/winograd.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O3;-ffp-contract=fast")
loupe_embed_text(loupe_model "${PROJECT_SOURCE_DIR}/resources/labels/imagenet.txt")
loupe_embed_text(loupe_model "${PROJECT_SOURCE_DIR}/resources/timm.txt")
loupe_embed_text(loupe_model "${PROJECT_SOURCE_DIR}/resources/timm-inputs.txt")

# CUDA graphs, loaded on demand. The headers come with the torch wheel's packages, or with the CUDA toolkit.
find_path(CUDA_RUNTIME_INCLUDE_DIR crt/host_defines.h
  HINTS "${LibTorch_ROOT}/../nvidia/cu13/include" ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_RUNTIME_INCLUDE_DIR)
  add_library(tensorloupe_cuda MODULE)
  loupe_sources(tensorloupe_cuda FOLDER cuda)
  target_include_directories(tensorloupe_cuda SYSTEM PRIVATE "${CUDA_RUNTIME_INCLUDE_DIR}")
  target_compile_definitions(tensorloupe_cuda PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  target_link_libraries(tensorloupe_cuda PRIVATE LibTorch::LibTorch)
  add_dependencies(loupe_model tensorloupe_cuda)
endif()

loupe_core_library(saliency)
target_link_libraries(loupe_saliency PUBLIC loupe_model PRIVATE LibTorch::LibTorch)
loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/resources/labels/imagenet-ids.txt")

loupe_core_library(text)
target_link_libraries(loupe_text PUBLIC loupe_base PRIVATE PkgConfig::pugixml PkgConfig::utf8proc)
target_compile_definitions(loupe_text PRIVATE TENSORLOUPE_VERSION="${PROJECT_VERSION}")

loupe_core_library(language)
target_link_libraries(loupe_language PUBLIC loupe_model tsl::robin_map PRIVATE LibTorch::LibTorch PkgConfig::oniguruma PkgConfig::pcre2 PkgConfig::utf8proc)

loupe_core_library(batch)
target_link_libraries(loupe_batch PUBLIC loupe_language loupe_text PRIVATE PkgConfig::sndfile)

loupe_core_library(tagging)
target_link_libraries(loupe_tagging PUBLIC loupe_batch PRIVATE LibTorch::LibTorch)

if(TENSORLOUPE_GUI)
  loupe_core_library(io)
  target_link_libraries(loupe_io PUBLIC loupe_saliency Qt6::Gui PRIVATE Qt6::Network PkgConfig::pictures)
endif()
