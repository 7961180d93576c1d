/* What each element-wise op does to one element. Floats are computed in double and rounded once. */
#include <math.h>

#include "dialect/ops.h"
#include "eval/scalar.h"

typedef enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 } Order;

static const struct {
    const char *name;
    unsigned orders;
} DIRECTIONS[] = {
    {"EQ", ORDER_EQUAL},   {"NE", ORDER_LESS | ORDER_GREATER | ORDER_NONE},
    {"LT", ORDER_LESS},    {"LE", ORDER_LESS | ORDER_EQUAL},
    {"GT", ORDER_GREATER}, {"GE", ORDER_GREATER | ORDER_EQUAL},
};

ScalarOp scalar_op(const Op *op, const Type *last_operand, const Type *result)
{
    ScalarOp scalar = {op->kind, scalar_type(last_operand), scalar_type(result)};
    if (op->kind == OP_COMPARE) {
        for (int i = 0; i < COUNT_OF(DIRECTIONS); i++)
            if (strcmp(op_string(op, "comparison_direction"), DIRECTIONS[i].name) == 0)
                scalar.accepted_orders = DIRECTIONS[i].orders;
        scalar.total_order = strcmp(op_string(op, "compare_type"), "TOTALORDER") == 0;
    } else if (op->kind == OP_REDUCE_PRECISION) {
        scalar.exponent_bits = op_integer(op, "exponent_bits", 0);
        scalar.mantissa_bits = op_integer(op, "mantissa_bits", 0);
    }
    return scalar;
}

bool scalar_op_is_defined(const ScalarOp *op)
{
    return op->kind != OP_REMAINDER || op->operand.domain != DOMAIN_COMPLEX;
}

#define ORDER_OF(a, b) ((a) < (b) ? ORDER_LESS : (a) > (b) ? ORDER_GREATER : (a) == (b) ? ORDER_EQUAL : ORDER_NONE)

static int64_t total_order_key(Scalar value)
{
    return value.integer < 0 ? value.integer ^ INT64_MAX : value.integer;
}

static Order order(const ScalarOp *op, Scalar a, Scalar b)
{
    switch (op->operand.domain) {
    case DOMAIN_UNSIGNED: return ORDER_OF((uint64_t)a.integer, (uint64_t)b.integer);
    case DOMAIN_REAL:
        return op->total_order ? ORDER_OF(total_order_key(a), total_order_key(b)) : ORDER_OF(a.real, b.real);
    case DOMAIN_COMPLEX: return a.real == b.real ? ORDER_OF(a.parts[1], b.parts[1]) : ORDER_OF(a.real, b.real);
    default: return ORDER_OF(a.integer, b.integer);
    }
}

/* The maximum or the minimum. Of floats, as IEEE 754-2019 has them: NaN wins, and -0 is less than +0. */
static Scalar extremum(const ScalarOp *op, Order wanted, Scalar a, Scalar b)
{
    Order found = order(op, a, b);
    if (op->operand.domain == DOMAIN_REAL && found == ORDER_NONE)
        return isnan(a.real) ? a : b;
    if (op->operand.domain == DOMAIN_REAL && found == ORDER_EQUAL)
        found = signbit(a.real) ? ORDER_LESS : ORDER_GREATER;
    return found == wanted ? a : b;
}

static uint64_t integer_power(bool is_signed, uint64_t base, uint64_t exponent)
{
    bool unit = base == 1 || base == UINT64_MAX;
    if (is_signed && (int64_t)exponent < 0 && !unit)
        return 0;
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            power *= base;
    return power;
}

/* As in XLA nothing traps: x / 0 has all bits set, and the least integer over -1 wraps round. */
static uint64_t integer_quotient(bool is_signed, uint64_t a, uint64_t b)
{
    if (b == 0)
        return UINT64_MAX;
    if (!is_signed)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply_integer(const ScalarOp *op, uint64_t a, uint64_t b)
{
    bool is_signed = op->operand.domain == DOMAIN_SIGNED, negative = is_signed && (int64_t)a < 0;
    uint64_t bits = (uint64_t)op->operand.bits, unused = 64 - bits, mask = UINT64_MAX >> unused;
    switch (op->kind) {
    case OP_ABS: return negative ? -a : a;
    case OP_ADD: return a + b;
    case OP_AND: return a & b;
    case OP_COUNT_LEADING_ZEROS: return a ? (uint64_t)__builtin_clzll(a << unused) : bits;
    case OP_DIVIDE: return integer_quotient(is_signed, a, b);
    case OP_MULTIPLY: return a * b;
    case OP_NEGATE: return -a;
    case OP_NOT: return a ^ mask;
    case OP_OR: return a | b;
    case OP_POPCNT: return (uint64_t)__builtin_popcountll(a & mask);
    case OP_POWER: return integer_power(is_signed, a, b);
    case OP_REMAINDER: return a - integer_quotient(is_signed, a, b) * b;
    case OP_SHIFT_LEFT: return b < bits ? a << b : 0;
    case OP_SHIFT_RIGHT_ARITHMETIC: return (uint64_t)((int64_t)(a << unused) >> (b < bits ? b + unused : 63));
    case OP_SHIFT_RIGHT_LOGICAL: return b < bits ? (a & mask) >> b : 0;
    case OP_SIGN: return negative ? UINT64_MAX : a != 0;
    case OP_SUBTRACT: return a - b;
    case OP_XOR: return a ^ b;
    default: assert(!"the verifier admits no integers here"); return 0;
    }
}

/* Rounds to nearest even on the type's own bits. What the narrower exponent cannot hold becomes infinity or zero. */
static double reduce_precision(const ScalarOp *op, double value)
{
    FloatKind kind = op->operand.float_kind;
    const FloatFormat *format = float_format(kind);
    /* A format without a mantissa has no way to write NaN. */
    if (!isfinite(value))
        return isnan(value) && op->mantissa_bits == 0 ? INFINITY : value;
    double magnitude = fabs(value);
    if (op->mantissa_bits < format->mantissa_bits) {
        uint64_t bits = float_encode(kind, magnitude);
        uint64_t unit = UINT64_C(1) << (format->mantissa_bits - op->mantissa_bits);
        bits = (bits + unit / 2 - 1 + (bits & unit ? 1 : 0)) & ~(unit - 1);
        magnitude = bits >> (format->bits - 1) ? INFINITY : float_decode(kind, bits);
    }
    if (op->exponent_bits < format->exponent_bits) {
        int bias = (1 << (op->exponent_bits - 1)) - 1;
        magnitude = magnitude >= ldexp(2, bias) ? INFINITY : magnitude < ldexp(2, -bias) ? 0 : magnitude;
    }
    return copysign(magnitude, value);
}

static double logistic_of_real(double x)
{
    return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x));
}

static double rsqrt_of_real(double x)
{
    return 1 / sqrt(x);
}

/* These two avoid the cancellation near zero that is their reason to exist. */
static double complex accurate_cexpm1(double complex z)
{
    if (!(cabs(z) < 1))
        return cexp(z) - 1;
    double x = creal(z), y = cimag(z), half_sine = sin(y / 2);
    return __builtin_complex(expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y));
}

static double complex accurate_clog1p(double complex z)
{
    if (!(cabs(z) < 0.5))
        return clog(z + 1.0); /* Clang would make an integer complex, and lose the sign of a zero */
    double x = creal(z), y = cimag(z);
    return __builtin_complex(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x));
}

static double complex principal_cbrt(double complex z)
{
    return cbrt(cabs(z)) * cexp(I * (carg(z) / 3));
}

static double complex logistic_of_complex(double complex z)
{
    return 1 / (1 + cexp(-z));
}

static double complex rsqrt_of_complex(double complex z)
{
    return 1 / csqrt(z);
}

static const struct {
    double (*of_real)(double x);
    double complex (*of_complex)(double complex z);
} FUNCTIONS[] = {
#define FUNCTION(id, name, of_real, of_complex, ...) [OP_##id] = {of_real, of_complex},
#include "dialect/stablehlo/functions.def"
};

static double apply_real(const ScalarOp *op, double a, double b)
{
    switch (op->kind) {
    case OP_ABS: return fabs(a);
    case OP_ADD: return a + b;
    case OP_ATAN2: return atan2(a, b);
    case OP_CEIL: return ceil(a);
    case OP_DIVIDE: return a / b;
    case OP_FLOOR: return floor(a);
    case OP_IMAG: return 0;
    case OP_MULTIPLY: return a * b;
    case OP_NEGATE: return -a;
    case OP_POWER: return pow(a, b);
    case OP_REAL: return a;
    case OP_REDUCE_PRECISION: return reduce_precision(op, a);
    case OP_REMAINDER: return fmod(a, b);
    case OP_ROUND_NEAREST_AFZ: return round(a);
    case OP_ROUND_NEAREST_EVEN: return nearbyint(a);
    case OP_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case OP_SUBTRACT: return a - b;
    default: assert(op->kind < COUNT_OF(FUNCTIONS)); return FUNCTIONS[op->kind].of_real(a);
    }
}

static double complex complex_sign(double complex z)
{
    if (isnan(creal(z)) || isnan(cimag(z)))
        return __builtin_complex((double)NAN, (double)NAN);
    return z == 0 ? z : z / cabs(z);
}

/* An op whose result is real leaves it in the real part. */
static double complex apply_complex(const ScalarOp *op, double complex a, double complex b)
{
    switch (op->kind) {
    case OP_ABS: return cabs(a);
    case OP_ADD: return a + b;
    case OP_ATAN2: return -I * clog((b + I * a) / csqrt(a * a + b * b));
    case OP_DIVIDE: return a / b;
    case OP_IMAG: return cimag(a);
    case OP_MULTIPLY: return a * b;
    case OP_NEGATE: return -a;
    case OP_POWER: return b == 0 ? 1 : cpow(a, b);
    case OP_REAL: return creal(a);
    case OP_SIGN: return complex_sign(a);
    case OP_SUBTRACT: return a - b;
    default: assert(op->kind < COUNT_OF(FUNCTIONS)); return FUNCTIONS[op->kind].of_complex(a);
    }
}

Scalar scalar_apply(const ScalarOp *op, const Scalar *operands)
{
    Scalar a = operands[0], b = operands[1];
    switch (op->kind) {
    case OP_CLAMP: return extremum(op, ORDER_LESS, extremum(op, ORDER_GREATER, b, a), operands[2]);
    case OP_COMPARE: return (Scalar){.integer = (order(op, a, b) & op->accepted_orders) != 0};
    case OP_COMPLEX: return (Scalar){.parts = {a.real, b.real}};
    case OP_CONVERT: return scalar_convert(&op->operand, &op->result, a);
    case OP_IS_FINITE: return (Scalar){.integer = isfinite(a.real) != 0};
    case OP_MAXIMUM: return extremum(op, ORDER_GREATER, a, b);
    case OP_MINIMUM: return extremum(op, ORDER_LESS, a, b);
    case OP_SELECT: return a.integer ? b : operands[2];
    default: break;
    }
    switch (op->operand.domain) {
    case DOMAIN_REAL: return (Scalar){.real = apply_real(op, a.real, b.real)};
    case DOMAIN_COMPLEX: return scalar_from_complex(apply_complex(op, scalar_complex(a), scalar_complex(b)));
    default: return (Scalar){.integer = (int64_t)apply_integer(op, (uint64_t)a.integer, (uint64_t)b.integer)};
    }
}
