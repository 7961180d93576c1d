#include "api/owner.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "api/files/file_system.h"
#include "dialect/ops.h"

/* It has a heap of its own, since it may outlive the object that it is about. */
struct tensel_error {
    Heap *heap;
    const char *text;
    tensel_cause cause;
};

tensel_error *error_out_of_memory(void)
{
    static const tensel_error OUT_OF_MEMORY = {NULL, "error: out of memory\n", TENSEL_ERROR_OUT_OF_MEMORY};
    return (tensel_error *)&OUT_OF_MEMORY;
}

const char *tensel_error_text(const tensel_error *error)
{
    return error->text;
}

tensel_cause tensel_error_cause(const tensel_error *error)
{
    return error->cause;
}

void tensel_error_free(tensel_error *error)
{
    if (error)
        heap_free(error->heap);
}

tensel_error *error_prefer(tensel_error *cause, tensel_error *consequence)
{
    if (cause)
        tensel_error_free(consequence);
    return cause ? cause : consequence;
}

const char *tensel_version(void)
{
    return TENSEL_VERSION;
}

void tensel_cancel(tensel_cancellation *cancellation)
{
    __atomic_store_n(&cancellation->requested, 1, __ATOMIC_RELAXED);
}

void tensel_cancellation_reset(tensel_cancellation *cancellation)
{
    __atomic_store_n(&cancellation->requested, 0, __ATOMIC_RELAXED);
}

void sink_write(tensel_sink sink, const Text *text)
{
    if (sink.write && text->size)
        sink.write(sink.user, text->at, text->size);
}

/* An object being made in a new heap. */
typedef struct {
    Heap *heap;
    const void *from;
    size_t size;
    void *made;
} Making;

/* NULL when out of memory. */
static void *make_in_new_heap(const tensel_environment *environment, Status (*make)(void *), Making making)
{
    const tensel_allocator *given = &environment->allocator;
    making.heap = heap_new(given->allocate ? &(Allocator){given->allocate, given->release, given->user} : NULL);
    size_t refused;
    if (making.heap && heap_protect(making.heap, make, &making, &refused) == STATUS_OK)
        return making.made;
    heap_free(making.heap);
    return NULL;
}

static Status make_error(void *argument)
{
    Making *making = argument;
    Arena *arena = arena_new(making->heap);
    tensel_error error = {making->heap, arena_copy(arena, making->from, making->size)};
    making->made = arena_copy(arena, &error, sizeof error);
    return STATUS_OK;
}

static Status make_owner(void *argument)
{
    Making *making = argument;
    Context *cx = context_with_dialects(making->heap);
    Owner *owner = making->made = arena_allocate(cx->arena, 1, making->size);
    *owner = (Owner){cx, *(const tensel_environment *)making->from, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                     PTHREAD_MUTEX_INITIALIZER};
    cx->file_systems = file_systems_of(owner->environment.file_systems);
    owner_watch(owner, owner->environment.cancellation);
    return STATUS_OK;
}

void *owner_new(const tensel_environment *environment, size_t size)
{
    tensel_environment chosen = environment ? *environment : (tensel_environment){0};
    return make_in_new_heap(&chosen, make_owner, (Making){.from = &chosen, .size = size});
}

void owner_watch(Owner *owner, const tensel_cancellation *cancellation)
{
    static const tensel_cancellation NEVER = {0};
    owner->cx->cancelled = &(cancellation ? cancellation : &NEVER)->requested;
}

void owner_free(Owner *owner)
{
    if (owner)
        heap_free(owner->cx->heap);
}

typedef struct {
    Owner *owner;
    Work *work;
    void *request;
    Arena *scratch;
    tensel_error *error;
} Call;

/* Work that is cut short may fail in other ways too, as when a shape was not folded. Those errors would mislead. */
static bool keep_only_cancellation(Context *cx)
{
    int count = cx->diagnostics.count;
    if (check_cancelled(cx, NULL) == STATUS_OK)
        return false;
    int first = 0;
    while (strcmp(cx->diagnostics.at[first].message, cx->diagnostics.at[count].message) != 0)
        first++;
    cx->diagnostics.at[0] = cx->diagnostics.at[first];
    cx->diagnostics.count = 1;
    return true;
}

static Status perform(void *argument)
{
    Call *call = argument;
    Context *cx = call->owner->cx;
    call->scratch = arena_new(cx->heap);
    Status status = call->work(cx, call->scratch, call->request);
    bool cancelled = status != STATUS_OK && keep_only_cancellation(cx);

    Text text = {.arena = call->scratch};
    for (int i = 0; i < cx->diagnostics.count; i++)
        diagnostic_write(&text, &cx->diagnostics.at[i]);
    if (status == STATUS_OK) {
        sink_write(call->owner->environment.warnings, &text);
        return STATUS_OK;
    }
    call->error = make_in_new_heap(&call->owner->environment, make_error,
                                   (Making){.from = text_string(&text), .size = text.size + 1});
    if (call->error && cancelled)
        call->error->cause = TENSEL_ERROR_CANCELLED;
    return STATUS_ERROR;
}

/* A large request can fail where there is still room to say so. */
static tensel_error *error_of_refusal(const Owner *owner, size_t refused)
{
    char text[80];
    int length = snprintf(text, sizeof text, "error: out of memory: %zu more bytes were needed\n", refused);
    tensel_error *error =
        refused ? make_in_new_heap(&owner->environment, make_error, (Making){.from = text, .size = (size_t)length + 1})
                : NULL;
    if (!error)
        return error_out_of_memory();
    error->cause = TENSEL_ERROR_OUT_OF_MEMORY;
    return error;
}

/* NULL for `cancelled` keeps the one that the owner watches. */
static tensel_error *call_under(pthread_mutex_t *lock, Owner *owner, const int32_t *cancelled, Work *work,
                                void *request)
{
    /* Numbers and letters read and print alike, whatever locale the program around the library has set. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return error_out_of_memory();
    locale_t callers = uselocale(plain);
    Call call = {owner, work, request};
    size_t refused;
    pthread_mutex_lock(lock);
    const int32_t *own = owner->cx->cancelled;
    if (cancelled)
        owner->cx->cancelled = cancelled;
    owner->calls++;
    Status status = heap_protect(owner->cx->heap, perform, &call, &refused);
    arena_free(call.scratch);
    clear_diagnostics(owner->cx);
    owner->calls--;
    if (cancelled)
        owner->cx->cancelled = own;
    pthread_mutex_unlock(lock);
    uselocale(callers);
    freelocale(plain);
    return status != STATUS_OK && !call.error ? error_of_refusal(owner, refused) : call.error;
}

tensel_error *owner_call(Owner *owner, Work *work, void *request)
{
    return call_under(&owner->lock, owner, NULL, work, request);
}

tensel_error *owner_call_watching(Owner *owner, const int32_t *cancelled, Work *work, void *request)
{
    return call_under(&owner->lock, owner, cancelled, work, request);
}

bool owner_is_held(Owner *owner)
{
    if (pthread_mutex_trylock(&owner->lock) != 0)
        return false;
    bool is_held = owner->calls > 0;
    pthread_mutex_unlock(&owner->lock);
    return is_held;
}

tensel_error *owner_call_helping(Owner *owner, const int32_t *cancelled, Work *work, void *request)
{
    return call_under(&owner->helpers_lock, owner, cancelled, work, request);
}

tensel_error *owner_start(const tensel_environment *environment, size_t size, Work *start, void **object)
{
    Owner *owner = owner_new(environment, size);
    tensel_error *error = owner ? owner_call(owner, start, owner) : error_out_of_memory();
    if (error)
        owner_free(owner);
    *object = error ? NULL : owner;
    return error;
}

tensel_error *owner_call_once(const tensel_environment *environment, Work *work, void *request)
{
    Owner *owner = owner_new(environment, sizeof *owner);
    tensel_error *error = owner ? owner_call(owner, work, request) : error_out_of_memory();
    owner_free(owner);
    return error;
}
