file(GLOB plugin_sources CONFIGURE_DEPENDS *.c)
add_library(tensel_pjrt MODULE ${plugin_sources})
set_target_properties(tensel_pjrt PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
target_link_libraries(tensel_pjrt PRIVATE tensel_shared)
