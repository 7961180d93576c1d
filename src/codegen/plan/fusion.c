/* Goes through each block backwards, so that an op knows how all its users will ask for its elements. It is fused if
 * that costs no repeated work. */
#include "codegen/plan/fusion.h"

#include "dialect/stablehlo/dimensions.h"

enum {
    /* Bounds the depth of terms, and so of the recursions over them. */
    DEEPEST_CHAIN = 300,
    /* Under another view, a reshape nests divisions, and the work of bounding those multiplies with each level. */
    DIVIDING_DEPTH = 45,
    /* An op that spreads small operands over a large result is computed again wherever it is needed. */
    MOST_RECOMPUTED_OPS = 4,
    LEAST_EXPANSION = 8,
};

typedef struct Node Node;

/* How a kernel goes through a value's elements. Values with the same Access are asked for at the same index. */
typedef struct {
    Node *root;      /* NULL if several kernels do */
    bool repeated;   /* an element is asked for more than once */
    bool one_to_one; /* each is asked for once, for the one element of the root that it leads to */
    bool transposed; /* one to one, but in another order */
    bool multiplied; /* by the inner loop of a dot or convolution */
    bool unpacked;   /* repeated other than as the second operand of a dot, which is read from panels */
} Access;

struct Node {
    Decision decision;
    int position, depth;
    const Access *access; /* to its result */
    int64_t source_bytes; /* what computing it again would read */
    int source_ops;
};

typedef struct {
    Arena *arena;
    Map nodes;
} Fusion;

static Node *node_of(const Fusion *fusion, const Op *op)
{
    return op ? map_get(&fusion->nodes, op) : NULL;
}

static int64_t size_of(const Value *value)
{
    return type_element_count(value->type);
}

static bool is_light(const Op *op)
{
    switch (op->kind) {
    case OP_ADD:
    case OP_AND:
    case OP_COMPARE:
    case OP_CONVERT:
    case OP_MULTIPLY:
    case OP_NEGATE:
    case OP_NOT:
    case OP_OR:
    case OP_SELECT:
    case OP_SUBTRACT: return true;
    default: return false;
    }
}

static bool is_worth_recomputing(const Node *node, const Op *op)
{
    return is_light(op) && node->source_ops <= MOST_RECOMPUTED_OPS &&
           node->source_bytes <= type_bytes(op_result(op)->type) / LEAST_EXPANSION;
}

static void measure_sources(const Fusion *fusion, Node *node, const Op *op)
{
    node->source_ops = node->decision.role == ROLE_ELEMENT;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        const Node *source = node_of(fusion, operand->op);
        const Attribute *constant = value_constant(operand);
        if (source && (source->decision.role == ROLE_VIEW || is_worth_recomputing(source, operand->op))) {
            node->source_bytes += min64(source->source_bytes, type_bytes(operand->type));
            node->source_ops += source->source_ops;
        } else {
            node->source_bytes += constant ? (int64_t)constant->bytes.size : type_bytes(operand->type);
        }
    }
}

static bool keeps_index(const Op *user, const Value *operand)
{
    if (user->kind == OP_RESHAPE || user->kind == OP_BROADCAST_IN_DIM || user->kind == OP_BITCAST_CONVERT) {
        if (!dims_ascend(op_dims(user, "broadcast_dimensions")))
            return false;
    } else if (!(user->traits & TRAIT_ELEMENTWISE) || user->kind == OP_COMPLEX) {
        return false;
    }
    return size_of(operand) == size_of(op_result(user));
}

static bool repeats_operand(Arena *arena, const Op *user, int index)
{
    const Value *operand = op_operand(user, index);
    switch (user->kind) {
    case OP_COMPLEX:
    case OP_CONCATENATE: return false;
    case OP_DYNAMIC_SLICE: return index > 0;
    case OP_DYNAMIC_UPDATE_SLICE: return index > 1;
    case OP_PAD: return index > 0;
    case OP_REDUCE: return index >= user->results.count;
    case OP_REDUCE_WINDOW:
        return index >= user->results.count ||
               dims_product(op_dims(user, "window_dimensions")) > size_of(operand) / max64(size_of(op_result(user)), 1);
    case OP_SCATTER: return index <= user->results.count;
    case OP_DOT_GENERAL: {
        DotDimensions dot = dot_dimensions(arena, user);
        return dims_product(
                   dims_pick(arena, value_shape(op_operand(user, 1 - index)), index ? dot.lhs_free : dot.rhs_free)) > 1;
    }
    case OP_CONVOLUTION:
    case OP_SELECT_AND_SCATTER:
    case OP_SORT: return true;
    default: return size_of(op_result(user)) > size_of(operand);
    }
}

static bool is_updated_in_place(const Use *use)
{
    return (use->user->kind == OP_DYNAMIC_UPDATE_SLICE || use->user->kind == OP_SCATTER) &&
           use->index < use->user->results.count;
}

static bool needs_memory(const Node *user, const Use *use)
{
    return user->decision.role >= ROLE_OPAQUE || is_updated_in_place(use) || reinterprets_memory(use->user);
}

static bool is_inside_host_op(const Fusion *fusion, const Op *op)
{
    while (!node_of(fusion, op))
        op = op_parent(op);
    return node_of(fusion, op)->decision.role == ROLE_HOST;
}

static const Access *keep(const Fusion *fusion, Access access)
{
    return arena_copy(fusion->arena, &access, sizeof access);
}

static const Access *access_by(const Fusion *fusion, const Node *user, const Use *use)
{
    const Op *op = use->user;
    if (keeps_index(op, op_operand(op, use->index)))
        return user->access;
    Access access = *user->access;
    bool repeats = repeats_operand(fusion->arena, op, use->index);
    access.repeated |= repeats;
    access.multiplied |= repeats && (op->kind == OP_DOT_GENERAL || op->kind == OP_CONVOLUTION);
    access.unpacked |= repeats && !(op->kind == OP_DOT_GENERAL && use->index == 1);
    access.one_to_one &= op->kind == OP_TRANSPOSE;
    access.transposed = true;
    return keep(fusion, access);
}

/* NULL if a user needs the value in memory. */
static const Access *combined_access(const Fusion *fusion, Node *node, const Op *op)
{
    const Access *combined = NULL;
    FOR_EACH_USE (use, op_result(op)) {
        const Node *user = node_of(fusion, use->user);
        if (user ? needs_memory(user, use) : is_inside_host_op(fusion, use->user))
            return NULL;
        const Access *access = user ? access_by(fusion, user, use) : NULL;
        if (user && !user->decision.stored) {
            bool divides = op->kind == OP_RESHAPE && (access->transposed || access->repeated);
            node->depth = (int)max64(node->depth, user->depth + (divides ? DIVIDING_DEPTH : 1));
        }
        if (!access || use->user->block != op->block || (combined && combined != access)) {
            bool multiplied = (access && access->multiplied) || (combined && combined->multiplied);
            bool unpacked = !access || access->unpacked || (combined && combined->unpacked);
            access = keep(fusion, (Access){.repeated = true, .multiplied = multiplied, .unpacked = unpacked});
        }
        combined = access;
    }
    return combined;
}

/* Reading a part of a tensor after its update would force the update to work on a copy of the whole. */
static bool would_outlive_update(const Fusion *fusion, const Node *node, const Op *op)
{
    if (op->kind != OP_SLICE && op->kind != OP_DYNAMIC_SLICE && op->kind != OP_GATHER)
        return false;
    FOR_EACH_USE (use, op_operand(op, 0)) {
        if (!is_updated_in_place(use) || use->user->block != op->block)
            continue;
        int update = node_of(fusion, use->user)->position;
        if (update > node->position && (!node->access->root || node->access->root->position > update))
            return true;
    }
    return false;
}

static bool only_rescales(const Op *op)
{
    return op->kind == OP_CONVERT || op->kind == OP_MULTIPLY || op->kind == OP_SUBTRACT;
}

/* They are packed as they are, and widened or dequantized as they are loaded. */
static bool widens_integer_weights(const Op *op, const Access *access)
{
    enum { MOST_STEPS = 8 };
    bool dequantizes = type_is_float(op_result(op)->type);
    if (dequantizes ? access->unpacked || !only_rescales(op)
                    : op->kind != OP_CONVERT || !type_is_integer(op_result(op)->type))
        return false;
    const Value *x = op_operand(op, 0);
    for (int i = 0; i < MOST_STEPS && x->op; i++, x = op_operand(x->op, 0))
        if (x->op->kind != OP_TRANSPOSE && x->op->kind != OP_RESHAPE && x->op->kind != OP_PAD &&
            !(dequantizes && only_rescales(x->op)))
            break;
    return value_constant(x) && type_is_integer(x->type);
}

/* Pools and depthwise convolutions do too little with each element to pay for a padded copy. */
static bool pads_short_windows(Arena *arena, const Op *op)
{
    const Use *use = op_result(op)->uses;
    if (op->kind != OP_PAD || use->next || use->index != 0 || use->user->block != op->block)
        return false;
    return use->user->kind == OP_REDUCE_WINDOW ||
           (use->user->kind == OP_CONVOLUTION && convolution_is_depthwise(arena, use->user));
}

/* A product writes its result in any order for nothing, and its readers are spared the strides. */
static bool transposes_product(const Op *op)
{
    return op->kind == OP_TRANSPOSE && defined_by(op_operand(op, 0), OP_DOT_GENERAL) &&
           value_has_one_use(op_operand(op, 0));
}

static bool can_fuse(const Fusion *fusion, const Node *node, const Op *op)
{
    const Access *access = node->access;
    if (!access || node->depth > DEEPEST_CHAIN || would_outlive_update(fusion, node, op))
        return false;
    switch (node->decision.role) {
    case ROLE_VIEW: return access->one_to_one || !transposes_product(op);
    case ROLE_ELEMENT:
        return !access->repeated || widens_integer_weights(op, access) || pads_short_windows(fusion->arena, op) ||
               (!access->multiplied && is_worth_recomputing(node, op));
    case ROLE_FOLD:
        /* A convolution is only fast with its features innermost. */
        return access->one_to_one && !access->root->decision.fold && op->kind != OP_REDUCE_WINDOW &&
               !(access->transposed && op->kind == OP_CONVOLUTION);
    default: return true;
    }
}

static void decide(const Fusion *fusion, Node *node, const Op *op)
{
    if (node->decision.role <= ROLE_FOLD && op->results.count == 1)
        node->access = combined_access(fusion, node, op);
    node->decision.stored = !can_fuse(fusion, node, op);
    if (node->decision.stored)
        node->access = keep(fusion, (Access){.root = node, .one_to_one = true});
    if (node->decision.role == ROLE_FOLD) {
        node->access->root->decision.fold = op;
        node->access->root->decision.transposed = node->access->transposed;
    }
}

static void survey_block(Fusion *fusion, const Block *block)
{
    int position = 0;
    FOR_EACH_OP (op, block) {
        Node *node = NEW(fusion->arena, Node);
        *node = (Node){.decision.role = op_role(op), .position = position++};
        map_put(fusion->arena, &fusion->nodes, op, node);
        if (node->decision.role <= ROLE_ELEMENT)
            measure_sources(fusion, node, op);
        for (int i = 0; i < op->region_count && node->decision.role == ROLE_OPAQUE; i++)
            survey_block(fusion, op_body(op, i));
    }
}

static void decide_block(const Fusion *fusion, const Block *block)
{
    FOR_EACH_OP_REVERSED (op, block) {
        Node *node = node_of(fusion, op);
        decide(fusion, node, op);
        for (int i = 0; i < op->region_count && node->decision.role == ROLE_OPAQUE; i++)
            decide_block(fusion, op_body(op, i));
    }
}

Map decide_fusion(Arena *arena, const Op *function)
{
    Fusion fusion = {.arena = arena};
    survey_block(&fusion, op_body(function, 0));
    decide_block(&fusion, op_body(function, 0));
    return fusion.nodes;
}
