add_executable(benchmark_kernels EXCLUDE_FROM_ALL)
loupe_sources(benchmark_kernels FILES_IN .)
target_link_libraries(benchmark_kernels PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,loupe_engine>")
