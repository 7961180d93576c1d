/* The table that a framework loads, and the answers that need no object. */
#include <stdlib.h>

#include "plugin.h"

#define HAS(name, function)
#define LACKS(name)                                                                                                    \
    static Error *lack_##name(void *arguments)                                                                         \
    {                                                                                                                  \
        (void)arguments;                                                                                               \
        return error_new(CODE_UNIMPLEMENTED, "tensel does not implement PJRT_%s", #name);                              \
    }
#include "entries.def"
#undef HAS
#undef LACKS

typedef struct {
    Head head, version_head;
    int major, minor;
#define HAS(name, function) LACKS(name)
#define LACKS(name) Entry *name;
#include "entries.def" /* NOLINT(readability-duplicate-include) */
#undef HAS
#undef LACKS
} Table;

static const Table TABLE = {
    .head = {sizeof(Table), &LAYOUTS},
    .version_head = {sizeof(Head) + 2 * sizeof(int)},
    .major = PJRT_MAJOR,
    .minor = PJRT_MINOR,
#define HAS(name, function) .name = function,
#define LACKS(name) .name = lack_##name,
#include "entries.def" /* NOLINT(readability-duplicate-include) */
};

TENSEL_API const Table *GetPjrtApi(void); /* NOLINT(readability-identifier-naming): PJRT fixes the name */

const Table *GetPjrtApi(void)
{
    return &TABLE;
}

Error *plugin_attributes(void *arguments)
{
    /* A framework writes its programs for this version of StableHLO, or for its own if that is older. */
    static const int64_t VERSION[] = {1, 20, 0};
    static const NamedValue ATTRIBUTE = {
        {sizeof(NamedValue)}, TEXT_SPAN("stablehlo_current_version"), VALUE_INTEGERS, {.integers = VERSION}, 3};
    ((PluginAttributes *)arguments)->attributes = (Span){&ATTRIBUTE, 1};
    return NULL;
}

Error *answer_nothing(void *arguments)
{
    (void)arguments;
    return NULL;
}

Error *answer_yes(void *arguments)
{
    ((Query *)arguments)->flag = true;
    return NULL;
}

Error *answer_zero(void *arguments)
{
    ((Query *)arguments)->number = 0;
    return NULL;
}

Error *answer_one(void *arguments)
{
    ((Query *)arguments)->count = 1;
    return NULL;
}

/* Also for the entries that put the count before the pointer. */
Error *answer_empty(void *arguments)
{
    ((Query *)arguments)->span = (Span){0};
    return NULL;
}

Error *answer_empty_loan(void *arguments)
{
    lend(arguments, (Span){0}, NULL);
    return NULL;
}

Error *answer_name(void *arguments)
{
    ((Query *)arguments)->span = (Span)TEXT_SPAN("tensel");
    return NULL;
}

void lend(LoanQuery *query, Span span, void *allocated)
{
    query->span = span;
    query->owner = allocated;
    query->release = free;
}
