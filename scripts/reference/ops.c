/* The ops that run, as the tables of the evaluator and of the lowerings have them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eval/eval.h"
#include "pass/tensorflow/frontend.h"
#include "pass/tflite/lowerings.h"
#include "pass/to_tflite/legalize.h"
#include "pass/to_tflite/quantization.h"
#include "reference.h"

enum { MOST_NAMES = 2048, LINE_WIDTH = 120 };

static const char *const OP_NAMES[OP_KIND_COUNT] = {
    "",
#define OP(id, name, ...) name,
#include "dialect/all.def"
#undef OP
};

static const struct {
    const char *name;
    OpKind kind;
} BUILTINS[] = {
#define BUILTIN(code, name, op, ...) {#name, OP_##op},
#include "format/tflite/builtins.def"
#undef BUILTIN
};

static const struct {
    const char *name;
    const Lowering *rows;
} FAMILIES[] = {
#define FAMILY(name) {#name, name##_LOWERINGS},
    LOWERING_FAMILIES(FAMILY)
#undef FAMILY
};

static const Lowering *const TENSORFLOW_TABLES[] = {TENSORFLOW_LOWERINGS};

typedef struct {
    struct Name {
        char text[80];
    } at[MOST_NAMES];
    int count;
} Names;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_name(const Names *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (strcmp(names->at[i].text, name) == 0)
            return true;
    return false;
}

/* Of `words`, with spaces between them, adds those that start with `prefix`, without it. */
static void add_names(Names *names, const char *words, const char *prefix)
{
    for (const char *word = words; *word; word += strcspn(word, " "), word += *word == ' ') {
        if (!starts_with(word, prefix))
            continue;
        struct Name name;
        snprintf(name.text, sizeof name.text, "%.*s", (int)(strcspn(word, " ") - strlen(prefix)),
                 word + strlen(prefix));
        assert(names->count < MOST_NAMES);
        if (!has_name(names, name.text))
            names->at[names->count++] = name;
    }
}

static void add_lowerings(Names *names, const Lowering *rows, const char *prefix)
{
    for (; rows->names; rows++)
        add_names(names, rows->names, prefix);
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* As a paragraph, after which `names` is empty. */
static void write_names(const char *title, Names *names)
{
    if (!names->count)
        return;
    qsort(names->at, (size_t)names->count, sizeof *names->at, compare_names);
    int column = printf("\n**%s** (%d):", title, names->count) - 1;
    for (int i = 0; i < names->count; i++) {
        int width = (int)strlen(names->at[i].text) + (int)strlen(" ``,");
        bool fits = column + width <= LINE_WIDTH;
        printf("%c`%s`%c", fits ? ' ' : '\n', names->at[i].text, i + 1 < names->count ? ',' : '.');
        column = fits ? column + width : width - 1;
    }
    puts("");
    names->count = 0;
}

/* Whether a custom call has one depends on its target. */
static bool has_rule(int kind)
{
    return kind == OP_CUSTOM_CALL || eval_supports(&(Op){.kind = kind});
}

bool write_stablehlo_ops(const char *unused)
{
    (void)unused;
    Names evaluated = {0}, rewritten = {0}, translated = {0};
    for (int kind = 1; kind < OP_KIND_COUNT; kind++) {
        if (kind != OP_RETURN)
            add_names(has_rule(kind) ? &evaluated : &rewritten, OP_NAMES[kind], "stablehlo.");
        if (has_translation(kind))
            add_names(&translated, OP_NAMES[kind], "stablehlo.");
    }
    write_names("With a rule in the evaluator", &evaluated);
    write_names("Rewritten into those first", &rewritten);
    write_names("With a translation to `.tflite` of their own", &translated);
    return puts("") >= 0;
}

bool write_dialect_ops(const char *dialect)
{
    Names names = {0};
    for (int kind = 1; kind < OP_KIND_COUNT; kind++)
        if (starts_with(OP_NAMES[kind], dialect) && OP_NAMES[kind][strlen(dialect)] == '.')
            add_names(&names, OP_NAMES[kind] + strlen(dialect), ".");
    bool exists = names.count > 0;
    write_names(dialect, &names);
    return puts("") >= 0 && exists;
}

/* "LINEAR_ALGEBRA" is "Linear algebra". */
static struct Name title_of(const char *family)
{
    struct Name title = {{family[0]}};
    for (int i = 1; family[i]; i++)
        title.text[i] = (char)(family[i] == '_' ? ' ' : family[i] - 'A' + 'a');
    return title;
}

bool write_tensorflow_ops(const char *unused)
{
    (void)unused;
    Names names = {0}, updates = {0}, lists = {0};
    for (int i = 0; i < COUNT_OF(FAMILIES); i++) {
        add_lowerings(&names, FAMILIES[i].rows, "tf.");
        write_names(title_of(FAMILIES[i].name).text, &names);
    }
    for (int i = 0; i < COUNT_OF(TENSORFLOW_TABLES); i++)
        if (TENSORFLOW_TABLES[i] != UPDATE_LOWERINGS)
            add_lowerings(&names, TENSORFLOW_TABLES[i], "tf.");
    write_names("Messages, tables, quantized types and XLA", &names);

    /* A pass turns tf.ResourceX into tf._X, which works on values. Others replace every op on lists that has a row. */
    add_lowerings(&updates, UPDATE_LOWERINGS, "tf._");
    for (int kind = 1; kind < OP_KIND_COUNT; kind++) {
        const char *name = OP_NAMES[kind];
        if (starts_with(name, "tf.Resource") && has_name(&updates, name + strlen("tf.Resource")))
            add_names(&names, name, "tf.");
        if (strstr(name, "TensorList") || strstr(name, "TensorArray"))
            add_names(&lists, name, "tf.");
    }
    write_names("Updates of variables", &names);
    write_names("Lists", &lists);
    return puts("") >= 0;
}

bool write_tflite_ops(const char *unused)
{
    (void)unused;
    static const Lowering *const tables[] = {TFLITE_LOWERINGS, NULL};
    Names running = {0}, refused = {0}, custom = {0};
    add_lowerings(&custom, CUSTOM_LOWERINGS, CUSTOM_PREFIX);
    for (int i = 0; i < COUNT_OF(BUILTINS); i++) {
        OpKind kind = BUILTINS[i].kind;
        if (kind != OP_TFL_CUSTOM)
            add_names(has_rule(kind) || has_lowering(tables, OP_NAMES[kind]) ? &running : &refused, BUILTINS[i].name,
                      "");
    }
    write_names("Builtin ops that run", &running);
    write_names("Custom ops that run", &custom);
    write_names("Builtin ops that do not", &refused);
    return puts("") >= 0;
}

bool write_quantized_kernels(const char *unused)
{
    static const struct {
        const char *title;
        KernelTrait trait;
    } KINDS[] = {{"On int8", TAKES_INT8},
                 {"On uint8", TAKES_UINT8},
                 {"On int16", TAKES_INT16},
                 {"With int4 weights", TAKES_INT4_WEIGHTS},
                 {"On floats, with quantized weights", HAS_HYBRID}};
    (void)unused;
    Names names = {0};
    for (int kind = 0; kind < COUNT_OF(KINDS); kind++) {
        for (int i = 0; i < COUNT_OF(BUILTINS); i++)
            if (quantized_kernel(BUILTINS[i].kind)->traits & KINDS[kind].trait)
                add_names(&names, BUILTINS[i].name, "");
        write_names(KINDS[kind].title, &names);
    }
    return puts("") >= 0;
}
