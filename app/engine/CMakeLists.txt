add_executable(tensorloupe_engine)
set_target_properties(tensorloupe_engine PROPERTIES OUTPUT_NAME tensorloupe-engine)
loupe_sources(tensorloupe_engine FILES_IN .)
# Whole, or the linker would drop the files that only register operators.
target_link_libraries(tensorloupe_engine PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,loupe_engine>")
