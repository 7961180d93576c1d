/* Builds the ops that a recipe's text names. recipes/words.txt explains the notation. */

#include <stdlib.h>
#include <string.h>

#include "codegen/random/foreign/foreign.h"
#include "codegen/random/trial.h"
#include "format/mlir/text.h"
#include "ir/element.h"
#include "ir/spelling.h"

typedef struct {
    Generator *generator;
    const char *text, *at;
    Op *module; /* that follows the statements, if any */

    Values named[26]; /* by letter */
} Reader;

static bool accept(Reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \n");
    bool found = strncmp(reader->at, token, strlen(token)) == 0;
    reader->at += found ? strlen(token) : 0;
    return found;
}

static void require(Reader *reader, const char *token)
{
    if (!accept(reader, token))
        fail_msg("expected '%s' at '%.20s' in %s", token, reader->at, reader->text);
}

/* Up to a space or punctuation that stands outside all brackets. */
static const char *read_item(Reader *reader)
{
    (void)accept(reader, "");
    const char *start = reader->at, *at = start;
    for (int depth = 0; *at && (depth || !strchr(" \n,;:()", *at)); at++)
        depth += (strchr("<[{", *at) != NULL) - (strchr(">]}", *at) && at[-1] != '-');
    reader->at = at;
    return arena_format(reader->generator->arena, "%.*s", (int)(at - start), start);
}

static double read_number(Reader *reader)
{
    char *end;
    double number = strtod(reader->at, &end);
    reader->at = end;
    return number;
}

static int compare_numbers(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* Whole numbers, or odd 64ths, which no threshold that is a power of two ties with. */
static double *any_numbers(Reader *reader, const Type *type, int64_t count)
{
    Generator *generator = reader->generator;
    double low = read_number(reader), *numbers = NEW_ARRAY(generator->arena, double, count);
    require(reader, "to");
    double high = read_number(reader);
    int64_t row = type->shape.count ? type->shape.at[type->shape.count - 1] : 1;
    bool is_whole = accept(reader, "whole") || !(type_is_float(type) || type_is_complex(type));
    Dims order = accept(reader, "distinct") ? any_permutation(generator, (int)(high - low + 1)) : NO_DIMS;
    for (int64_t i = 0; i < count; i++)
        numbers[i] = low + (order.count ? (double)order.at[i]
                            : is_whole  ? (double)between(generator, 0, (int64_t)(high - low))
                                        : ((double)between(generator, 0, (int64_t)((high - low) * 32) - 1) + 0.5) / 32);
    if (accept(reader, "sorted"))
        for (int64_t i = 0; i < count; i += row)
            qsort(numbers + i, (size_t)row, sizeof(double), compare_numbers);
    if (accept(reader, "definite"))
        for (int64_t i = 0; i < count; i++) {
            int64_t down = i / row % row, across = i % row;
            numbers[i] = down == across  ? numbers[i] + (double)row * (high - low)
                         : down > across ? numbers[i + (across - down) * (row - 1)]
                                         : numbers[i];
        }
    return numbers;
}

static Value *typed_constant(Generator *generator, const Type *type, const Attribute *dense)
{
    OpKind kind = !generator->is_tflite     ? OP_TF_CONST
                  : type_is_quantized(type) ? OP_TFL_PSEUDO_QCONST
                                            : OP_TFL_PSEUDO_CONST;
    return build_value(generator->builder, kind, NO_VALUES, type,
                       attribute_dictionary(generator->cx, FIELDS({"value", dense})));
}

static Value *read_tensor(Reader *reader, const Type *type, bool is_constant)
{
    Generator *generator = reader->generator;
    Context *cx = generator->cx;
    if (!accept(reader, ":"))
        return made_small(generator, value_of(generator, type->shape, type->element));
    const Type *stored =
        type_is_quantized(type) ? type_with_element(cx, type, type->element->quantization.storage) : type;
    const Type *part = type_is_complex(type) ? type->element->element : stored->element;
    int64_t count = type_bytes(stored) / type_element_bytes(part);
    const double *numbers = any_numbers(reader, type, count);
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(stored));
    for (int64_t i = 0; i < count; i++)
        if (type_is_float(part))
            element_set_float(part, data, i, numbers[i]);
        else
            element_set_integer(part, data, i, (int64_t)numbers[i]);
    if (is_constant || one_in(generator, 4))
        return typed_constant(generator, type, attribute_dense(cx, stored, data));
    Value *argument = new_argument(generator, stored, data);
    argument->type = type;
    return argument;
}

/* A number, a list or a list of lists. */
static Value *read_literal(Reader *reader, const Type *element)
{
    Generator *generator = reader->generator;
    const char *text = read_item(reader);
    int64_t count = !strstr(text, "[]"), rows = -1;
    for (const char *at = text; *at; at++) {
        count += *at == ',';
        rows += *at == '[';
    }
    Dims shape = rows < 0 ? NO_DIMS : rows ? DIMS(rows, count / rows) : DIMS(count);
    const Type *type = shaped(generator, shape, element);
    return typed_constant(generator, type, parsed(generator, "dense<%s> : %s", text, type_text(generator->cx, type)));
}

/* A bare element type stands for a tensor of unknown rank. */
static const Type *read_result_type(Reader *reader)
{
    const char *text = read_item(reader);
    const Type *type = parsed(reader->generator, "%s", text)->type;
    return type->kind == TYPE_TENSOR || strcmp(text, "none") == 0 ? type : type_unranked(reader->generator->cx, type);
}

/* Numbers that have no type get the ones that the op's dialect uses. */
static const Attribute *read_attributes(Reader *reader, bool is_tfl)
{
    Context *cx = reader->generator->cx;
    if (!accept(reader, "{"))
        return NULL;
    reader->at--;
    const Attribute *given = parsed(reader->generator, "%s", read_item(reader)), *all = given;
    for (int i = 0; i < given->count; i++) {
        Field field = given->fields[i];
        if (field.value->kind == ATTRIBUTE_FLOAT)
            field.value = attribute_float(cx, type_f32(cx), attribute_float_value(field.value));
        else if (is_tfl && field.value->type == type_i64(cx) && field.value->kind == ATTRIBUTE_INTEGER &&
                 strncmp(field.name, "seed", 4) != 0)
            field.value = attribute_i32(cx, field.value->integer);
        all = attribute_with_field(cx, all, field.name, field.value);
    }
    return all;
}

static Values read_expression(Reader *reader);

static Values read_operands(Reader *reader)
{
    Values operands = NO_VALUES;
    while (!accept(reader, ")")) {
        operands = values_join(reader->generator->builder, operands, read_expression(reader));
        (void)accept(reader, ",");
    }
    return operands;
}

static Values read_op(Reader *reader, const char *name)
{
    Generator *generator = reader->generator;
    Values operands = read_operands(reader);
    const Attribute *attributes = read_attributes(reader, strncmp(name, "tfl.", 4) == 0);
    VECTOR(const Type *) types = {0};
    while (accept(reader, "->")) {
        int count = accept(reader, "*") ? (int)read_number(reader) : 1;
        for (const Type *type = read_result_type(reader); count > 0; count--)
            PUSH(generator->arena, types, type);
    }
    return tf_op_named(generator->builder, intern(generator->cx, name), operands, (Types){types.at, types.count},
                       attributes)
        ->results;
}

/* Puts the module's @main in line, with its @plain for the twin, and moves the rest into the program. */
static Values use_module(Reader *reader, Values arguments)
{
    Generator *generator = reader->generator;
    Op *main = symbol_find(reader->module, "main"), *plain = symbol_find(reader->module, "plain");
    Builder builder = plain ? scaffolding(generator) : *generator->builder;
    Values results = build_inlined(&builder, op_body(main, 0), arguments);
    Values twins = plain ? build_inlined(generator->builder, op_body(plain, 0), arguments) : NO_VALUES;
    for (int i = 0; i < twins.count; i++)
        standing_for(generator, results.at[i], twins.at[i]);
    builder = builder_at_end(&builder, op_body(generator->program->module, 0));
    FOR_EACH_OP (op, op_body(reader->module, 0))
        if (op != main && op != plain)
            builder_insert(&builder, op);
    for (int i = 0; reader->module->attributes && i < reader->module->attributes->count; i++) {
        Field field = reader->module->attributes->fields[i];
        op_set_attribute(generator->cx, generator->program->module, field.name, field.value);
    }
    return results;
}

static Values read_expression(Reader *reader)
{
    Generator *generator = reader->generator;
    Builder *builder = generator->builder;
    if (accept(reader, "%")) {
        Values named = reader->named[*reader->at++ - 'a'];
        return accept(reader, "#") ? values_range(named, (int)read_number(reader), 1) : named;
    }
    bool is_constant = accept(reader, "const ");
    const char *item = read_item(reader);
    if (!accept(reader, "(")) {
        const Type *type = parsed(generator, "%s", item)->type;
        Value *x = type->kind == TYPE_TENSOR ? read_tensor(reader, type, is_constant) : read_literal(reader, type);
        if (generator->kind == PROGRAM_OF_OPEN_SIZES && !is_constant)
            x = type->kind == TYPE_TENSOR ? with_open_size(generator, x) : with_open_number(generator, x);
        return values_copy(builder, VALUES(x));
    }
    if (strcmp(item, "variable") == 0)
        return values_copy(builder, VALUES(new_variable(generator, builder, read_operands(reader).at[0])));
    return strcmp(item, "@main") == 0 ? use_module(reader, read_operands(reader)) : read_op(reader, item);
}

static void follow_recipe(Generator *generator, const char *file)
{
    const char *text = any_recipe_text(generator, file);
    if (!text)
        return;
    const char *module = strstr(text, "\n    module ");
    Reader reader = {generator, text, text};
    if (module && mlir_parse(generator->cx, (Bytes){module, strlen(module)}, &(ParseOptions){file}, &reader.module))
        fail_msg("%s in %s", last_error(generator->cx), text);
    do {
        int name = accept(&reader, "let %") ? *reader.at++ : 0;
        if (name)
            require(&reader, "=");
        Values values = read_expression(&reader);
        if (name)
            reader.named[name - 'a'] = values;
        for (int i = 0; i < values.count && !name; i++)
            add_result(generator, values.at[i], ACCURATE_TO_TERMS);
    } while (accept(&reader, ";"));
    if (*reader.at)
        require(&reader, "module ");
}

void add_array_op(Generator *generator)
{
    follow_recipe(generator, "arrays.txt");
}

void add_recipe_of_kind(Generator *generator)
{
    static const char *const FILES[] = {[PROGRAM_OF_TENSORFLOW] = "tensorflow.txt",
                                        [PROGRAM_OF_TFLITE] = "tflite.txt",
                                        [PROGRAM_OF_TPUS] = "tpus.txt",
                                        [PROGRAM_OF_QUANTIZERS] = "quantizers.txt",
                                        [PROGRAM_OF_SHARDS] = "shards.txt"};
    follow_recipe(generator, FILES[generator->kind]);
}
