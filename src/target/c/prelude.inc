#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__FAST_MATH__) || (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#error "This code needs a little-endian processor and IEEE arithmetic, without -ffast-math."
#endif

/* The math functions count on each rounding; fused operations are asked for by name. The kernels are ordered to fit the
 * registers, which GCC would undo by moving each value to its use. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-tree-ter")
#endif

/* Define HAS_VECTORS as 0 for plain C. */
#if !defined(HAS_VECTORS) && (defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 9))
#define HAS_VECTORS 1
#elif !defined(HAS_VECTORS)
#define HAS_VECTORS 0
#endif

#if HAS_VECTORS && defined(__AVX2__) && defined(__FMA__)
#define HAS_AVX2 1
#include <immintrin.h>
#else
#define HAS_AVX2 0
#endif

#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define INLINE static inline __attribute__((always_inline))
#define KERNEL static __attribute__((noinline))
#else
#define INLINE static inline
#define KERNEL static
#endif
#define ROUTINE static

/* A statement for each i below the count. Compilers take far longer over as many loops. */
#define REPEAT(count, ...) REPEAT_##count(__VA_ARGS__)
#define WITH_I(value, ...)                                                                                             \
    {                                                                                                                  \
        enum { i = (value) };                                                                                          \
        __VA_ARGS__;                                                                                                   \
    }
#define REPEAT_1(...) WITH_I(0, __VA_ARGS__)
#define REPEAT_2(...) REPEAT_1(__VA_ARGS__) WITH_I(1, __VA_ARGS__)
#define REPEAT_3(...) REPEAT_2(__VA_ARGS__) WITH_I(2, __VA_ARGS__)
#define REPEAT_4(...) REPEAT_3(__VA_ARGS__) WITH_I(3, __VA_ARGS__)
#define REPEAT_5(...) REPEAT_4(__VA_ARGS__) WITH_I(4, __VA_ARGS__)
#define REPEAT_6(...) REPEAT_5(__VA_ARGS__) WITH_I(5, __VA_ARGS__)
#define REPEAT_7(...) REPEAT_6(__VA_ARGS__) WITH_I(6, __VA_ARGS__)
#define REPEAT_8(...) REPEAT_7(__VA_ARGS__) WITH_I(7, __VA_ARGS__)

/* A vector is made of parts that fit a register: one with AVX2, else one for each 16 bytes. */
#define DEFINE_PART(Vector, Lane, bytes)                                                                               \
    typedef Lane Vector##_part __attribute__((vector_size(bytes)));                                                    \
    typedef Vector##_part Vector##_unaligned __attribute__((aligned(1), may_alias))
#if HAS_AVX2
#define DEFINE_VECTOR(Vector, Lane, count)                                                                             \
    DEFINE_PART(Vector, Lane, sizeof(Lane) * (count));                                                                 \
    typedef Vector##_part Vector
#define LANE(vector, lane) (vector)[lane]
#define PART(vector) (vector)
#define FOR_PARTS(count, ...) REPEAT_1(__VA_ARGS__)
#elif HAS_VECTORS
#define DEFINE_VECTOR(Vector, Lane, count)                                                                             \
    DEFINE_PART(Vector, Lane, 16);                                                                                     \
    typedef struct {                                                                                                   \
        Vector##_part parts[sizeof(Lane) * (count) / 16];                                                              \
    } Vector
#define PART_LANES(vector) (16 / sizeof(vector).parts[0][0])
#define LANE(vector, lane) (vector).parts[(lane) / PART_LANES(vector)][(lane) % PART_LANES(vector)]
#define PART(vector) (vector).parts[i]
#define FOR_PARTS REPEAT
#else
#define DEFINE_VECTOR(Vector, Lane, count)                                                                             \
    typedef struct {                                                                                                   \
        Lane lanes[count];                                                                                             \
    } Vector
#define LANE(vector, lane) (vector).lanes[lane]
#endif

#define CHOOSE(mask, yes, no) (((mask) & (yes)) | (~(mask) & (no)))
#define RETURN_PARTS(Vector, count, value)                                                                             \
    Vector result;                                                                                                     \
    FOR_PARTS(count, PART(result) = (value)) return result
#define RETURN_LANES(Vector, count, value)                                                                             \
    Vector result = {0};                                                                                               \
    REPEAT(count, LANE(result, i) = (value)) return result

typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;

/* Kernels hold addresses as u64, and reach memory at any alignment. */
#define ADDRESS(pointer) ((u64)(uintptr_t)(pointer))
#define POINTER(address) ((void *)(uintptr_t)(address))
#define RUN_ROUTINE(routine, captures, begin, end, scratch)                                                            \
    routine(POINTER(captures), (s64)(begin), (s64)(end), POINTER(scratch))

#define DEFINE_ACCESS(Stored, Value)                                                                                   \
    INLINE Value load_##Stored(u64 at)                                                                                 \
    {                                                                                                                  \
        Stored stored;                                                                                                 \
        memcpy(&stored, POINTER(at), sizeof stored);                                                                   \
        return (Value)stored;                                                                                          \
    }                                                                                                                  \
    INLINE void store_##Stored(u64 at, Value value)                                                                    \
    {                                                                                                                  \
        memcpy(POINTER(at), &(Stored){(Stored)value}, sizeof(Stored));                                                 \
    }

#define DEFINE_BITS(Float, Bits)                                                                                       \
    INLINE Bits bits_of_##Float(Float value)                                                                           \
    {                                                                                                                  \
        Bits bits;                                                                                                     \
        memcpy(&bits, &value, sizeof bits);                                                                            \
        return bits;                                                                                                   \
    }                                                                                                                  \
    INLINE Float Float##_from_bits(Bits bits)                                                                          \
    {                                                                                                                  \
        Float value;                                                                                                   \
        memcpy(&value, &bits, sizeof value);                                                                           \
        return value;                                                                                                  \
    }

DEFINE_ACCESS(s8, u32)
DEFINE_ACCESS(u8, u32)
DEFINE_ACCESS(s16, u32)
DEFINE_ACCESS(u16, u32)
DEFINE_ACCESS(u32, u32)
DEFINE_ACCESS(u64, u64)
DEFINE_ACCESS(f32, f32)
DEFINE_ACCESS(f64, f64)
DEFINE_BITS(f32, u32)
DEFINE_BITS(f64, u64)

INLINE u32 load_s8_pair(u64 at)
{
    return (load_s8(at) & 0xFFFFU) | load_s8(at + 1) << 16;
}

#if HAS_AVX2
#define load_4_bytes(at) _mm_cvtsi32_si128((s32)load_u32(at))
#define load_8_bytes(at) _mm_loadl_epi64(POINTER(at))
#define load_16_bytes(at) _mm_loadu_si128(POINTER(at))

INLINE void store_low_8_bits(u64 at, __m256i value)
{
    __m256i halves = _mm256_shuffle_epi8(value, _mm256_set1_epi32(0x0C080400));
    _mm_storel_epi64(POINTER(at),
                     _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

INLINE void store_low_16_bits(u64 at, __m256i value)
{
    __m256i low = _mm256_and_si256(value, _mm256_set1_epi32(0xFFFF));
    _mm_storeu_si128(POINTER(at), _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}
#endif

/* FUSED rounds once; an f64 holds the product of two f32 exactly. MULTIPLY_ADD does whatever is fastest. */
#define FUSED_f64 fma
#if defined(FP_FAST_FMA) || defined(__FMA__) || defined(__aarch64__)
#define FUSED_f32 fmaf
#define MULTIPLY_ADD_f32 fmaf
#define MULTIPLY_ADD_f64 fma
#else
#define FUSED_f32(a, b, c) ((f32)((f64)(a) * (b) + (c)))
#define MULTIPLY_ADD_f32(a, b, c) ((a) * (b) + (c))
#define MULTIPLY_ADD_f64 MULTIPLY_ADD_f32
#endif

/* The same for parts of vectors. */
#if HAS_VECTORS && defined(__aarch64__)
#include <arm_neon.h>
#define MULTIPLY_ADD_ps(a, b, c) vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b))
#define MULTIPLY_ADD_pd(a, b, c) vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b))
#else
#define MULTIPLY_ADD_ps(a, b, c) ((a) * (b) + (c))
#define MULTIPLY_ADD_pd MULTIPLY_ADD_ps
#endif

static inline u64 high_half_of_product(u64 a, u64 b)
{
    u64 a_low = (u32)a, a_high = a >> 32, b_low = (u32)b, b_high = b >> 32;
    u64 middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (u32)middle) >> 32);
}

static inline u32 half_from_f32(f32 value)
{
    u32 sign = bits_of_f32(value) >> 16 & 0x8000U, magnitude = bits_of_f32(value) & 0x7FFFFFFFU;
    if (magnitude > 0x7F800000U)
        return sign | 0x7E00U | (magnitude >> 13 & 0x3FFU);
    if (magnitude >= 0x47800000U)
        return sign | 0x7C00U;
    if (magnitude < 0x38800000U) /* subnormal: the addition rounds to units of 2^-24 */
        return sign | (bits_of_f32(fabsf(value) + 0.5F) & 0xFFFFU);
    return sign | (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
}

static inline f32 f32_from_half(u32 half)
{
    u32 sign = (half & 0x8000U) << 16, magnitude = half & 0x7FFFU;
    if (magnitude >= 0x7C00U)
        return f32_from_bits(sign | magnitude << 13 | (magnitude > 0x7C00U ? 0x7FC00000U : 0x7F800000U));
    return f32_from_bits(
        sign | (magnitude < 0x400U ? bits_of_f32((f32)magnitude * 0x1p-24F) : (magnitude << 13) + 0x38000000U));
}
