/* The boundary of the library. Behind each public object is an owner: its memory, its lock, and the place where
 * diagnostics and exhaustion become error values. */
#pragma once

#include <pthread.h>

#include "ir/context.h"
#include "tensel/base.h"

typedef struct {
    Context *cx;
    tensel_environment environment;
    pthread_mutex_t lock, helpers_lock;
    int calls; /* in progress, one inside the other */
} Owner;

/* `scratch` is freed afterwards. */
typedef Status Work(Context *cx, Arena *scratch, void *request);

/* A zeroed object of `size` bytes that starts with its Owner. NULL when out of memory. `environment` may be NULL. */
void *owner_new(const tensel_environment *environment, size_t size);
void owner_free(Owner *owner);
/* `cancellation` may be NULL. */
void owner_watch(Owner *owner, const tensel_cancellation *cancellation);

/* Runs `work` alone. Its diagnostics become the error if it fails, and are sent as warnings if not. The work
 * may make further calls on the same owner. */
tensel_error *owner_call(Owner *owner, Work *work, void *request);
/* The same, watching another cancellation than its own. */
tensel_error *owner_call_watching(Owner *owner, const int32_t *cancelled, Work *work, void *request);
/* Whether this thread is inside a call on the owner. Threads that it waits for cannot make calls of their own then. */
bool owner_is_held(Owner *owner);
/* In place of owner_call_watching, for those threads and for the one that waits. They take turns. */
tensel_error *owner_call_helping(Owner *owner, const int32_t *cancelled, Work *work, void *request);
/* A new object, which is the request of `start`. NULL after an error. */
tensel_error *owner_start(const tensel_environment *environment, size_t size, Work *start, void **object);
/* As owner_call, with an owner that lasts for this call. */
tensel_error *owner_call_once(const tensel_environment *environment, Work *work, void *request);

tensel_error *error_out_of_memory(void);
/* The first if there is one, having freed the second; otherwise the second. */
tensel_error *error_prefer(tensel_error *cause, tensel_error *consequence);
void sink_write(tensel_sink sink, const Text *text);
