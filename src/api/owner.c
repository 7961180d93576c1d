#include "api/owner.h"

#include <errno.h>
#include <string.h>

#include "dialect/ops.h"
#include "support/file.h"

/* It has a heap of its own, since it may outlive the object that it is about. */
struct tensel_error {
    Heap *heap;
    const char *text;
    tensel_error_cause cause;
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

tensel_error_cause tensel_error_get_cause(const tensel_error *error)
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
    bool exhausted;
    if (making.heap && heap_protect(making.heap, make, &making, &exhausted) == STATUS_OK)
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
    *owner = (Owner){cx, *(const tensel_environment *)making->from, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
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

static Status perform(void *argument)
{
    Call *call = argument;
    Context *cx = call->owner->cx;
    call->scratch = arena_new(cx->heap);
    Status status = call->work(cx, call->scratch, call->request);

    Text text = {.arena = call->scratch};
    for (int i = 0; i < cx->diagnostics.count; i++)
        diagnostic_write(&text, &cx->diagnostics.at[i]);
    if (status == STATUS_OK) {
        sink_write(call->owner->environment.warnings, &text);
        return STATUS_OK;
    }
    call->error = make_in_new_heap(&call->owner->environment, make_error,
                                   (Making){.from = text_string(&text), .size = text.size + 1});
    if (call->error && __atomic_load_n(cx->cancelled, __ATOMIC_RELAXED))
        call->error->cause = TENSEL_ERROR_CANCELLED;
    return STATUS_ERROR;
}

tensel_error *owner_call(Owner *owner, Work *work, void *request)
{
    Call call = {owner, work, request};
    bool exhausted;
    pthread_mutex_lock(&owner->lock);
    Status status = heap_protect(owner->cx->heap, perform, &call, &exhausted);
    arena_free(call.scratch);
    owner->cx->diagnostics.count = 0;
    pthread_mutex_unlock(&owner->lock);
    return status != STATUS_OK && !call.error ? error_out_of_memory() : call.error;
}

tensel_error *owner_call_once(const tensel_environment *environment, Work *work, void *request)
{
    Owner *owner = owner_new(environment, sizeof *owner);
    tensel_error *error = owner ? owner_call(owner, work, request) : error_out_of_memory();
    owner_free(owner);
    return error;
}

Status read_or_report(Context *cx, Arena *arena, const char *path, Bytes *contents)
{
    if (file_read(arena, path, contents) != STATUS_OK)
        return error_at(cx, NULL, "cannot read %s: %s", path, strerror(errno));
    return STATUS_OK;
}

Status write_or_report(Context *cx, Arena *scratch, const char *path, const Bytes *pieces, int count)
{
    if (file_write(scratch, path, pieces, count) != STATUS_OK)
        return error_at(cx, NULL, "cannot write %s: %s", path, strerror(errno));
    return STATUS_OK;
}

typedef struct {
    const char *path;
    Bytes contents;
} FileRequest;

static Status write_file(Context *cx, Arena *scratch, void *argument)
{
    const FileRequest *request = argument;
    return write_or_report(cx, scratch, request->path, &request->contents, 1);
}

tensel_error *tensel_write_file(const char *path, const void *bytes, size_t size)
{
    return owner_call_once(NULL, write_file, &(FileRequest){path, {bytes, size}});
}
