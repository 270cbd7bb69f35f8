add_library(loupe_ui STATIC)
loupe_sources(loupe_ui FOLDER . PRECOMPILE <QtWidgets> <filesystem> <stop_token>)
set_target_properties(loupe_ui PROPERTIES AUTOMOC ON)
target_link_libraries(loupe_ui PUBLIC loupe_io loupe_tagging Qt6::Widgets PRIVATE Qt6::Svg Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)

set(resources "${PROJECT_SOURCE_DIR}/resources")
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS "${resources}/icons/*" "${resources}/samples/*" "${resources}/*.qss")
qt_add_resources(loupe_ui resources PREFIX / BASE "${resources}" FILES ${embedded})
