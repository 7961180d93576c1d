#include "ir/size_limit.h"

#include "ir/spelling.h"
#include "support/limits.h"

Status check_storable(Context *cx, const Op *op, const Type *type)
{
    for (int i = 0; type->kind == TYPE_TUPLE && i < type->members.count; i++)
        TRY(check_storable(cx, op, type->members.at[i]));
    if (type->kind == TYPE_TENSOR && type_is_static(type) && type_bytes(type) > MOST_STORED_BYTES)
        return op_error(cx, op, "needs a %s in memory; a tensor can take at most %" PRId64 " GiB", type_text(cx, type),
                        MOST_STORED_BYTES >> 30);
    return STATUS_OK;
}

Status check_all_storable(Context *cx, const Op *op, Values values)
{
    for (int i = 0; i < values.count; i++)
        TRY(check_storable(cx, op, values.at[i]->type));
    return STATUS_OK;
}
