/* Terms as loop IR, for one scalar or vector at the present bindings. */
#include "codegen/emit/emit.h"
#include "ir/element.h"

/* What a load reads in place of memory that it must not touch. */
static const char ZEROS[64];
enum { MOST_LANES = 16 };

/* outer + inner * inner_factor + constant + lane * lane_stride + irregular. The inner part is the one that changes
 * fastest, so that the rest can be hoisted. */
typedef struct {
    Ref outer, inner, irregular;
    int64_t inner_factor, constant, lane_stride;
} Linear;

void emitter_begin_kernel(Emitter *emitter, const Kernel *kernel)
{
    emitter->kernel = kernel;
    emitter->vector_axis = emitter->square_axis = NULL;
    emitter->lanes = emitter->active = 1;
    const TermList lists[] = {kernel->parallel, kernel->folded};
    for (int list = 0; list < COUNT_OF(lists); list++)
        for (int i = 0; i < lists[list].count; i++)
            emitter->axes[lists[list].at[i]->number] = (Binding){.high = lists[list].at[i]->high};
}

static Ref add_scaled(LoopBuilder *builder, Ref sum, Ref x, int64_t factor)
{
    x = factor == 1 ? x : loop_binary_bits(builder, LOOP_MULTIPLY, x, factor);
    return sum ? loop_binary(builder, LOOP_ADD, sum, x) : x;
}

/* The loads of a tile mostly differ in their constants alone, so asking the builder each time would be most of the
 * work of compiling. */
static Ref add_scaled_again(Emitter *emitter, Ref sum, Ref x, int64_t factor)
{
    ScaledSum *known =
        &emitter->sums[hash_combine((uint64_t)sum << 32 | (uint32_t)x, (uint64_t)factor) % COUNT_OF(emitter->sums)];
    if (known->sum != sum || known->x != x || known->factor != factor ||
        !loop_in_reach(emitter->builder, known->result))
        *known = (ScaledSum){sum, x, add_scaled(emitter->builder, sum, x, factor), factor};
    return known->result;
}

void index_range(const Emitter *emitter, const Term *index, int64_t *low, int64_t *high)
{
    __int128_t least = index->number, most = index->number;
    for (int i = 0; i < index->count; i++) {
        const Term *atom = index->operands[i];
        int64_t from = atom->low, to = atom->high, coefficient = index->coefficients[i];
        if (atom->kind == TERM_AXIS) {
            from = emitter->axes[atom->number].low;
            to = emitter->axes[atom->number].high + (atom == emitter->vector_axis ? emitter->active - 1 : 0);
        } else if (atom->kind == TERM_QUOTIENT) {
            index_range(emitter, atom->operands[0], &from, &to);
            from /= atom->number;
            to /= atom->number;
        }
        least += (__int128_t)coefficient * (coefficient > 0 ? from : to);
        most += (__int128_t)coefficient * (coefficient > 0 ? to : from);
    }
    *low = least < index->low ? index->low : (int64_t)least;
    *high = most > index->high ? index->high : (int64_t)most;
}

/* The outer part is `start` plus its terms, each times `unit`. */
static Linear linearize(Emitter *emitter, const Term *index, Ref start, int64_t unit)
{
    enum { MOST_SORTED = 16 };
    struct Part {
        Ref ref;
        int64_t factor;
    } parts[MOST_SORTED];
    int count = 0;
    Linear linear = {.outer = start, .constant = index->number};
    for (int i = 0; i < index->count; i++) {
        Term *atom = index->operands[i];
        int64_t factor = index->coefficients[i], known = 0;
        Ref ref = atom->kind == TERM_AXIS ? emitter->axes[atom->number].base : emit_term(emitter, atom);
        if (atom->kind == TERM_AXIS) {
            linear.constant += factor * emitter->axes[atom->number].offset;
            linear.lane_stride = atom == emitter->vector_axis ? factor : linear.lane_stride;
        }
        if (!ref || loop_is_constant(emitter->builder, ref, &known)) {
            linear.constant += ref ? factor * known : 0;
        } else if (loop_type_of(emitter->builder, ref).lanes > 1) {
            linear.irregular = add_scaled(emitter->builder, linear.irregular, ref, factor);
        } else if (count == MOST_SORTED) {
            linear.outer = add_scaled(emitter->builder, linear.outer, ref, factor * unit);
        } else {
            int at = count++;
            for (; at > 0 && loop_depth(emitter->builder, parts[at - 1].ref) > loop_depth(emitter->builder, ref); at--)
                parts[at] = parts[at - 1];
            parts[at] = (struct Part){ref, factor};
        }
    }
    for (int i = 0; i + 1 < count; i++)
        linear.outer = add_scaled_again(emitter, linear.outer, parts[i].ref, parts[i].factor * unit);
    if (count) {
        linear.inner = parts[count - 1].ref;
        linear.inner_factor = parts[count - 1].factor;
    }
    return linear;
}

/* The part of an index that differs between lanes; 0 if none does. */
static Ref lane_offsets(Emitter *emitter, const Linear *linear)
{
    if (!linear->lane_stride)
        return linear->irregular;
    Ref lanes = loop_add(emitter->builder, (Instruction){LOOP_LANE_INDEX, loop_type(LANE_I32, emitter->lanes)});
    return add_scaled(emitter->builder, linear->irregular, lanes, linear->lane_stride);
}

/* A scalar i64 or a vector of i32. */
static Ref emit_index(Emitter *emitter, const Term *index)
{
    Linear linear = linearize(emitter, index, 0, 1);
    Ref scalar = linear.inner ? add_scaled(emitter->builder, linear.outer, linear.inner, linear.inner_factor) : 0;
    Ref offsets = lane_offsets(emitter, &linear);
    if (offsets && scalar)
        offsets = loop_binary(emitter->builder, LOOP_ADD, offsets,
                              loop_cast(emitter->builder, LOOP_CONVERT, LANE_I32, scalar));
    if (!offsets && !scalar)
        return loop_i64(emitter->builder, linear.constant);
    return loop_binary_bits(emitter->builder, LOOP_ADD, offsets ? offsets : scalar, linear.constant);
}

static Ref emit_clamped(Emitter *emitter, const Term *term)
{
    const Type *type = term->operands[0]->type;
    Ref x = emit_term(emitter, term->operands[0]);
    bool is_unsigned = type_is_unsigned(type), vector = loop_type_of(emitter->builder, x).lanes > 1;
    if (!vector)
        x = loop_cast(emitter->builder, is_unsigned ? LOOP_EXTEND_UNSIGNED : LOOP_CONVERT, LANE_I64, x);
    x = loop_binary_bits(emitter->builder, is_unsigned ? LOOP_MINIMUM_UNSIGNED : LOOP_MINIMUM, x, term->high);
    if (!is_unsigned)
        x = loop_binary_bits(emitter->builder, LOOP_MAXIMUM, x, term->low);
    return vector ? loop_cast(emitter->builder, LOOP_CONVERT, LANE_I32, x) : x;
}

static Ref emit_within(Emitter *emitter, const Term *term)
{
    int64_t low, high;
    index_range(emitter, term->operands[0], &low, &high);
    bool always = low >= term->low && high <= term->high;
    if (always || high < term->low || low > term->high)
        return loop_bits(emitter->builder, loop_type(LANE_MASK64, 1), always);
    int64_t first = max64(low, term->low), last = min64(high, term->high);
    Ref distance = loop_binary_bits(emitter->builder, LOOP_SUBTRACT, emit_index(emitter, term->operands[0]), first);
    return loop_binary_bits(emitter->builder, LOOP_LESS_EQUAL_UNSIGNED, distance, last - first);
}

static Address address_of(Emitter *emitter, const Tensor *tensor, const Type *type, const Linear *linear)
{
    int64_t size = type_element_bytes(type), scale = linear->inner_factor * size;
    bool is_far = scale > (int64_t)sizeof(int64_t);
    return (Address){linear->outer,
                     is_far ? add_scaled_again(emitter, 0, linear->inner, scale) : linear->inner,
                     is_far ? 1 : scale,
                     linear->constant * size,
                     element_storage(type),
                     tensor->is_padded ? 0 : emitter->active,
                     !kernel_writes(emitter->kernel, tensor)};
}

/* The same address with no index. */
static Address flattened(LoopBuilder *builder, Address address)
{
    if (address.index)
        address.base = add_scaled(builder, address.base, address.index, address.scale);
    address.index = 0;
    return address;
}

/* The element, if it is known without reading memory; else 0. */
static Ref known_element(Emitter *emitter, const Term *load, const Linear *linear)
{
    const Tensor *tensor = load->tensor;
    if (linear->inner || linear->irregular || linear->lane_stride)
        return 0;
    if (linear->constant < 0 || linear->constant >= tensor_bytes(tensor) / type_element_bytes(load->type))
        return element_constant(emitter->builder, load->type, 0);
    /* Outlined code may be shared with a kernel whose constants differ. */
    if (tensor_is_known(tensor) && emitter->is_entry)
        return element_constant(emitter->builder, load->type, element_bits(load->type, tensor->data, linear->constant));
    return tensor->home == HOME_REGISTERS && emitter->is_entry && load->type == tensor->element
               ? tensor->scalars[linear->constant]
               : 0;
}

/* One row of a square that is loaded by columns. The builder shares the work among the rows. */
static Ref load_turned(Emitter *emitter, LoopType type, Address address, int64_t size, int64_t stride)
{
    Ref vectors[MOST_LANES];
    address.offset -= emitter->square_row * size;
    for (int i = 0; i < emitter->lanes; i++, address.offset += stride)
        vectors[i] = loop_load(emitter->builder, type, address);
    for (int distance = emitter->lanes / 2; distance > 0; distance /= 2)
        for (int i = 0; i < distance; i++)
            vectors[i] =
                loop_add(emitter->builder,
                         (Instruction){emitter->square_row & distance ? LOOP_INTERLEAVE_HIGH : LOOP_INTERLEAVE_LOW,
                                       type, .a = vectors[i], .b = vectors[i + distance], .immediate = distance});
    return vectors[0];
}

/* With `splat`, an element that is the same for all lanes is loaded into them all. */
static Ref emit_load(Emitter *emitter, const Term *load, bool splat)
{
    LoopBuilder *builder = emitter->builder;
    Ref guard = load_guard(load) ? emit_term(emitter, load_guard(load)) : 0;
    int64_t holds, size = type_element_bytes(load->type);
    if (loop_is_constant(builder, guard, &holds)) {
        if (!holds)
            return element_constant(builder, load->type, 0);
        guard = 0;
    }
    Linear linear = linearize(emitter, load_address(load), load->tensor->base, size);
    Ref known = known_element(emitter, load, &linear);
    if (known)
        return known;

    assert(load->tensor->base);
    Address address = address_of(emitter, load->tensor, load->type, &linear);
    bool by_lane = guard && loop_type_of(builder, guard).lanes > 1;
    LoopType type = loop_type(stored_kind(load->type),
                              splat || by_lane || linear.irregular || linear.lane_stride ? emitter->lanes : 1);
    if (linear.irregular || by_lane || (guard && linear.lane_stride != 0 && linear.lane_stride != 1)) {
        address = flattened(builder, address);
        address.index = lane_offsets(emitter, &linear);
        address.index = address.index ? address.index : loop_bits(builder, loop_type(LANE_I32, emitter->lanes), 0);
        address.scale = size;
        return element_from_stored(builder, load->type, loop_gather(builder, type, address, guard));
    }
    if (emitter->square_axis && address.invariant &&
        axis_to_turn((TermList){(Term **)&emitter->square_axis, 1}, load, emitter->vector_axis, emitter->lanes))
        return element_from_stored(builder, load->type,
                                   load_turned(emitter, type, address, size, linear.lane_stride * size));
    if (guard) {
        address = flattened(builder, address);
        address.base = loop_select(builder, guard, loop_binary_bits(builder, LOOP_ADD, address.base, address.offset),
                                   loop_data(builder, (Bytes){ZEROS, sizeof ZEROS}));
        address.offset = 0;
    }
    return element_from_stored(builder, load->type,
                               loop_load_strided(builder, type, address, linear.lane_stride * size));
}

static Ref emit_apply(Emitter *emitter, const Term *term)
{
    Ref operands[3] = {0};
    for (int i = 0; i < term->count; i++) {
        Term *operand = term->operands[i];
        bool splat = operand->kind == TERM_LOAD && term_uses(term, emitter->vector_axis) &&
                     !term_uses(operand, emitter->vector_axis) &&
                     lane_bytes(element_kind(operand->type)) * emitter->lanes <=
                         loop_module(emitter->builder)->target.vector_bytes;
        operands[i] = splat ? emit_load(emitter, operand, true) : emit_term(emitter, operand);
    }
    Instruction load = loop_instruction(emitter->builder, operands[0]);
    if (term->operation == APPLY_WIDEN_PAIR && term->operands[0]->kind == TERM_LOAD && load.opcode == LOOP_LOAD &&
        load.active == emitter->lanes && emitter->lanes > 1)
        return loop_load(emitter->builder, load.type,
                         (Address){load.a, load.b, load.scale, load.immediate, STORAGE_I8_PAIR, .invariant = true});
    return element_apply(emitter->builder, term, operands);
}

static Ref emit_new_term(Emitter *emitter, const Term *term)
{
    LoopBuilder *builder = emitter->builder;
    switch (term->kind) {
    case TERM_QUOTIENT: {
        int64_t low, high;
        index_range(emitter, term->operands[0], &low, &high);
        if (low / term->number == high / term->number)
            return loop_i64(builder, low / term->number);
        return loop_binary_bits(builder, LOOP_DIVIDE_UNSIGNED, emit_index(emitter, term->operands[0]), term->number);
    }
    case TERM_CLAMPED: return emit_clamped(emitter, term);
    case TERM_NEVER: return loop_bits(builder, loop_type(LANE_MASK64, 1), 0);
    case TERM_WITHIN: return emit_within(emitter, term);
    case TERM_BOTH: {
        Ref first = emit_term(emitter, term->operands[0]);
        return loop_binary(builder, LOOP_AND, first, emit_term(emitter, term->operands[1]));
    }
    case TERM_CONSTANT: return element_constant(builder, term->type, (uint64_t)term->number);
    case TERM_FROM_INDEX: {
        Ref index = emit_index(emitter, term->operands[0]);
        return element_convert(
            builder, type_integer(emitter->terms->cx, 8 * lane_bytes(loop_type_of(builder, index).kind), SIGNLESS),
            term->type, index);
    }
    case TERM_LOAD: return emit_load(emitter, term, false);
    case TERM_CHOOSE: {
        int64_t holds;
        Ref guard = emit_term(emitter, term->operands[0]);
        if (loop_is_constant(builder, guard, &holds))
            return emit_term(emitter, term->operands[holds ? 1 : 2]);
        Ref then = emit_term(emitter, term->operands[1]);
        return loop_select(builder, guard, then, emit_term(emitter, term->operands[2]));
    }
    case TERM_APPLY: return emit_apply(emitter, term);
    default: assert(term->kind == TERM_ACCUMULATOR); return emitter->accumulators[term->number];
    }
}

Ref emit_term(Emitter *emitter, Term *term)
{
    if (term->stamp != emitter->terms->stamp) {
        term->ref = emit_new_term(emitter, term);
        term->stamp = emitter->terms->stamp;
    }
    return term->ref;
}

/* Leaves out the last steps of a value if they change only bits that narrow storage drops. */
static Term *stored_part(Term *value)
{
    Term *part = value;
    while (part->operation == OP_CONVERT && part->number == CONVERT_FITS && type_is_integer(part->operands[0]->type))
        part = part->operands[0];
    bool is_idle = value->type->bits <= 16 && type_is_integer(part->type) && part->type->bits == 32 &&
                   part->operation == OP_ADD && part->operands[1]->kind == TERM_CONSTANT &&
                   !(part->operands[1]->number & UINT16_MAX);
    return is_idle ? part->operands[0] : value;
}

static void emit_store(Emitter *emitter, const Store *store)
{
    const Type *type = store->value->type;
    int64_t size = type_element_bytes(type);
    Linear linear = linearize(emitter, store->address, store->tensor->base, size);
    if (store->tensor->home == HOME_REGISTERS) {
        store->tensor->scalars[linear.constant] = emit_term(emitter, store->value);
        return;
    }
    Address address = address_of(emitter, store->tensor, type, &linear);
    address.active = emitter->active;
    Ref value = element_to_stored(emitter->builder, type, emit_term(emitter, stored_part(store->value)));
    if (linear.lane_stride == 1 && emitter->active > 1) {
        loop_store(emitter->builder, address, loop_splat(emitter->builder, value, emitter->lanes));
        return;
    }
    for (int lane = 0; lane < emitter->active; lane++, address.offset += linear.lane_stride * size)
        loop_store(emitter->builder, address, loop_extract(emitter->builder, value, lane));
}

static void emit_guarded_stores(Emitter *emitter, const Store *first, const Store *end)
{
    int64_t holds = 1;
    Ref guard = first->guard ? emit_term(emitter, first->guard) : 0;
    bool branches = guard && !loop_is_constant(emitter->builder, guard, &holds);
    if (!branches && !holds)
        return;
    if (branches)
        loop_begin_if(emitter->builder, guard, false);
    /* An update may overwrite what another one's value reads. */
    for (const Store *store = first; store < end && emitter->kernel->updates; store++)
        emit_term(emitter, store->value);
    for (const Store *store = first; store < end; store++)
        emit_store(emitter, store);
    if (branches) {
        loop_end(emitter->builder);
        terms_begin_walk(emitter->terms);
    }
}

void emit_stores(Emitter *emitter)
{
    const Store *first = emitter->kernel->stores.at, *end = first + emitter->kernel->stores.count;
    for (const Store *next = first; first < end; first = next) {
        while (next < end && next->guard == first->guard)
            next++;
        emit_guarded_stores(emitter, first, next);
    }
}
