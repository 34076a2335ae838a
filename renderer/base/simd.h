// The wide types that kernels are written in: LANES floats or integers with C's operators (GNU vector
// extensions). Intrinsics appear in this header only. A comparison gives a mask: -1 where true, else 0.
//
// Every function rounds alike on every instruction set, and a lane's result never depends on another lane.
// A kernel that keeps to both gives the same bytes at any width.
#pragma once

#include "renderer/base/isa.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 4
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#else
#error "rasterd runs on x86-64 and aarch64"
#endif

#define INLINE [[gnu::always_inline]] static inline
#define UNROLLED _Pragma("GCC unroll 16")

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));
typedef uint8_t vbyte __attribute__((vector_size(4 * LANES)));
// Four floats at any width: one RGBA colour, or the samples of one pixel.
typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

typedef uint32_t uint4 __attribute__((vector_size(16)));

enum { ALL_LANES = (1 << LANES) - 1 };

// Memory, at any alignment

#define SIMD_ACCESSORS(Type)                                                                                 \
    INLINE Type Type##_load(const void *from) {                                                              \
        Type v;                                                                                              \
        memcpy(&v, from, sizeof v);                                                                          \
        return v;                                                                                            \
    }                                                                                                        \
    INLINE void Type##_store(void *to, Type v) { memcpy(to, &v, sizeof v); }
SIMD_ACCESSORS(vfloat)
SIMD_ACCESSORS(vint)
SIMD_ACCESSORS(vbyte)
SIMD_ACCESSORS(float4)

// Making and converting

INLINE vfloat splat(float x) { return x - (vfloat){0}; }
INLINE vint splat_int(int32_t x) { return x + (vint){0}; }
INLINE vint lane_numbers(void) { return vint_load((const int32_t[]){0, 1, 2, 3, 4, 5, 6, 7}); }
INLINE vfloat to_float(vint v) { return __builtin_convertvector(v, vfloat); }
// Toward zero. Like vround, for values that fit: outside that the instruction sets differ.
INLINE vint to_int(vfloat v) { return __builtin_convertvector(v, vint); }

// To the nearest integer, ties to even.
INLINE vint vround(vfloat v) {
#ifdef X86
    return (vint)X86(cvtps_epi32)(v);
#else
    return vcvtnq_s32_f32(v);
#endif
}

// Masks

// Bit i is the sign of lane i.
INLINE unsigned mask_bits(vint mask) {
#ifdef X86
    return (unsigned)X86(movemask_ps)((vfloat)mask);
#else
    return (unsigned)vaddvq_s32((mask >> 31) & (vint){1, 2, 4, 8});
#endif
}

// Takes the lowest set bit out of a mask, and returns its number.
INLINE int take_bit(unsigned *bits) {
    int lowest = __builtin_ctz(*bits);
    *bits &= *bits - 1;
    return lowest;
}

INLINE bool any(vint mask) { return mask_bits(mask) != 0; }
INLINE bool all(vint mask) { return mask_bits(mask) == ALL_LANES; }

INLINE vint pick_int(vint mask, vint yes, vint no) {
#ifdef __AVX2__
    return (vint)_mm256_blendv_ps((vfloat)no, (vfloat)yes, (vfloat)mask);
#else
    return (mask & yes) | (~mask & no);
#endif
}

INLINE vfloat pick(vint mask, vfloat yes, vfloat no) { return (vfloat)pick_int(mask, (vint)yes, (vint)no); }
// v where the mask is set, else 0.
INLINE vfloat keep(vint mask, vfloat v) { return (vfloat)(mask & (vint)v); }

// Arithmetic. vmin and vmax give b when a is NaN, so a clamp also removes NaNs.

#ifdef X86
INLINE vfloat vmin(vfloat a, vfloat b) { return X86(min_ps)(a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return X86(max_ps)(a, b); }
INLINE vfloat vsqrt(vfloat v) { return X86(sqrt_ps)(v); }
INLINE float4 float4_min(float4 a, float4 b) { return _mm_min_ps(a, b); }
INLINE float4 float4_max(float4 a, float4 b) { return _mm_max_ps(a, b); }
#else
INLINE vfloat vmin(vfloat a, vfloat b) { return pick(a < b, a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return pick(a > b, a, b); }
INLINE vfloat vsqrt(vfloat v) { return vsqrtq_f32(v); }
INLINE float4 float4_min(float4 a, float4 b) { return vmin(a, b); }
INLINE float4 float4_max(float4 a, float4 b) { return vmax(a, b); }
#endif

#ifdef __AVX2__
INLINE vint vmin_int(vint a, vint b) { return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE vint vmax_int(vint a, vint b) { return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b); }
#else
INLINE vint vmin_int(vint a, vint b) { return pick_int(a < b, a, b); }
INLINE vint vmax_int(vint a, vint b) { return pick_int(a > b, a, b); }
#endif

INLINE vfloat vabs(vfloat v) { return (vfloat)((vint)v & INT32_MAX); }
// v, negated where `sign` is negative.
INLINE vfloat vflip(vfloat v, vfloat sign) { return (vfloat)((vint)v ^ ((vint)sign & INT32_MIN)); }
INLINE vfloat vclamp(vfloat v, float low, float high) { return vmin(vmax(v, splat(low)), splat(high)); }
INLINE vfloat saturate(vfloat v) { return vclamp(v, 0, 1); }
INLINE vfloat lerp(vfloat a, vfloat b, vfloat t) { return a + (b - a) * t; }

INLINE vfloat vfloor(vfloat v) {
#if defined(__AVX2__)
    return _mm256_floor_ps(v);
#elif defined(X86)
    vfloat whole = to_float(to_int(v));
    return pick(vabs(v) < 0x1p23f, whole - keep(whole > v, splat(1)), v);
#else
    return vrndmq_f32(v);
#endif
}

// a.low * b.low + a.high * b.high, where each lane is a pair of signed 16-bit numbers.
INLINE vint dot_pairs(vint a, vint b) {
#if defined(__AVX2__)
    return (vint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(X86)
    return (vint)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

// Between lanes and records. Plain loads and shuffles beat the hardware's gathers on AMD.

#if LANES == 8
#define SHUFFLE_QUADS(a, b, i, j, k, l)                                                                      \
    __builtin_shufflevector(a, b, (i) + (i) / 4 * 4, (j) + (j) / 4 * 4, (k) + (k) / 4 * 4,                   \
                            (l) + (l) / 4 * 4, (i) + (i) / 4 * 4 + 4, (j) + (j) / 4 * 4 + 4,                 \
                            (k) + (k) / 4 * 4 + 4, (l) + (l) / 4 * 4 + 4)
// Lanes i and i + 4 share a register while they are transposed.
#define LOAD_QUADS(address, i) _mm256_loadu2_m128((const float *)address((i) + 4), (const float *)address(i))
#else
#define SHUFFLE_QUADS __builtin_shufflevector
#define LOAD_QUADS(address, i) vfloat_load(address(i))
#endif

// A record of four floats in each lane.
typedef struct vquad {
    vfloat x, y, z, w;
} vquad;

INLINE vquad transpose_quads(vfloat a, vfloat b, vfloat c, vfloat d) {
    vfloat ab_low = SHUFFLE_QUADS(a, b, 0, 4, 1, 5), ab_high = SHUFFLE_QUADS(a, b, 2, 6, 3, 7);
    vfloat cd_low = SHUFFLE_QUADS(c, d, 0, 4, 1, 5), cd_high = SHUFFLE_QUADS(c, d, 2, 6, 3, 7);
    return (vquad){SHUFFLE_QUADS(ab_low, cd_low, 0, 1, 4, 5), SHUFFLE_QUADS(ab_low, cd_low, 2, 3, 6, 7),
                   SHUFFLE_QUADS(ab_high, cd_high, 0, 1, 4, 5), SHUFFLE_QUADS(ab_high, cd_high, 2, 3, 6, 7)};
}

// `address` is a macro from a lane's number to its 16 bytes.
#define GATHER_QUADS(address)                                                                                \
    transpose_quads(LOAD_QUADS(address, 0), LOAD_QUADS(address, 1), LOAD_QUADS(address, 2),                  \
                    LOAD_QUADS(address, 3))

// The 16 bytes at record index[lane * index_step], where records are `width` 32-bit words apart.
INLINE vquad gather_quads(const void *records, size_t width, const uint32_t *index, size_t index_step) {
#define ADDRESS(lane) ((const float *)records + index[(lane) * index_step] * width)
    return GATHER_QUADS(ADDRESS);
#undef ADDRESS
}

// LANES consecutive records of 16 bytes.
INLINE vquad load_quads(const void *records) {
#define ADDRESS(lane) ((const float *)records + (ptrdiff_t)4 * (lane))
    return GATHER_QUADS(ADDRESS);
#undef ADDRESS
}

// The reverse of load_quads.
INLINE void store_quads(float4 records[LANES], vquad q) {
    vquad t = transpose_quads(q.x, q.y, q.z, q.w);
    vfloat rows[4] = {t.x, t.y, t.z, t.w};
    UNROLLED for (int i = 0; i < 4; i++) {
#if LANES == 8
        records[i] = _mm256_castps256_ps128(rows[i]);
        records[i + 4] = _mm256_extractf128_ps(rows[i], 1);
#else
        records[i] = rows[i];
#endif
    }
}

// Any 32-bit values, by their bits.
INLINE vint gather_words(const void *words, vint index) {
    typedef int32_t any_word __attribute__((may_alias));
#define WORD(lane) ((const any_word *)words)[(uint32_t)index[lane]]
#if LANES == 8
    return (vint){WORD(0), WORD(1), WORD(2), WORD(3), WORD(4), WORD(5), WORD(6), WORD(7)};
#else
    return (vint){WORD(0), WORD(1), WORD(2), WORD(3)};
#endif
#undef WORD
}

typedef struct vpair {
    vint first, second;
} vpair;

// words[index[lane]] and the word after it.
INLINE vpair gather_pairs(const uint32_t *words, const uint32_t index[LANES]) {
    typedef double vdouble __attribute__((vector_size(4 * LANES)));
    typedef double loose_double __attribute__((aligned(4), may_alias));
#define PAIR(lane) (*(const loose_double *)(words + index[lane]))
#if LANES == 8
    vfloat a = (vfloat)(vdouble){PAIR(0), PAIR(1), PAIR(4), PAIR(5)};
    vfloat b = (vfloat)(vdouble){PAIR(2), PAIR(3), PAIR(6), PAIR(7)};
#else
    vfloat a = (vfloat)(vdouble){PAIR(0), PAIR(1)}, b = (vfloat)(vdouble){PAIR(2), PAIR(3)};
#endif
#undef PAIR
    return (vpair){(vint)SHUFFLE_QUADS(a, b, 0, 2, 4, 6), (vint)SHUFFLE_QUADS(a, b, 1, 3, 5, 7)};
}

// Lane i gets v[lanes[i]].
INLINE vint permute(vint v, vint lanes) {
#ifdef __AVX2__
    return (vint)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)lanes);
#else
    return (vint){v[lanes[0]], v[lanes[1]], v[lanes[2]], v[lanes[3]]};
#endif
}

// For each mask of 8 bits, the numbers of those that are set, a nibble each from the lowest.
extern const uint32_t SET_BITS[256];

// The lanes whose bit is set, in order. Permuting by it moves them to the front.
INLINE vint compress_order(unsigned bits) {
#if LANES == 8
    return (splat_int((int32_t)SET_BITS[bits]) >> lane_numbers() * 4) & 7;
#else
    int32_t n = (int32_t)SET_BITS[bits];
    return (vint){n, n >> 4, n >> 8, n >> 12} & 3;
#endif
}

// Of a mask of lanes or samples.
INLINE unsigned bit_count(unsigned bits) {
#if LANES == 8
    return (unsigned)__builtin_popcount(bits);
#else
    return 0x4332322132212110u >> 4 * bits & 7;
#endif
}

INLINE float lanes_min(vfloat v) {
    v = vmin(v, SHUFFLE_QUADS(v, v, 2, 3, 0, 1));
    v = vmin(v, SHUFFLE_QUADS(v, v, 1, 0, 3, 2));
    return v[0] < v[LANES - 1] ? v[0] : v[LANES - 1];
}

INLINE float lanes_max(vfloat v) { return -lanes_min(-v); }

// Writes the three low bytes of each lane, 3 * LANES in all.
INLINE void store_three_bytes(uint8_t *to, vint v) {
    vbyte b = (vbyte)v;
#if LANES == 8
    b = __builtin_shufflevector(b, b, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0, 16, 17, 18, 20, 21,
                                22, 24, 25, 26, 28, 29, 30, 16, 16, 16, 16);
    __m256i packed = (__m256i)__builtin_shufflevector((vint)b, (vint)b, 0, 1, 2, 4, 5, 6, 7, 7);
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(packed));
    _mm_storel_epi64((__m128i *)(to + 16), _mm256_extracti128_si256(packed, 1));
#else
    UNROLLED for (int i = 0; i < LANES; i++) memcpy(to + 3 * i, (const uint8_t *)&b + 4 * i, 3);
#endif
}
