add_executable(benchmark_graph EXCLUDE_FROM_ALL)
loupe_sources(benchmark_graph FILES_IN .)
target_link_libraries(benchmark_graph PRIVATE loupe_ui)
