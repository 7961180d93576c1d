/* Takes any bytes as far through the public interface as they will go. Errors are expected, and returned to nobody:
 * what counts is that the call comes back, with all memory released. */
#pragma once

#include <stddef.h>

typedef enum { REACHED_NOTHING, REACHED_LOADED, REACHED_COMPILED, REACHED_RUN } Reached;

#define EVERY_USE 0U

/* A model, or a folder of folder.h, is loaded, compiled and run. Any other `choice` than EVERY_USE picks one pass to
 * run on it, and one of these: evaluating, converting, quantizing, exporting as C, inspecting. */
Reached exercise_model(const char *input, size_t size, unsigned choice);
/* A file of arrays is loaded, described, and written in every form. */
Reached exercise_arrays(const char *input, size_t size, unsigned choice);
