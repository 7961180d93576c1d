/* The encodings of Shardy's attributes, which JAX writes beside VHLO. They are read into their text. */
#include "format/bytecode/reader.h"
#include "ir/spelling.h"

typedef struct {
    Reader *reader;
    Cursor *cursor;
    Text text;
} Spelling;

enum { EVEN_IF_EMPTY = false, UNLESS_EMPTY = true };

/* A list of attributes, each without the name that it would start with on its own. */
static int spell_list(Spelling *out, const char *open, const char *close, bool unless_empty)
{
    int count = take_count(out->cursor);
    if (count == 0 && unless_empty)
        return 0;
    text_append(&out->text, open);
    for (int i = 0; i < count; i++) {
        text_append(&out->text, i ? ", " : "");
        stripped_write(&out->text, take_attribute(out->reader, out->cursor), "#sdy.sharding");
    }
    text_append(&out->text, close);
    return count;
}

static void spell_manual_axes(Spelling *out)
{
    spell_list(out, "#sdy<manual_axes{", "}>", EVEN_IF_EMPTY);
}

static void spell_mesh_axis(Spelling *out)
{
    string_write(&out->text, take_string(out->reader, out->cursor));
    text_format(&out->text, "=%" PRId64, take_signed(out->cursor));
}

static void spell_mesh(Spelling *out)
{
    spell_list(out, "#sdy.mesh<[", "]", EVEN_IF_EMPTY);
    Dims devices = take_dims(out->cursor, out->reader->scratch);
    if (devices.count) {
        text_append(&out->text, ", device_ids=");
        dims_write(&out->text, devices);
    }
    text_append(&out->text, ">");
}

static void spell_sub_axis(Spelling *out)
{
    text_format(&out->text, ":(%" PRId64, take_signed(out->cursor));
    text_format(&out->text, ")%" PRId64, take_signed(out->cursor));
}

static void spell_axis(Spelling *out)
{
    string_write(&out->text, take_string(out->reader, out->cursor));
    const Attribute *sub_axis = take_optional_attribute(out->reader, out->cursor);
    if (sub_axis)
        attribute_write(&out->text, sub_axis);
}

static void spell_dimension_sharding(Spelling *out)
{
    int axes = spell_list(out, "{", "", EVEN_IF_EMPTY);
    bool closed = take_byte(out->cursor), has_priority;
    text_append(&out->text, closed ? "}" : axes ? ", ?}" : "?}");
    uint64_t priority = take_flagged(out->cursor, &has_priority);
    if (has_priority)
        text_format(&out->text, "p%" PRIu64, priority);
}

static void spell_open_sharding(Spelling *out)
{
    const Attribute *mesh = take_attribute(out->reader, out->cursor);
    text_append(&out->text, "#sdy.sharding<");
    stripped_write(&out->text, mesh, "#sdy.");
    spell_list(out, ", [", "]", EVEN_IF_EMPTY);
    spell_list(out, ", replicated={", "}", UNLESS_EMPTY);
}

static void spell_sharding(Spelling *out)
{
    spell_open_sharding(out);
    text_append(&out->text, ">");
}

static void spell_unreduced_sharding(Spelling *out)
{
    spell_open_sharding(out);
    spell_list(out, ", unreduced={", "}", UNLESS_EMPTY);
    text_append(&out->text, ">");
}

static void spell_shardings(Spelling *out)
{
    spell_list(out, "#sdy.sharding_per_value<[", "]>", EVEN_IF_EMPTY);
}

/* i to z, then z_1, z_2 and so on. */
static void factor_write(Text *text, int64_t factor)
{
    if (factor >= 0 && factor <= 'z' - 'i')
        text_format(text, "%c", (char)('i' + factor));
    else
        text_format(text, "z_%" PRIu64, (uint64_t)factor - ('z' - 'i'));
}

static void spell_factors(Spelling *out, const char *open, const char *between, const char *close)
{
    Dims factors = take_dims(out->cursor, out->reader->scratch);
    for (int i = 0; i < factors.count; i++) {
        text_append(&out->text, i ? between : open);
        factor_write(&out->text, factors.at[i]);
    }
    text_append(&out->text, factors.count ? close : "");
}

static void spell_dimension_mapping(Spelling *out)
{
    spell_factors(out, "", "", "");
}

static void spell_tensor_mapping(Spelling *out)
{
    spell_list(out, "[", "]", EVEN_IF_EMPTY);
}

static void spell_rule(Spelling *out)
{
    static const char *const ROLES[] = {" reduction={", " need_replication={", " permutation={",
                                        " blocked_propagation={"};
    Dims sizes = take_dims(out->cursor, out->reader->scratch);
    spell_list(out, "#sdy.op_sharding_rule<(", ")", EVEN_IF_EMPTY);
    spell_list(out, "->(", ")", EVEN_IF_EMPTY);
    for (int i = 0; i < sizes.count; i++) {
        text_append(&out->text, i ? ", " : " {");
        factor_write(&out->text, i);
        text_format(&out->text, "=%" PRId64, sizes.at[i]);
    }
    text_append(&out->text, sizes.count ? "}" : "");
    for (int i = 0; i < COUNT_OF(ROLES); i++)
        spell_factors(out, ROLES[i], ", ", "}");
    text_append(&out->text, take_byte(out->cursor) ? ", custom>" : ">");
}

static void (*const SPELLINGS[])(Spelling *out) = {
    [0] = spell_manual_axes,    [1] = spell_mesh_axis, [2] = spell_mesh,
    [3] = spell_sub_axis,       [4] = spell_axis,      [5] = spell_dimension_sharding,
    [6] = spell_sharding,       [7] = spell_shardings, [8] = spell_dimension_mapping,
    [9] = spell_tensor_mapping, [10] = spell_rule,     [15] = spell_unreduced_sharding,
    [16] = spell_shardings,
};

const Attribute *decode_sdy_attribute(Reader *reader, Cursor *cursor, uint64_t code)
{
    if (code >= (uint64_t)COUNT_OF(SPELLINGS) || !SPELLINGS[code])
        return NULL;
    Spelling out = {reader, cursor, {.arena = reader->scratch}};
    SPELLINGS[code](&out);
    return attribute_opaque(reader->cx, &out.text);
}
