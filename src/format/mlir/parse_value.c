/* Ties the names of values to the values. A name may be used before its definition, as in a graph region. */
#include "format/mlir/parser.h"
#include "ir/spelling.h"

typedef struct {
    ValueName name;
    Value *stand_in;
} EarlyUse;

struct Binding {
    Values values; /* none while the name is out of scope */
    VECTOR(EarlyUse) early_uses;
};

ValueName parse_value_name(Parser *parser)
{
    Scanner *in = parser->in;
    ValueName name = {.where = in->at};
    name.name = scan_sigil_name(in, '%', "a value such as %0");
    if (scan_sees(in, "#") && is_decimal_digit(scan_peek(in, 1))) {
        scan_expect(in, "#");
        name.number = (int)scan_integer_between(in, 0, INT32_MAX);
    }
    return name;
}

static Binding *binding_of(Parser *parser, const char *name)
{
    Binding *binding = map_get(&parser->bindings, name);
    if (!binding) {
        binding = NEW(parser->scratch, Binding);
        map_put(parser->scratch, &parser->bindings, name, binding);
    }
    return binding;
}

/* NULL after failing. */
static Value *pick_value(Parser *parser, Values values, ValueName name, const Type *type)
{
    if (name.number >= values.count)
        scan_fail(parser->in, name.where, "%s has no result #%d", name.name, name.number);
    else if (values.at[name.number]->type != type)
        scan_fail(parser->in, name.where, "%s is used as %s, but its type is %s", name.name,
                  type_text(parser->cx, type), type_text(parser->cx, values.at[name.number]->type));
    else
        return values.at[name.number];
    return NULL;
}

Value *use_value(Parser *parser, ValueName name, const Type *type)
{
    Binding *binding = binding_of(parser, name.name);
    Value *value = binding->values.count ? pick_value(parser, binding->values, name, type) : NULL;
    if (value)
        return value;
    value = NEW(parser->scratch, Value);
    value->type = type;
    PUSH(parser->scratch, binding->early_uses, {name, value});
    PUSH(parser->scratch, parser->undefined, binding);
    return value;
}

const Type *defined_type(Parser *parser, ValueName name)
{
    Values values = binding_of(parser, name.name)->values;
    return name.number < values.count ? values.at[name.number]->type : NULL;
}

void define_values(Parser *parser, ValueName name, Values values)
{
    Binding *binding = binding_of(parser, name.name);
    if (binding->values.count)
        scan_fail(parser->in, name.where, "%s is defined twice", name.name);
    binding->values =
        (Values){arena_copy(parser->scratch, values.at, (size_t)values.count * sizeof(Value *)), values.count};
    PUSH(parser->scratch, parser->defined, binding);
    for (int i = 0; i < binding->early_uses.count; i++) {
        const EarlyUse *use = &binding->early_uses.at[i];
        Value *value = pick_value(parser, values, use->name, use->stand_in->type);
        if (value)
            value_replace_uses(use->stand_in, value);
    }
    binding->early_uses.count = 0;
}

void forget_values(Parser *parser, int kept)
{
    while (parser->defined.count > kept)
        parser->defined.at[--parser->defined.count]->values = NO_VALUES;
}

void require_values_defined(Parser *parser, int known)
{
    for (int i = known; i < parser->undefined.count; i++) {
        const Binding *binding = parser->undefined.at[i];
        if (binding->early_uses.count)
            scan_fail(parser->in, binding->early_uses.at[0].name.where, "%s is not defined",
                      binding->early_uses.at[0].name.name);
    }
    parser->undefined.count = known;
}
