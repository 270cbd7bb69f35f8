add_executable(tensorloupe)
loupe_sources(tensorloupe FILES_IN .)
target_link_libraries(tensorloupe PRIVATE loupe_ui CLI11::CLI11)
target_compile_definitions(tensorloupe PRIVATE TENSORLOUPE_VERSION="${PROJECT_VERSION}")
add_dependencies(tensorloupe tensorloupe_engine)

# Most of a start goes into binding the libraries' symbols, each of which is sought in every library in turn. These
# define nearly all of them, so they come first.
target_link_options(tensorloupe PRIVATE
  "$<TARGET_FILE:Qt6::Core>" "$<TARGET_FILE:Qt6::Gui>" "$<TARGET_FILE:Qt6::Widgets>" -lstdc++ -lc)
