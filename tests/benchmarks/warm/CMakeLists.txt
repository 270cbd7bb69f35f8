add_executable(benchmark_warm EXCLUDE_FROM_ALL)
loupe_sources(benchmark_warm FOLDER .)
target_link_libraries(benchmark_warm PRIVATE loupe_saliency)
