/* The extension through which a framework learns that every array is row-major. */
#include <stdio.h>
#include <stdlib.h>

#include "plugin.h"

static Error *layout_new(size_t rank, const void **layout)
{
    int *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (int)rank;
    *layout = made;
    return NULL;
}

static Error *destroy(void *arguments)
{
    free(((Query *)arguments)->subject);
    return NULL;
}

/* The axes from minor to major, as in "{2,1,0}". */
static Error *serialize(void *arguments)
{
    enum { LONGEST_AXIS = sizeof "2147483647," };
    LoanQuery *query = arguments;
    int rank = *(Layout)query->subject;
    char *text = malloc((size_t)rank * LONGEST_AXIS + sizeof "{}"), *end = text;
    if (!text)
        return error_no_memory();
    *end++ = '{';
    for (int axis = rank - 1; axis >= 0; axis--)
        end += sprintf(end, axis ? "%d," : "%d", axis);
    *end++ = '}';
    lend(query, (Span){text, (size_t)(end - text)}, text);
    return NULL;
}

static Error *by_default(void *arguments)
{
    DefaultLayout *request = arguments;
    return layout_new(request->shape.count, &request->layout);
}

static Error *of_buffer(void *arguments)
{
    Query *query = arguments;
    return layout_new((size_t)((Buffer *)query->subject)->type.rank, &query->object);
}

static Error *of_signature(Query *query, const Signature *signature)
{
    query->list.count = signature->count;
    query->list.at = signature->layouts;
    return NULL;
}

static Error *of_outputs(void *arguments)
{
    return of_signature(arguments, &((Executable *)((Query *)arguments)->subject)->outputs);
}

static Error *of_inputs(void *arguments)
{
    return of_signature(arguments, &((Executable *)((Query *)arguments)->subject)->inputs);
}

const LayoutsExtension LAYOUTS = {
    .size = sizeof(LayoutsExtension),
    .kind = EXTENSION_LAYOUTS,
    .destroy = destroy,
    .serialize = serialize,
    .default_of_client = by_default,
    .of_buffer = of_buffer,
    .default_of_topology = by_default,
    .of_outputs = of_outputs,
    .of_inputs = of_inputs,
};
