cmake_minimum_required(VERSION 3.21)
project(tensel VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Tensor compiler and runtime for StableHLO, SavedModel, GraphDef and .tflite models")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(TENSEL_TESTS "Build the tests" OFF)
option(TENSEL_PYTHON "Build the Python package, with the PJRT plugin" OFF)
option(TENSEL_PJRT "Build the PJRT plugin" OFF)
option(TENSEL_FUZZ "Build the fuzzer, with clang" OFF)
option(TENSEL_WERROR "Treat warnings as errors" OFF)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -ffp-contract=off)
if(TENSEL_WERROR)
  add_compile_options(-Werror)
endif()

include(cmake/libraries.cmake)
include(src/target/c/embed.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(tensel_commands OBJECT ${command_sources})
target_link_libraries(tensel_commands PUBLIC tensel_core)
add_executable(tensel cli/main.c)
target_link_libraries(tensel PRIVATE tensel_commands)
include(cmake/install.cmake)

# It writes the generated sections of the manual.
file(GLOB reference_sources CONFIGURE_DEPENDS scripts/reference/*.c)
add_executable(reference ${reference_sources})
target_include_directories(reference PRIVATE cli)
target_link_libraries(reference PRIVATE tensel_commands)
set_target_properties(reference PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TENSEL_TESTS}>>)

add_executable(classify examples/digits/classify.c)
target_link_libraries(classify PRIVATE tensel_core)
add_executable(newton EXCLUDE_FROM_ALL examples/builder/newton.c)
target_link_libraries(newton PRIVATE tensel_core)

add_custom_command(
  OUTPUT digits.c digits.h
  COMMAND tensel compile ${PROJECT_SOURCE_DIR}/examples/digits/model.mlir --shape images=1x8x8 --name digits -o digits.c
  DEPENDS tensel examples/digits/model.mlir)
add_executable(standalone EXCLUDE_FROM_ALL examples/standalone/main.c digits.c)
target_include_directories(standalone SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(standalone PRIVATE m)

if(TENSEL_PJRT OR TENSEL_PYTHON)
  add_subdirectory(pjrt)
endif()
if(TENSEL_PYTHON)
  add_subdirectory(python)
endif()
if(TENSEL_FUZZ OR TENSEL_TESTS)
  add_subdirectory(fuzz)
endif()

if(TENSEL_TESTS)
  enable_testing()
  # tests/FOLDER/NAME_test.c is the program FOLDER_NAME_test; the other C files under tests/ serve them all.
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*_test.c)
  file(GLOB_RECURSE fixture_sources CONFIGURE_DEPENDS tests/*.c)
  list(FILTER fixture_sources EXCLUDE REGEX "_test\\.c$")
  add_library(test_fixtures STATIC ${fixture_sources})
  target_include_directories(test_fixtures PUBLIC tests)
  target_compile_definitions(test_fixtures PUBLIC TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(test_fixtures PUBLIC tensel_core cmocka)
  foreach(source ${test_sources})
    string(REGEX REPLACE "\\.c$" "" name ${source})
    string(REPLACE "/" "_" name ${name})
    add_executable(${name} tests/${source})
    target_link_libraries(${name} PRIVATE test_fixtures)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  # This test stands between the library and its arenas, to make any one request fail.
  foreach(function arena_allocate arena_allocate_blob arena_copy arena_grow arena_on_free)
    target_link_options(api_allocation_test PRIVATE LINKER:--wrap=${function})
  endforeach()
  add_custom_command(OUTPUT locales/tr_TR/LC_NUMERIC COMMAND ${CMAKE_COMMAND} -E make_directory locales
                     COMMAND localedef --inputfile=tr_TR --charmap=ISO-8859-9 locales/tr_TR)
  target_sources(api_locale_test PRIVATE ${PROJECT_BINARY_DIR}/locales/tr_TR/LC_NUMERIC)
  target_compile_definitions(api_locale_test PRIVATE LOCALES_FOLDER="${PROJECT_BINARY_DIR}/locales")
  target_link_libraries(fuzz_replay_test PRIVATE fuzz_exercise)

  set(tools ${PROJECT_SOURCE_DIR}/.venv/bin)
  add_test(NAME lit COMMAND ${tools}/lit --succinct --verbose --param build=${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tests)
  set(pytest ${tools}/pytest --quiet --build ${PROJECT_BINARY_DIR})
  set(manual_examples ${PROJECT_SOURCE_DIR}/tests/manual/test_examples.py)
  # One entry for each folder, so that they run side by side. Some need the Python package.
  file(GLOB_RECURSE python_folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/test_*.py)
  list(TRANSFORM python_folders REPLACE "/.*" "")
  list(REMOVE_DUPLICATES python_folders)
  if(NOT TENSEL_PYTHON)
    list(REMOVE_ITEM python_folders pjrt python)
  endif()
  foreach(folder ${python_folders})
    add_test(NAME pytest_${folder} COMMAND ${pytest} --ignore=${manual_examples} ${PROJECT_SOURCE_DIR}/tests/${folder})
    set_tests_properties(pytest_${folder} PROPERTIES COST 1) # before the short ones
  endforeach()
  if(TENSEL_PYTHON)
    add_test(NAME manual_examples COMMAND ${pytest} ${manual_examples})
  endif()
endif()
