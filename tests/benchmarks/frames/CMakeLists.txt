add_executable(benchmark_frames EXCLUDE_FROM_ALL)
loupe_sources(benchmark_frames FOLDER .)
target_link_libraries(benchmark_frames PRIVATE loupe_ui)
