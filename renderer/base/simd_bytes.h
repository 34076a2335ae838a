// What the kernels of image files need beyond simd.h: arithmetic on bytes and on 16-bit numbers.
#pragma once

#include "renderer/base/simd.h"

enum { BYTE_LANES = 4 * LANES };

#if defined(__AVX2__)
#define X86_BYTES(name, a, b) X86(name)((__m256i)(a), (__m256i)(b))
#elif defined(X86)
#define X86_BYTES(name, a, b) X86(name)((__m128i)(a), (__m128i)(b))
#endif

#ifdef X86
INLINE vbyte bytes_min(vbyte a, vbyte b) { return (vbyte)X86_BYTES(min_epu8, a, b); }
// (a + b) / 2, rounded down.
INLINE vbyte bytes_mean(vbyte a, vbyte b) { return (vbyte)X86_BYTES(avg_epu8, a, b) - ((a ^ b) & 1); }
// Lanes whose sum is that of the bytes.
INLINE vint bytes_sum(vbyte v) { return (vint)X86_BYTES(sad_epu8, v, (vbyte){0}); }
#else
INLINE vbyte bytes_min(vbyte a, vbyte b) { return vminq_u8(a, b); }
INLINE vbyte bytes_mean(vbyte a, vbyte b) { return vhaddq_u8(a, b); }
INLINE vint bytes_sum(vbyte v) { return (vint)vpaddlq_u16(vpaddlq_u8(v)); }
#endif

INLINE vbyte bytes_max(vbyte a, vbyte b) { return ~bytes_min(~a, ~b); }

// Writes each lane, which is from 0 to 255, as one byte.
INLINE void store_low_bytes(uint8_t *to, vint v) {
#ifdef X86
    vint shorts = (vint)X86_BYTES(packs_epi32, v, v), bytes = (vint)X86_BYTES(packus_epi16, shorts, shorts);
    UNROLLED for (int i = 0; i < LANES; i += 4) memcpy(to + i, &(int32_t){bytes[i]}, 4);
#else
    UNROLLED for (int i = 0; i < LANES; i++) to[i] = v[i];
#endif
}

// Words 0, 2, 4 and so on, and the word after each.
INLINE vpair load_pairs(const uint32_t *words) {
    vfloat a = vfloat_load(words), b = vfloat_load(words + LANES);
#if LANES == 8
    return (vpair){(vint)__builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14),
                   (vint)__builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15)};
#else
    return (vpair){(vint)SHUFFLE_QUADS(a, b, 0, 2, 4, 6), (vint)SHUFFLE_QUADS(a, b, 1, 3, 5, 7)};
#endif
}

// Three bytes into each lane, with anything in the fourth. Reads up to BYTE_LANES bytes.
INLINE vint load_three_bytes(const uint8_t *from) {
#if LANES == 8
    vbyte b = (vbyte)_mm256_loadu2_m128i((const __m128i *)(from + 12), (const __m128i *)from);
    return (vint)__builtin_shufflevector(b, b, 0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 16, 17, 18,
                                         18, 19, 20, 21, 21, 22, 23, 24, 24, 25, 26, 27, 27);
#else
    typedef int32_t loose_int __attribute__((aligned(1), may_alias));
    return (vint){*(const loose_int *)from, *(const loose_int *)(from + 3), *(const loose_int *)(from + 6),
                  *(const loose_int *)(from + 9)};
#endif
}

// The four channels of one pixel in the low half, with room for their sums and differences.
typedef int16_t vpixel __attribute__((vector_size(16), may_alias));
typedef uint8_t vpixel_bytes __attribute__((vector_size(16), may_alias));

INLINE vpixel pixel_load(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return (vpixel)__builtin_shufflevector((vpixel_bytes)(int4){word}, (vpixel_bytes){0}, 0, 16, 1, 17, 2, 18,
                                           3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

// Modulo 256.
INLINE vpixel pixel_add_bytes(vpixel a, vpixel b) { return (vpixel)((vpixel_bytes)a + (vpixel_bytes)b); }

#ifdef X86
INLINE uint32_t pixel_pack(vpixel v) { return ((int4)_mm_packus_epi16((__m128i)v, (__m128i)v))[0]; }
INLINE vpixel pixel_min(vpixel a, vpixel b) { return (vpixel)_mm_min_epi16((__m128i)a, (__m128i)b); }
INLINE vpixel pixel_max(vpixel a, vpixel b) { return (vpixel)_mm_max_epi16((__m128i)a, (__m128i)b); }
#else
INLINE uint32_t pixel_pack(vpixel v) { return vget_lane_u32((uint32x2_t)vqmovun_s16(v), 0); }
INLINE vpixel pixel_min(vpixel a, vpixel b) { return vminq_s16(a, b); }
INLINE vpixel pixel_max(vpixel a, vpixel b) { return vmaxq_s16(a, b); }
#endif

INLINE vpixel pixel_pick(vpixel mask, vpixel yes, vpixel no) {
#ifdef __AVX2__
    return (vpixel)_mm_blendv_epi8((__m128i)no, (__m128i)yes, (__m128i)mask);
#else
    return (mask & yes) | (~mask & no);
#endif
}
