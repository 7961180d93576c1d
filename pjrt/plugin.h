/* The plugin's objects. All work is done before its entry returns, so every event has already happened. */
#pragma once

#include <stdatomic.h>

#include "abi.h"
#include "tensel/tensel.h"

#define TEXT_SPAN(literal)                                                                                             \
    {                                                                                                                  \
        (literal), sizeof(literal) - 1                                                                                 \
    }
#define MEMORY_KIND "device"

#define TRY(expression)                                                                                                \
    do {                                                                                                               \
        Error *tried = (expression);                                                                                   \
        if (tried)                                                                                                     \
            return tried;                                                                                              \
    } while (0)

#define HAS(name, function) Entry function;
#define LACKS(name)
#include "entries.def" /* NOLINT(readability-redundant-declaration): some functions serve several entries */
#undef HAS
#undef LACKS

__attribute__((format(printf, 2, 3))) Error *error_new(ErrorCode code, const char *format, ...);
Error *error_no_memory(void);
/* Frees `error`. NULL gives NULL. */
Error *error_from_tensel(tensel_error *error);

/* `allocated` may be NULL, and is freed when the caller is done with `span`. */
void lend(LoanQuery *query, Span span, void *allocated);

struct Event {
    const char *failure;
};
extern const Event SUCCESS;

/* Objects that serve one thread at a time, and are kept for the next. Zero is the empty set. */
enum { MOST_SPARES = 16 };
typedef struct {
    _Atomic(void *) slots[MOST_SPARES];
} Spares;

/* NULL if there is none. */
void *spares_take(Spares *spares);
/* False if there is no room. */
bool spares_keep(Spares *spares, void *object);

/* A client has one device with one memory, and stands for both. */
struct Client {
    Client *itself; /* the list of its devices, and of its memories */
    int threads;
    /* Serves the custom call "tensel.host_call", if the framework has given its address. */
    tensel_call_function *host_call;
    void *host_call_user;
    Spares workspaces;
};

struct Buffer {
    Client *client;
    void *data;
    size_t size;
    atomic_int holds;      /* on `data`: one until it is deleted, and one for each run or borrower */
    atomic_int references; /* to this struct: the caller's, and one while there is `data` */
    atomic_bool deleted;
    tensel_type type;
    int64_t shape[];
};

/* Its data is not initialized. */
Error *buffer_new(Client *client, tensel_type type, Buffer **buffer);
/* Keeps the data until buffer_release, whatever other threads do. An error if it is deleted. */
Error *buffer_hold(Buffer *buffer);
void buffer_release(Buffer *buffer);
void buffer_discard(Buffer *buffer);
void buffer_free(Buffer *buffer);

/* PJRT's number for an element type; 0 if it has none. */
int element_number(tensel_element element);
Error *type_from_pjrt(int element, Integers shape, tensel_type *type);

/* Every array is row-major, so a layout is a pointer to a rank. */
typedef const int *Layout;
extern const LayoutsExtension LAYOUTS;

/* A program's inputs or outputs, as the lists that PJRT asks for. */
typedef struct {
    size_t count;
    int *elements;
    size_t *ranks;
    int64_t *dimensions; /* of one tensor after another */
    Layout *layouts;
    const char **memory_kinds;
    size_t *memory_kind_sizes;
} Signature;

/* PJRT's executable and its loaded executable in one. */
struct Executable {
    Client *client;
    atomic_int references;
    atomic_bool deleted;
    tensel_model *model;
    const tensel_program *program;
    Spares instances;
    Signature inputs, outputs;
    size_t code_size;
    char code[]; /* the model refers to it */
};
