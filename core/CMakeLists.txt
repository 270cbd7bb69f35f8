# One static library for each folder. scripts/check_includes.py holds the direction of their includes.
function(loupe_core_library folder)
  add_library(loupe_${folder} STATIC)
  loupe_sources(loupe_${folder} TREES ${folder})
endfunction()

# zlib by name: given its path, CMake warns that LibTorch's folder has a copy, and either will do.
loupe_core_library(base)
target_link_libraries(loupe_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE PkgConfig::pcre2 PkgConfig::utf8proc z deflate)

loupe_core_library(tensor)
target_link_libraries(loupe_tensor PUBLIC loupe_base)

loupe_core_library(checkpoint)
target_link_libraries(loupe_checkpoint PUBLIC loupe_tensor PRIVATE PkgConfig::yaml minizip z lz4 lzma bz2)
foreach(name gguf-lattices parameter-orders saved-names)
  loupe_embed_lines(loupe_checkpoint "${PROJECT_SOURCE_DIR}/resources/${name}.txt")
endforeach()

loupe_core_library(history)
target_link_libraries(loupe_history PUBLIC loupe_checkpoint)
target_compile_definitions(loupe_history PRIVATE TENSORLOUPE_VERSION="${PROJECT_VERSION}")

loupe_core_library(tokenizer)
target_link_libraries(loupe_tokenizer PUBLIC loupe_checkpoint tsl::robin_map PRIVATE PkgConfig::oniguruma PkgConfig::pcre2 PkgConfig::utf8proc)

add_library(loupe_image STATIC)
loupe_sources(loupe_image FILES_IN image)
target_link_libraries(loupe_image PUBLIC loupe_tensor)

loupe_core_library(protocol)
target_link_libraries(loupe_protocol PUBLIC loupe_tensor)

loupe_core_library(saliency)
target_link_libraries(loupe_saliency PUBLIC loupe_checkpoint loupe_image loupe_protocol)
loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/resources/labels/imagenet.txt")
loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/resources/labels/imagenet-ids.txt")
loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/resources/labels/coco.txt")
loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/resources/timm-inputs.txt")
foreach(name export_module file_guard module_building script_plan)
  loupe_embed_text(loupe_saliency "${PROJECT_SOURCE_DIR}/app/python/${name}.py")
endforeach()

loupe_core_library(network)
target_link_libraries(loupe_network PUBLIC loupe_checkpoint loupe_protocol)

loupe_core_library(text)
target_link_libraries(loupe_text PUBLIC loupe_base PRIVATE PkgConfig::pugixml PkgConfig::utf8proc)
target_compile_definitions(loupe_text PRIVATE TENSORLOUPE_VERSION="${PROJECT_VERSION}")

loupe_core_library(chat)
target_link_libraries(loupe_chat PUBLIC loupe_tokenizer loupe_text PRIVATE PkgConfig::utf8proc)

loupe_core_library(batch)
target_link_libraries(loupe_batch PUBLIC loupe_chat PRIVATE PkgConfig::sndfile)

loupe_core_library(tagging)
target_link_libraries(loupe_tagging PUBLIC loupe_batch loupe_generation)

loupe_core_library(generation)
target_link_libraries(loupe_generation PUBLIC loupe_protocol loupe_tokenizer)

add_subdirectory(engine)

# The parts that use Qt. The engine links none of them.
if(TENSORLOUPE_GUI)
  add_library(loupe_image_qt STATIC)
  loupe_sources(loupe_image_qt FILES_IN image/qt)
  target_link_libraries(loupe_image_qt PUBLIC loupe_image loupe_checkpoint Qt6::Gui PRIVATE PkgConfig::pictures)

  loupe_core_library(hub)
  target_link_libraries(loupe_hub PUBLIC loupe_checkpoint Qt6::Core PRIVATE Qt6::Network)

  loupe_core_library(jobs)
  target_link_libraries(loupe_jobs PUBLIC loupe_generation loupe_history loupe_hub loupe_image_qt loupe_network loupe_saliency
    loupe_tagging PRIVATE Qt6::Svg)
endif()
