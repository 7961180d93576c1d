/* Where files come from. A path "scheme://rest" goes to the file system of that scheme, which is given "rest" as it is
 * written; any other goes to "file". Objects find their file systems in their environment.
 *
 *     Scheme  What                             Options
 *     file    the machine's own files          map: "false" copies a file, which may then be changed at once
 *     memory  files that live with their set   capacity: the most bytes that
 * it holds */
#pragma once

#include "tensel/base.h"

/* Starts with the two that are built in. Several threads may use a set at once, and it must outlive all objects whose
 * environment names it. */
TENSEL_API tensel_error *tensel_file_systems_new(const tensel_environment *environment, tensel_file_systems **systems);
TENSEL_API void tensel_file_systems_free(tensel_file_systems *systems);

typedef struct {
    const char *name, *value, *help;
} tensel_file_option;

typedef struct {
    const void *bytes;
    size_t size;
    void *handle; /* for the file system's own use */
} tensel_file;

/* The functions return 0 or a value of errno, and any thread may call them. All but `open` may be NULL. */
typedef struct {
    const char *scheme;
    void *user;
    /* Gives a whole file, which stays as it is until `close`. ENOENT where there is none, and EISDIR for a folder. */
    int (*open)(void *user, const char *path, tensel_file *file);
    void (*close)(void *user, const tensel_file *file);
    /* Replaces a file in one step, or leaves it as it was. */
    int (*write)(void *user, const char *path, const void *bytes, size_t size);
    int (*remove)(void *user, const char *path);
    const tensel_file_option *options; /* with their initial values */
    int option_count;
    /* Is told of a new value for one of the options, and may refuse it. */
    int (*set_option)(void *user, const char *name, const char *value);
    TENSEL_RESERVED;
} tensel_file_system;

/* Copies the description. It takes the place of any earlier file system of its scheme, "file" included. */
TENSEL_API tensel_error *tensel_file_systems_add(tensel_file_systems *systems, const tensel_file_system *system);

/* These two count from 0, and end with a NULL and with an option without a name. Strings live as long as the set. */
TENSEL_API const char *tensel_file_systems_scheme(tensel_file_systems *systems, int index);
TENSEL_API tensel_file_option tensel_file_systems_option(tensel_file_systems *systems, const char *scheme, int index);
TENSEL_API tensel_error *tensel_file_systems_set_option(tensel_file_systems *systems, const char *scheme,
                                                        const char *name, const char *value);

/* The sink gets the contents in one piece, which is not terminated. */
TENSEL_API tensel_error *tensel_read_file(const tensel_environment *environment, const char *path, tensel_sink output);
/* Replaces the file in one step, or leaves it as it was. */
TENSEL_API tensel_error *tensel_write_file(const tensel_environment *environment, const char *path, const void *bytes,
                                           size_t size);
TENSEL_API tensel_error *tensel_remove_file(const tensel_environment *environment, const char *path);
