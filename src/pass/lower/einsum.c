#include "pass/lower/einsum.h"

#include <ctype.h>
#include <string.h>

#include "pass/lower/formula.h"

static void read_letters(Arena *arena, const char **at, Dims *labels)
{
    while (labels->count <= MAX_RANK && isalpha((unsigned char)**at))
        *labels = dims_appended(arena, *labels, (unsigned char)*(*at)++);
}

static bool skip(const char **at, const char *word)
{
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

bool read_equation(Arena *arena, const char *equation, Dims ranks, Dims *labels)
{
    int most_hidden = 0;
    for (int i = 0; i <= ranks.count; i++) {
        if (i > 0 && !skip(&equation, i < ranks.count ? "," : "->"))
            return false;
        labels[i] = NO_DIMS;
        read_letters(arena, &equation, &labels[i]);
        int before = labels[i].count;
        if (!skip(&equation, "..."))
            continue;
        read_letters(arena, &equation, &labels[i]);
        int hidden = i < ranks.count ? (int)max64(ranks.at[i] - labels[i].count, 0) : most_hidden;
        labels[i] = dims_spliced(arena, labels[i], before, 0, dims_range(arena, -hidden, hidden));
        most_hidden = (int)max64(most_hidden, hidden);
    }
    return !*equation;
}

Dims label_positions(Arena *arena, Dims labels, Dims wanted)
{
    Dims positions = dims_new(arena, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        positions.at[i] = dims_find(labels, wanted.at[i]);
    return positions;
}

/* The labels that are in `others`, or those that are not. */
static Dims filter_labels(Arena *arena, Dims labels, Dims others, bool inside)
{
    Dims kept = dims_new(arena, labels.count);
    kept.count = 0;
    for (int i = 0; i < labels.count; i++)
        if (dims_contain(others, labels.at[i]) == inside)
            kept.at[kept.count++] = labels.at[i];
    return kept;
}

Value *build_diagonal(Builder *builder, Value *x, int first, int second)
{
    Shape shape = shape_of(builder, x);
    Value *rows = build_iota_of(builder, shape, type_i32(builder->cx), first);
    Value *on_diagonal =
        build_compare(builder, "EQ", rows, build_iota_of(builder, shape, type_i32(builder->cx), second));
    return choose(term(builder, on_diagonal), term(builder, x), number(0)).value;
}

Labelled reduce_labels(Builder *builder, Labelled x, Dims needed)
{
    Arena *scratch = builder->scratch;

    Dims summed = NO_DIMS;
    for (int i = 0; i < x.labels.count; i++) {
        int first = dims_find(x.labels, x.labels.at[i]);
        if (first < i || !dims_contain(needed, x.labels.at[i]))
            summed = dims_appended(scratch, summed, i);
        if (first < i)
            x.value = build_diagonal(builder, x.value, first, i);
    }
    if (!summed.count)
        return x;
    Value *zero = build_zero(builder, x.value->type->element);
    return (Labelled){build_reduce(builder, OP_ADD, x.value, zero, summed),
                      dims_pick(scratch, x.labels, dims_complement(scratch, x.labels.count, summed))};
}

Labelled contract_labels(Builder *builder, Labelled lhs, Labelled rhs, Dims output, const Type *element)
{
    Arena *scratch = builder->scratch;
    lhs = reduce_labels(builder, lhs, dims_join(scratch, rhs.labels, output));
    rhs = reduce_labels(builder, rhs, dims_join(scratch, lhs.labels, output));
    Dims shared = filter_labels(scratch, lhs.labels, rhs.labels, true);
    Dims batch = filter_labels(scratch, shared, output, true), summed = filter_labels(scratch, shared, output, false);
    Dims batching[2] = {label_positions(scratch, lhs.labels, batch), label_positions(scratch, rhs.labels, batch)};
    Dims contracting[2] = {label_positions(scratch, lhs.labels, summed), label_positions(scratch, rhs.labels, summed)};
    Dims free = filter_labels(scratch, dims_join(scratch, lhs.labels, rhs.labels), shared, false);
    return (Labelled){build_dot_general(builder, lhs.value, rhs.value, batching, contracting, element, NULL),
                      dims_join(scratch, batch, free)};
}
