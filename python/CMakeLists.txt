# The package is put together in this folder of the build, where the tests import it, and installed into a wheel.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
set(package ${CMAKE_CURRENT_BINARY_DIR}/tensel)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(tensel_python MODULE ${native_sources})
set_target_properties(tensel_python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
target_compile_definitions(tensel_python PRIVATE Py_LIMITED_API=0x030b0000)
target_link_libraries(tensel_python PRIVATE tensel_shared Python::Module Python::NumPy)
set_target_properties(tensel_pjrt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tensel/*.* jax_plugins/*.py)
file(MAKE_DIRECTORY ${package} ${CMAKE_CURRENT_BINARY_DIR}/jax_plugins)
foreach(file ${package_files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()

if(SKBUILD)
  # A wheel cannot hold links, so the library goes in under the one name that the others ask for.
  install(TARGETS tensel_python tensel_pjrt DESTINATION tensel COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:tensel_shared> DESTINATION tensel RENAME $<TARGET_SONAME_FILE_NAME:tensel_shared>
          COMPONENT python)
  install(TARGETS tensel DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
