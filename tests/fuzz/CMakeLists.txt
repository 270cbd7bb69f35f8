# Only the fuzz preset can link this. Other presets keep it for clang-tidy.
add_executable(fuzz_readers EXCLUDE_FROM_ALL)
loupe_sources(fuzz_readers FILES_IN .)
target_link_libraries(fuzz_readers PRIVATE loupe_checkpoint)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
