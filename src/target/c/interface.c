#include "target/c/interface.h"

#include <string.h>

#include "target/c/quote.h"
#include "target/c/writer.h"

/* The workspace holds the arena, the scratch, two copies of the state that runs take turns to write, and the ledger. */
typedef struct {
    Arena *arena;
    const CInterface *interface;
    const char *prefix, *capitals;
    int64_t scratch, state, state_bytes, ledger, bytes;
    Dims variables; /* offsets in a copy of the state */
    const Text *side_file;
} Layout;

static int64_t aligned(int64_t bytes)
{
    return round_up(bytes, C_ALIGNMENT);
}

static int64_t bytes_of(const CTensor *tensor)
{
    return dims_product(tensor->shape) * tensor->element_bytes;
}

static Layout lay_out(Arena *arena, const CInterface *interface, const Text *side_file)
{
    char *capitals = arena_copy(arena, interface->prefix, strlen(interface->prefix) + 1);
    for (char *at = capitals; *at; at++)
        *at = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    Layout layout = {
        arena, interface, interface->prefix, capitals, aligned(interface->arena_bytes), .side_file = side_file};
    layout.state = layout.scratch + aligned(interface->scratch_bytes);
    layout.variables = dims_new(arena, interface->state.count);
    for (int i = 0; i < interface->state.count; i++) {
        layout.variables.at[i] = layout.state_bytes;
        layout.state_bytes += aligned(bytes_of(&interface->state.at[i]));
    }
    layout.ledger = layout.state + 2 * layout.state_bytes;
    layout.bytes = layout.ledger + aligned((int64_t)sizeof(int32_t) * (1 + interface->sized_axes.count));
    return layout;
}

/* The header */

static void declare_tensors(const Layout *layout, Text *header, const char *kind, CTensors tensors)
{
    text_format(header, "#define %s_%s_COUNT %d\n", layout->capitals, kind, tensors.count);
    for (int i = 0; i < tensors.count; i++)
        text_format(header, "#define %s_%s_%d_BYTES %" PRId64 " %s\n", layout->capitals, kind, i,
                    bytes_of(&tensors.at[i]), c_comment(layout->arena, tensors.at[i].description));
}

static void write_header(const Layout *layout, Text *header)
{
    const CInterface *interface = layout->interface;
    text_format(header, "%1$s\n#ifndef %2$s_TENSEL_H\n#define %2$s_TENSEL_H\n\n#include <stddef.h>\n\n",
                c_comment(layout->arena, interface->title), layout->capitals);
    declare_tensors(layout, header, "INPUT", interface->inputs);
    declare_tensors(layout, header, "OUTPUT", interface->outputs);
    text_format(header, "#define %s_WORKSPACE_BYTES %" PRId64 "\n", layout->capitals, layout->bytes);
    if (layout->side_file)
        text_format(header, "#define %s_WEIGHTS_BYTES %zu\n", layout->capitals, layout->side_file->size);
    text_format(header,
                "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
                "/* A workspace is aligned to 64 bytes, and serves one thread at a time. */\n"
                "size_t %1$s_workspace_bytes(void);\n"
                "/* Call it before the first run. It gives any variables their initial values. */\n"
                "void %1$s_reset(void *workspace);\n"
                "/* Buffers are dense and row-major, and no output overlaps another buffer. Returns 0 on success. */\n"
                "int %1$s_run(const void *const *inputs, void *const *outputs, void *workspace);\n"
                "/* What a status means. */\n"
                "const char *%1$s_error(int status);\n",
                layout->prefix);
    if (interface->sized_axes.count)
        text_format(header,
                    "/* The size that an output had in the last run. It lies dense at the start of its buffer. */\n"
                    "size_t %s_output_size(const void *workspace, int output, int axis);\n",
                    layout->prefix);
    if (layout->side_file)
        text_format(
            header,
            "/* Call it before any run, with the contents of the file of weights, which must stay where they are.\n"
            " * An alignment of 64 bytes is fastest. Returns 0, or -1 if the file is not this code's. */\n"
            "int %s_set_weights(const void *bytes, size_t size);\n",
            layout->prefix);
    text_append(header, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

/* The functions */

static void write_reset(const Layout *layout, Text *source)
{
    CTensors state = layout->interface->state;
    for (int i = 0; i < state.count; i++)
        c_write_array(source, arena_format(layout->arena, "initial_%d", i), state.at[i].initial, 0);
    text_format(source, "\nvoid %s_reset(void *workspace)\n{\n    memset(LEDGER(workspace), 0, sizeof(Ledger));\n",
                layout->prefix);
    for (int i = 0; i < state.count; i++)
        text_format(source,
                    "    %s\n    for (size_t at = 0; at < %" PRId64 "; at += %zu)\n"
                    "        memcpy((u8 *)workspace + %" PRId64 " + at, initial_%d, %zu);\n",
                    c_comment(layout->arena, state.at[i].description), bytes_of(&state.at[i]), state.at[i].initial.size,
                    layout->state + layout->variables.at[i], i, state.at[i].initial.size);
    text_append(source, "}\n");
}

static void write_output_size(const Layout *layout, Text *source)
{
    const CInterface *interface = layout->interface;
    text_format(source, "\nsize_t %s_output_size(const void *workspace, int output, int axis)\n{\n", layout->prefix);
    for (int i = 0; i < interface->sized_axes.count; i++)
        text_format(source,
                    "    if (output == %d && axis == %d)\n        return (size_t)LEDGER(workspace)->sizes[%d];\n",
                    interface->sized_axes.at[i].output, interface->sized_axes.at[i].axis, i);
    for (int i = 0; i < interface->outputs.count; i++)
        for (int axis = 0; axis < interface->outputs.at[i].shape.count; axis++)
            text_format(source, "    if (output == %d && axis == %d)\n        return %" PRId64 ";\n", i, axis,
                        interface->outputs.at[i].shape.at[axis]);
    text_format(
        source,
        "    return 0;\n}\n\n"
        "/* The axes before this one have no gaps left. */\n"
        "static void close_gaps(void *buffer, const void *workspace, int output, int axis, size_t bound, size_t "
        "entry)\n"
        "{\n    size_t runs = 1, size = %1$s_output_size(workspace, output, axis);\n"
        "    for (int outer = 0; outer < axis; outer++)\n"
        "        runs *= %1$s_output_size(workspace, output, outer);\n"
        "    for (size_t run = 1; run < runs; run++)\n"
        "        memmove((u8 *)buffer + run * size * entry, (u8 *)buffer + run * bound * entry, size * entry);\n}\n",
        layout->prefix);
}

static void write_addresses(const Layout *layout, Text *source)
{
    const CInterface *interface = layout->interface;
    int inputs = interface->inputs.count, outputs = interface->outputs.count, variables = interface->state.count;
    text_format(source, "    u64 base = ADDRESS(workspace), arguments[%d] = {0}, results[%d] = {0};\n",
                inputs + variables + 1, outputs + variables + interface->sized_axes.count + 1);
    text_format(source,
                "    for (int i = 0; i < %1$s_INPUT_COUNT; i++)\n        arguments[i] = ADDRESS(inputs[i]);\n"
                "    for (int i = 0; i < %1$s_OUTPUT_COUNT; i++)\n        results[i] = ADDRESS(outputs[i]);\n",
                layout->capitals);
    if (variables)
        text_format(source,
                    "    u64 state = base + (LEDGER(workspace)->turn ? %2$" PRId64 " : %1$" PRId64 ");\n"
                    "    u64 next_state = base + (LEDGER(workspace)->turn ? %1$" PRId64 " : %2$" PRId64 ");\n",
                    layout->state, layout->state + layout->state_bytes);
    for (int i = 0; i < variables; i++)
        text_format(source,
                    "    arguments[%1$d] = state + %3$" PRId64 ";\n    results[%2$d] = next_state + %3$" PRId64 ";\n",
                    inputs + i, outputs + i, layout->variables.at[i]);
    for (int i = 0; i < interface->sized_axes.count; i++)
        text_format(source, "    results[%d] = ADDRESS(&LEDGER(workspace)->sizes[%d]);\n", outputs + variables + i, i);
}

static void write_run(const Layout *layout, Text *source, const char *entry)
{
    const CInterface *interface = layout->interface;
    text_format(source, "\nint %s_run(const void *const *inputs, void *const *outputs, void *workspace)\n{\n",
                layout->prefix);
    if (layout->side_file)
        text_append(source, "    if (!weights)\n        return -1;\n");
    write_addresses(layout, source);
    text_format(source,
                "    int status = (int)%s(ADDRESS(arguments), ADDRESS(results), base, base + %" PRId64 ");\n"
                "    if (status)\n        return status;\n",
                entry, layout->scratch);
    if (interface->state.count)
        text_append(source, "    LEDGER(workspace)->turn ^= 1;\n");
    for (int i = 0; i < interface->sized_axes.count; i++) {
        CSizedAxis sized = interface->sized_axes.at[i];
        CTensor entries = interface->outputs.at[sized.output];
        int64_t bound = entries.shape.at[sized.axis];
        entries.shape = (Dims){entries.shape.at + sized.axis + 1, entries.shape.count - sized.axis - 1};
        text_format(source, "    close_gaps(outputs[%1$d], workspace, %1$d, %2$d, %3$" PRId64 ", %4$" PRId64 ");\n",
                    sized.output, sized.axis, bound, bytes_of(&entries));
    }
    text_append(source, "    return 0;\n}\n");
}

static void write_error(const Layout *layout, Text *source)
{
    text_format(source,
                "\nconst char *%s_error(int status)\n{\n    switch (status) {\n    case 0: return \"success\";\n",
                layout->prefix);
    if (layout->side_file)
        text_append(source, "    case -1: return \"the weights are missing, or belong to other code\";\n");
    for (int i = 0; i < layout->interface->errors.count; i++)
        text_format(source, "    case %d: return %s;\n", i + 1,
                    c_string(layout->arena, layout->interface->errors.at[i]));
    text_append(source, "    default: return \"no such status\";\n    }\n}\n");
}

/* The side file ends with a hash of the rest and of the code. */
static void write_set_weights(const Layout *layout, Text *source)
{
    uint64_t seal;
    memcpy(&seal, layout->side_file->at + layout->side_file->size - sizeof seal, sizeof seal);
    text_format(source,
                "\nint %s_set_weights(const void *bytes, size_t size)\n{\n"
                "    if (size != %s_WEIGHTS_BYTES || load_u64(ADDRESS(bytes) + size - 8) != 0x%" PRIX64
                "U)\n        return -1;\n"
                "    weights = ADDRESS(bytes);\n    return 0;\n}\n",
                layout->prefix, layout->capitals, seal);
}

void c_write_program(Arena *arena, const CRequest *code, const CInterface *interface, Text *source, Text *header)
{
    Text body = {.arena = arena}, *side_file = code->side_file;
    c_write_code(arena, code, &body);
    if (side_file) {
        uint64_t seal = hash_bytes(hash_bytes(0, body.at, body.size), side_file->at, side_file->size);
        text_append_bytes(side_file, &seal, sizeof seal);
    }
    Layout layout = lay_out(arena, interface, side_file);
    write_header(&layout, header);

    /* The source repeats the header, so that it compiles whatever that file is called. */
    text_format(source, "%s\n", text_string(header));
    text_append_bytes(source, body.at, body.size);
    text_format(
        source,
        "\n/* ---- Interface ---- */\n\n"
        "typedef struct {\n    s32 turn; /* which copy of the variables is current */\n    s32 sizes[];\n} Ledger;\n\n"
        "#define LEDGER(workspace) ((Ledger *)POINTER(ADDRESS(workspace) + %" PRId64 "))\n\n"
        "size_t %s_workspace_bytes(void)\n{\n    return %s_WORKSPACE_BYTES;\n}\n",
        layout.ledger, layout.prefix, layout.capitals);
    write_reset(&layout, source);
    if (interface->sized_axes.count)
        write_output_size(&layout, source);
    write_run(&layout, source, c_function_name(arena, code->module, code->roots[0]));
    write_error(&layout, source);
    if (side_file)
        write_set_weights(&layout, source);
}
