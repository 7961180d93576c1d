# The sources are compiled once, into tensel_core, whose internal symbols the tests can reach. The two libraries for
# users are linked from its objects, and export only what include/tensel declares.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
set(library_dependencies m Threads::Threads ZLIB::ZLIB)

add_library(tensel_core STATIC ${library_sources})
set_target_properties(tensel_core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(tensel_core PRIVATE -ffunction-sections -fdata-sections -fno-semantic-interposition)
target_include_directories(tensel_core PUBLIC src include)
target_link_libraries(tensel_core PUBLIC ${library_dependencies})
set_property(SOURCE src/api/owner.c APPEND PROPERTY COMPILE_DEFINITIONS TENSEL_VERSION="${PROJECT_VERSION}")

# A release is compiled for size, but for the code in which loading, compiling and running spend their time.
set(hot_paths support/ ir/ runtime/ eval/ loop/ target/x86/ codegen/
              format/bytecode/cursor format/flatbuffer/ format/mlir/ format/protobuf/
              pass/general/ pass/quantize/ pass/tflite/weights api/run/extras api/run/instance api/run/native)
list(JOIN hot_paths | hot_pattern)
set(cold_sources ${library_sources})
list(FILTER cold_sources EXCLUDE REGEX "/src/(${hot_pattern})[^/]*(/[^/]*)?$")
set_property(SOURCE ${cold_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
target_compile_options(tensel_core PRIVATE $<$<CONFIG:Release>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)

# For all that is linked from here on. A packed relocation takes a bit instead of 24 bytes.
include(CheckLinkerFlag)
check_linker_flag(C LINKER:--fatal-warnings,-z,pack-relative-relocs LINKER_PACKS_RELOCATIONS)
add_link_options(LINKER:--gc-sections $<$<BOOL:${LINKER_PACKS_RELOCATIONS}>:LINKER:-z,pack-relative-relocs>)

add_library(tensel_shared SHARED $<TARGET_OBJECTS:tensel_core>)
set_target_properties(tensel_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(tensel_shared PRIVATE ${library_dependencies})
target_link_options(tensel_shared PRIVATE LINKER:-Bsymbolic-functions)

# Hidden symbols of an archive still clash with a client's own. In one object they can be made local.
add_custom_command(
  OUTPUT tensel.o
  COMMAND ${CMAKE_LINKER} --relocatable -o tensel.o --whole-archive $<TARGET_FILE:tensel_core>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tensel_* tensel.o
  DEPENDS tensel_core
  VERBATIM)
add_library(tensel_static STATIC ${PROJECT_BINARY_DIR}/tensel.o)
target_link_libraries(tensel_static PRIVATE ${library_dependencies})

foreach(library tensel_shared tensel_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tensel LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
