#include "pass/general/symbols.h"

#include <ctype.h>
#include <string.h>

#include "pass/general/editor.h"
#include "pass/pass.h"

typedef struct {
    Context *cx;
    Arena *arena;
    SymbolTable table;
    Map seen; /* ops and attributes */
    VECTOR(Op *) reached;
} SymbolSearch;

static bool first_sight(SymbolSearch *search, const void *thing)
{
    if (!thing || map_get(&search->seen, thing))
        return false;
    map_put(search->arena, &search->seen, thing, search);
    return true;
}

static void reach(SymbolSearch *search, Op *op)
{
    if (first_sight(search, op))
        PUSH(search->arena, search->reached, op);
}

/* An attribute that we keep as text may name symbols too. */
static void follow_text(SymbolSearch *search, const char *text)
{
    while ((text = strchr(text, '@'))) {
        bool quoted = text[1] == '"';
        const char *name = text += 1 + quoted;
        while (*text && (quoted ? *text != '"' : isalnum((unsigned char)*text) || strchr("_$.-", *text)))
            text++;
        reach(search,
              symbol_table_find(&search->table, intern_bytes(search->cx, (Bytes){name, (size_t)(text - name)})));
    }
}

static void follow_attribute(SymbolSearch *search, const Attribute *attribute)
{
    if (!first_sight(search, attribute))
        return;
    if (attribute->kind == ATTRIBUTE_SYMBOL)
        reach(search, symbol_table_find(&search->table, attribute->name));
    else if (attribute->kind == ATTRIBUTE_OPAQUE)
        follow_text(search, attribute->bytes.at);
    else
        for (int i = 0; i < attribute->count; i++)
            follow_attribute(search, attribute->fields ? attribute->fields[i].value : attribute->items[i]);
}

static Status follow_op(void *search, Op *op)
{
    follow_attribute(search, op->attributes);
    follow_attribute(search, op->properties);
    return STATUS_OK;
}

Status prune_symbols(Context *cx, Op *module, Status (*on_reached)(void *user, Op *symbol), void *user)
{
    SymbolSearch search = {cx, arena_new(cx->heap)};
    search.table = symbol_table_new(cx, search.arena, module);
    follow_op(&search, module);
    FOR_EACH_OP (op, op_body(module, 0))
        if (!symbol_is_private(op))
            reach(&search, op);

    Status status = STATUS_OK;
    for (int i = 0; i < search.reached.count && status == STATUS_OK; i++) {
        Op *op = search.reached.at[i];
        status = on_reached ? on_reached(user, op) : STATUS_OK;
        follow_op(&search, op);
        op_walk(op, follow_op, &search);
    }
    FOR_EACH_OP (op, op_body(module, 0))
        if (status == STATUS_OK && !map_get(&search.seen, op))
            op_erase(op);
    arena_free(search.arena);
    return status;
}

Status eliminate_dead_symbols(Context *cx, Op *module, const char *options)
{
    (void)options;
    return prune_symbols(cx, module, NULL, NULL);
}
