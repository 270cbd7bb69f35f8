add_executable(tensorloupe)
loupe_sources(tensorloupe FILES_IN .)
target_link_libraries(tensorloupe PRIVATE loupe_ui CLI11::CLI11)
target_compile_definitions(tensorloupe PRIVATE TENSORLOUPE_VERSION="${PROJECT_VERSION}")
