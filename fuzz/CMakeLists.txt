# The tests replay old findings through the first of these, with any compiler.
add_library(fuzz_exercise STATIC exercise.c folder.c sandbox.c)
target_include_directories(fuzz_exercise INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_exercise PUBLIC tensel_core)

add_library(fuzz_targets OBJECT main.c mutate_binary.c mutate_summed.c mutate_text.c)
target_link_libraries(fuzz_targets PUBLIC fuzz_exercise)
if(TENSEL_FUZZ)
  # Tracing comparisons finds a parser's magic numbers. Elsewhere it only takes half of the time.
  get_target_property(untraced tensel_core SOURCES)
  list(FILTER untraced EXCLUDE REGEX /src/format/)
  set_property(SOURCE ${untraced} TARGET_DIRECTORY tensel_core APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
