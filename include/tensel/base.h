/* Errors, text and memory: what all parts of the interface share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TENSEL_API extern "C" __attribute__((visibility("default")))
#else
#define TENSEL_API __attribute__((visibility("default")))
#endif

/* Ends a struct that later versions may add to without changing its size. Leave it zero. */
#define TENSEL_RESERVED uint64_t reserved[8]

/* Such as "0.1.0". */
TENSEL_API const char *tensel_version(void);

/* A function that can fail returns NULL on success, or an error that the caller frees. Running out of memory is an
 * error like any other. */
typedef struct tensel_error tensel_error;

/* Whole lines, as "file:line:column: error: message" where there is a position. Lives as long as the error. */
TENSEL_API const char *tensel_error_text(const tensel_error *error);

typedef enum { TENSEL_ERROR_OTHER, TENSEL_ERROR_OUT_OF_MEMORY, TENSEL_ERROR_CANCELLED } tensel_cause;

TENSEL_API tensel_cause tensel_error_cause(const tensel_error *error);
/* Like every function that frees, it takes NULL too. */
TENSEL_API void tensel_error_free(tensel_error *error);

/* Where text or bytes go. Text is terminated. Either lives until `write` returns. `write` must not call back into the
 * object that is writing. A sink without a function drops the text. */
typedef struct {
    void (*write)(void *user, const char *text, size_t size);
    void *user;
} tensel_sink;

typedef struct {
    /* Returns memory aligned to 64 bytes, or NULL. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} tensel_allocator;

/* A switch that stops work, an endless loop included. The caller owns it, and it starts as zero. */
typedef struct {
    int32_t requested; /* for these two functions alone */
} tensel_cancellation;

/* Calls that watch `cancellation` fail soon, with TENSEL_ERROR_CANCELLED, until it is reset. Both functions are safe in
 * any thread and in a signal handler. */
TENSEL_API void tensel_cancel(tensel_cancellation *cancellation);
TENSEL_API void tensel_cancellation_reset(tensel_cancellation *cancellation);

/* See file_system.h. */
typedef struct tensel_file_systems tensel_file_systems;

/* What an object takes from the program around it. */
typedef struct {
    tensel_allocator allocator; /* zero: the system's */
    tensel_sink warnings;
    const tensel_cancellation *cancellation; /* watched by all calls on the object, and on those made from it */
    tensel_file_systems *file_systems;       /* NULL: the machine's own files alone */
    TENSEL_RESERVED;
} tensel_environment;
