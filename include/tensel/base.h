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

/* Such as "0.1.0". */
TENSEL_API const char *tensel_version(void);

/* A function that can fail returns NULL on success, or an error that the caller frees. Running out of memory is an
 * error like any other. */
typedef struct tensel_error tensel_error;

/* Whole lines, as "file:line:column: error: message" where there is a position. Lives as long as the error. */
TENSEL_API const char *tensel_error_text(const tensel_error *error);
/* Like every function that frees, it takes NULL too. */
TENSEL_API void tensel_error_free(tensel_error *error);

/* Where text goes. It is terminated, and lives until `write` returns. `write` must not call back into the object that
 * is writing. A sink without a function drops the text. */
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

/* What an object takes from the program around it. */
typedef struct {
    tensel_allocator allocator; /* zero: the system's */
    tensel_sink warnings;
} tensel_environment;

/* Replaces the file at `path` in one step, or leaves it as it was. */
TENSEL_API tensel_error *tensel_write_file(const char *path, const void *bytes, size_t size);
