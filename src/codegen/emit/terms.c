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

void emitter_begin_kernel(Emitter *e, const Kernel *kernel)
{
    e->kernel = kernel;
    e->vector_axis = e->square_axis = NULL;
    e->lanes = e->active = 1;
    const TermList lists[] = {kernel->parallel, kernel->folded};
    for (int list = 0; list < COUNT_OF(lists); list++)
        for (int i = 0; i < lists[list].count; i++)
            e->axes[lists[list].at[i]->number] = (Binding){.high = lists[list].at[i]->high};
}

static Ref add_scaled(LoopBuilder *b, Ref sum, Ref x, int64_t factor)
{
    x = factor == 1 ? x : loop_binary_bits(b, LOOP_MULTIPLY, x, factor);
    return sum ? loop_binary(b, LOOP_ADD, sum, x) : x;
}

/* The loads of a tile mostly differ in their constants alone, so asking the builder each time would be most of the
 * work of compiling. */
static Ref add_scaled_again(Emitter *e, Ref sum, Ref x, int64_t factor)
{
    ScaledSum *known = &e->sums[hash_combine((uint64_t)sum << 32 | (uint32_t)x, (uint64_t)factor) % COUNT_OF(e->sums)];
    if (known->sum != sum || known->x != x || known->factor != factor || !loop_in_reach(e->b, known->result))
        *known = (ScaledSum){sum, x, add_scaled(e->b, sum, x, factor), factor};
    return known->result;
}

void index_range(const Emitter *e, const Term *index, int64_t *low, int64_t *high)
{
    __int128_t least = index->number, most = index->number;
    for (int i = 0; i < index->count; i++) {
        const Term *atom = index->operands[i];
        int64_t from = atom->low, to = atom->high, coefficient = index->coefficients[i];
        if (atom->kind == TERM_AXIS) {
            from = e->axes[atom->number].low;
            to = e->axes[atom->number].high + (atom == e->vector_axis ? e->active - 1 : 0);
        } else if (atom->kind == TERM_QUOTIENT) {
            index_range(e, atom->operands[0], &from, &to);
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
static Linear linearize(Emitter *e, const Term *index, Ref start, int64_t unit)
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
        Ref ref = atom->kind == TERM_AXIS ? e->axes[atom->number].base : emit_term(e, atom);
        if (atom->kind == TERM_AXIS) {
            linear.constant += factor * e->axes[atom->number].offset;
            linear.lane_stride = atom == e->vector_axis ? factor : linear.lane_stride;
        }
        if (!ref || loop_is_constant(e->b, ref, &known)) {
            linear.constant += ref ? factor * known : 0;
        } else if (loop_type_of(e->b, ref).lanes > 1) {
            linear.irregular = add_scaled(e->b, linear.irregular, ref, factor);
        } else if (count == MOST_SORTED) {
            linear.outer = add_scaled(e->b, linear.outer, ref, factor * unit);
        } else {
            int at = count++;
            for (; at > 0 && loop_depth(e->b, parts[at - 1].ref) > loop_depth(e->b, ref); at--)
                parts[at] = parts[at - 1];
            parts[at] = (struct Part){ref, factor};
        }
    }
    for (int i = 0; i + 1 < count; i++)
        linear.outer = add_scaled_again(e, linear.outer, parts[i].ref, parts[i].factor * unit);
    if (count) {
        linear.inner = parts[count - 1].ref;
        linear.inner_factor = parts[count - 1].factor;
    }
    return linear;
}

/* The part of an index that differs between lanes; 0 if none does. */
static Ref lane_offsets(Emitter *e, const Linear *linear)
{
    if (!linear->lane_stride)
        return linear->irregular;
    Ref lanes = loop_add(e->b, (Instruction){LOOP_LANE_INDEX, loop_type(LANE_I32, e->lanes)});
    return add_scaled(e->b, linear->irregular, lanes, linear->lane_stride);
}

/* A scalar i64 or a vector of i32. */
static Ref emit_index(Emitter *e, const Term *index)
{
    Linear linear = linearize(e, index, 0, 1);
    Ref scalar = linear.inner ? add_scaled(e->b, linear.outer, linear.inner, linear.inner_factor) : 0;
    Ref offsets = lane_offsets(e, &linear);
    if (offsets && scalar)
        offsets = loop_binary(e->b, LOOP_ADD, offsets, loop_cast(e->b, LOOP_CONVERT, LANE_I32, scalar));
    if (!offsets && !scalar)
        return loop_i64(e->b, linear.constant);
    return loop_binary_bits(e->b, LOOP_ADD, offsets ? offsets : scalar, linear.constant);
}

static Ref emit_clamped(Emitter *e, const Term *term)
{
    const Type *type = term->operands[0]->type;
    Ref x = emit_term(e, term->operands[0]);
    bool is_unsigned = type_is_unsigned(type), vector = loop_type_of(e->b, x).lanes > 1;
    if (!vector)
        x = loop_cast(e->b, is_unsigned ? LOOP_EXTEND_UNSIGNED : LOOP_CONVERT, LANE_I64, x);
    x = loop_binary_bits(e->b, is_unsigned ? LOOP_MINIMUM_UNSIGNED : LOOP_MINIMUM, x, term->high);
    if (!is_unsigned)
        x = loop_binary_bits(e->b, LOOP_MAXIMUM, x, term->low);
    return vector ? loop_cast(e->b, LOOP_CONVERT, LANE_I32, x) : x;
}

static Ref emit_within(Emitter *e, const Term *term)
{
    int64_t low, high;
    index_range(e, term->operands[0], &low, &high);
    bool always = low >= term->low && high <= term->high;
    if (always || high < term->low || low > term->high)
        return loop_bits(e->b, loop_type(LANE_MASK64, 1), always);
    int64_t first = max64(low, term->low), last = min64(high, term->high);
    Ref distance = loop_binary_bits(e->b, LOOP_SUBTRACT, emit_index(e, term->operands[0]), first);
    return loop_binary_bits(e->b, LOOP_LESS_EQUAL_UNSIGNED, distance, last - first);
}

static Address address_of(Emitter *e, const Tensor *tensor, const Type *type, const Linear *linear)
{
    int64_t size = type_element_bytes(type), scale = linear->inner_factor * size;
    bool is_far = scale > (int64_t)sizeof(int64_t);
    return (Address){linear->outer,
                     is_far ? add_scaled_again(e, 0, linear->inner, scale) : linear->inner,
                     is_far ? 1 : scale,
                     linear->constant * size,
                     element_storage(type),
                     tensor->is_padded ? 0 : e->active,
                     !kernel_writes(e->kernel, tensor)};
}

/* The same address with no index. */
static Address flattened(LoopBuilder *b, Address address)
{
    if (address.index)
        address.base = add_scaled(b, address.base, address.index, address.scale);
    address.index = 0;
    return address;
}

/* The element, if it is known without reading memory; else 0. */
static Ref known_element(Emitter *e, const Term *load, const Linear *linear)
{
    const Tensor *tensor = load->tensor;
    if (linear->inner || linear->irregular || linear->lane_stride)
        return 0;
    if (linear->constant < 0 || linear->constant >= tensor_bytes(tensor) / type_element_bytes(load->type))
        return element_constant(e->b, load->type, 0);
    /* Outlined code may be shared with a kernel whose constants differ. */
    if (tensor_is_known(tensor) && e->is_entry)
        return element_constant(e->b, load->type, element_bits(load->type, tensor->data, linear->constant));
    return tensor->home == HOME_REGISTERS && e->is_entry && load->type == tensor->element
               ? tensor->scalars[linear->constant]
               : 0;
}

/* One row of a square that is loaded by columns. The builder shares the work among the rows. */
static Ref load_turned(Emitter *e, LoopType type, Address address, int64_t size, int64_t stride)
{
    Ref vectors[MOST_LANES];
    address.offset -= e->square_row * size;
    for (int i = 0; i < e->lanes; i++, address.offset += stride)
        vectors[i] = loop_load(e->b, type, address);
    for (int distance = e->lanes / 2; distance > 0; distance /= 2)
        for (int i = 0; i < distance; i++)
            vectors[i] =
                loop_add(e->b, (Instruction){e->square_row & distance ? LOOP_INTERLEAVE_HIGH : LOOP_INTERLEAVE_LOW,
                                             type, .a = vectors[i], .b = vectors[i + distance], .immediate = distance});
    return vectors[0];
}

/* With `splat`, an element that is the same for all lanes is loaded into them all. */
static Ref emit_load(Emitter *e, const Term *load, bool splat)
{
    LoopBuilder *b = e->b;
    Ref guard = load_guard(load) ? emit_term(e, load_guard(load)) : 0;
    int64_t holds, size = type_element_bytes(load->type);
    if (loop_is_constant(b, guard, &holds)) {
        if (!holds)
            return element_constant(b, load->type, 0);
        guard = 0;
    }
    Linear linear = linearize(e, load_address(load), load->tensor->base, size);
    Ref known = known_element(e, load, &linear);
    if (known)
        return known;

    assert(load->tensor->base);
    Address address = address_of(e, load->tensor, load->type, &linear);
    bool by_lane = guard && loop_type_of(b, guard).lanes > 1;
    LoopType type =
        loop_type(stored_kind(load->type), splat || by_lane || linear.irregular || linear.lane_stride ? e->lanes : 1);
    if (linear.irregular || by_lane || (guard && linear.lane_stride != 0 && linear.lane_stride != 1)) {
        address = flattened(b, address);
        address.index = lane_offsets(e, &linear);
        address.index = address.index ? address.index : loop_bits(b, loop_type(LANE_I32, e->lanes), 0);
        address.scale = size;
        return element_from_stored(b, load->type, loop_gather(b, type, address, guard));
    }
    if (e->square_axis && address.invariant &&
        axis_to_turn((TermList){(Term **)&e->square_axis, 1}, load, e->vector_axis, e->lanes))
        return element_from_stored(b, load->type, load_turned(e, type, address, size, linear.lane_stride * size));
    if (guard) {
        address = flattened(b, address);
        address.base = loop_select(b, guard, loop_binary_bits(b, LOOP_ADD, address.base, address.offset),
                                   loop_data(b, (Bytes){ZEROS, sizeof ZEROS}));
        address.offset = 0;
    }
    return element_from_stored(b, load->type, loop_load_strided(b, type, address, linear.lane_stride * size));
}

static Ref emit_apply(Emitter *e, const Term *term)
{
    Ref operands[3] = {0};
    for (int i = 0; i < term->count; i++) {
        Term *operand = term->operands[i];
        bool splat = operand->kind == TERM_LOAD && term_uses(term, e->vector_axis) &&
                     !term_uses(operand, e->vector_axis) &&
                     lane_bytes(element_kind(operand->type)) * e->lanes <= loop_module(e->b)->target.vector_bytes;
        operands[i] = splat ? emit_load(e, operand, true) : emit_term(e, operand);
    }
    Instruction load = loop_instruction(e->b, operands[0]);
    if (term->operation == APPLY_WIDEN_PAIR && term->operands[0]->kind == TERM_LOAD && load.opcode == LOOP_LOAD &&
        load.active == e->lanes && e->lanes > 1)
        return loop_load(e->b, load.type,
                         (Address){load.a, load.b, load.scale, load.immediate, STORAGE_I8_PAIR, .invariant = true});
    return element_apply(e->b, term, operands);
}

static Ref emit_new_term(Emitter *e, const Term *term)
{
    LoopBuilder *b = e->b;
    switch (term->kind) {
    case TERM_QUOTIENT: {
        int64_t low, high;
        index_range(e, term->operands[0], &low, &high);
        if (low / term->number == high / term->number)
            return loop_i64(b, low / term->number);
        return loop_binary_bits(b, LOOP_DIVIDE_UNSIGNED, emit_index(e, term->operands[0]), term->number);
    }
    case TERM_CLAMPED: return emit_clamped(e, term);
    case TERM_NEVER: return loop_bits(b, loop_type(LANE_MASK64, 1), 0);
    case TERM_WITHIN: return emit_within(e, term);
    case TERM_BOTH: {
        Ref first = emit_term(e, term->operands[0]);
        return loop_binary(b, LOOP_AND, first, emit_term(e, term->operands[1]));
    }
    case TERM_CONSTANT: return element_constant(b, term->type, (uint64_t)term->number);
    case TERM_FROM_INDEX: {
        Ref index = emit_index(e, term->operands[0]);
        return element_convert(b, type_integer(e->terms->cx, 8 * lane_bytes(loop_type_of(b, index).kind), SIGNLESS),
                               term->type, index);
    }
    case TERM_LOAD: return emit_load(e, term, false);
    case TERM_CHOOSE: {
        int64_t holds;
        Ref guard = emit_term(e, term->operands[0]);
        if (loop_is_constant(b, guard, &holds))
            return emit_term(e, term->operands[holds ? 1 : 2]);
        Ref then = emit_term(e, term->operands[1]);
        return loop_select(b, guard, then, emit_term(e, term->operands[2]));
    }
    case TERM_APPLY: return emit_apply(e, term);
    default: assert(term->kind == TERM_ACCUMULATOR); return e->accumulators[term->number];
    }
}

Ref emit_term(Emitter *e, Term *term)
{
    if (term->stamp != e->terms->stamp) {
        term->ref = emit_new_term(e, term);
        term->stamp = e->terms->stamp;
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

static void emit_store(Emitter *e, const Store *store)
{
    const Type *type = store->value->type;
    int64_t size = type_element_bytes(type);
    Linear linear = linearize(e, store->address, store->tensor->base, size);
    if (store->tensor->home == HOME_REGISTERS) {
        store->tensor->scalars[linear.constant] = emit_term(e, store->value);
        return;
    }
    Address address = address_of(e, store->tensor, type, &linear);
    address.active = e->active;
    Ref value = element_to_stored(e->b, type, emit_term(e, stored_part(store->value)));
    if (linear.lane_stride == 1 && e->active > 1) {
        loop_store(e->b, address, loop_splat(e->b, value, e->lanes));
        return;
    }
    for (int lane = 0; lane < e->active; lane++, address.offset += linear.lane_stride * size)
        loop_store(e->b, address, loop_extract(e->b, value, lane));
}

static void emit_guarded_stores(Emitter *e, const Store *first, const Store *end)
{
    int64_t holds = 1;
    Ref guard = first->guard ? emit_term(e, first->guard) : 0;
    bool branches = guard && !loop_is_constant(e->b, guard, &holds);
    if (!branches && !holds)
        return;
    if (branches)
        loop_begin_if(e->b, guard, false);
    /* An update may overwrite what another one's value reads. */
    for (const Store *store = first; store < end && e->kernel->updates; store++)
        emit_term(e, store->value);
    for (const Store *store = first; store < end; store++)
        emit_store(e, store);
    if (branches) {
        loop_end(e->b);
        terms_begin_walk(e->terms);
    }
}

void emit_stores(Emitter *e)
{
    const Store *first = e->kernel->stores.at, *end = first + e->kernel->stores.count;
    for (const Store *next = first; first < end; first = next) {
        while (next < end && next->guard == first->guard)
            next++;
        emit_guarded_stores(e, first, next);
    }
}
