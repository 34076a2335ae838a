#include "api/import/image/block_compression.h"

#include "renderer/base/vec.h"

#include <string.h>

typedef struct BitReader {
    unsigned __int128 bits;
} BitReader;

static BitReader create_bit_reader(const uint8_t *block, size_t size) {
    BitReader reader = {};
    memcpy(&reader.bits, block, size);
    return reader;
}

// `count` is at most 8.
static unsigned read_bits(BitReader *reader, int count) {
    unsigned value = (unsigned)reader->bits & ((1u << count) - 1);
    reader->bits >>= count;
    return value;
}

// Replicates the high bits of a value of 4 to 8 bits.
static uint8_t expand_to_byte(unsigned value, int bit_count) {
    return value << (8 - bit_count) | value >> (2 * bit_count - 8);
}

// BC1 to BC5

// Only BC1 has the mode with three colours and transparent black.
static void decode_colors(const uint8_t *block, bool is_bc1, uint8_t pixels[static 16][4]) {
    uint16_t endpoints[2];
    uint32_t indices;
    memcpy(endpoints, block, sizeof endpoints);
    memcpy(&indices, block + 4, sizeof indices);
    uint8_t palette[4][4] = {};
    for (int i = 0; i < 2; i++) {
        palette[i][0] = expand_to_byte(endpoints[i] >> 11, 5);
        palette[i][1] = expand_to_byte(endpoints[i] >> 5 & 63, 6);
        palette[i][2] = expand_to_byte(endpoints[i] & 31, 5);
        palette[i][3] = 255;
    }
    bool has_four_colors = !is_bc1 || endpoints[0] > endpoints[1];
    for (int channel = 0; channel < 4; channel++) {
        int first = palette[0][channel], second = palette[1][channel];
        palette[2][channel] = has_four_colors ? (2 * first + second) / 3 : (first + second) / 2;
        palette[3][channel] = has_four_colors ? (first + 2 * second) / 3 : 0;
    }
    for (int i = 0; i < 16; i++)
        memcpy(pixels[i], palette[indices >> 2 * i & 3], 4);
}

// Decodes the 8 bytes of a BC4 block to `channel`.
static void decode_channel(const uint8_t *block, bool is_signed, int channel, uint8_t pixels[static 16][4]) {
    uint8_t palette[8] = {[7] = 255};
    int first = palette[0] = block[0] ^ (is_signed ? 0x80 : 0);
    int second = palette[1] = block[1] ^ (is_signed ? 0x80 : 0);
    int step_count = first > second ? 7 : 5;
    for (int step = 1; step < step_count; step++)
        palette[1 + step] = ((step_count - step) * first + step * second) / step_count;
    uint64_t indices = 0;
    memcpy(&indices, block + 2, 6);
    for (int i = 0; i < 16; i++)
        pixels[i][channel] = palette[indices >> 3 * i & 7];
}

void decode_bc1(const uint8_t *block, uint8_t pixels[static 16][4]) { decode_colors(block, true, pixels); }

void decode_bc2(const uint8_t *block, uint8_t pixels[static 16][4]) {
    decode_colors(block + 8, false, pixels);
    for (int i = 0; i < 16; i++)
        pixels[i][3] = expand_to_byte(block[i / 2] >> 4 * (i % 2) & 15, 4);
}

void decode_bc3(const uint8_t *block, uint8_t pixels[static 16][4]) {
    decode_colors(block + 8, false, pixels);
    decode_channel(block, false, 3, pixels);
}

static void decode_grey(const uint8_t *block, bool is_signed, uint8_t pixels[static 16][4]) {
    decode_channel(block, is_signed, 0, pixels);
    for (int i = 0; i < 16; i++) {
        pixels[i][1] = pixels[i][2] = pixels[i][0];
        pixels[i][3] = 255;
    }
}

void decode_bc4(const uint8_t *block, uint8_t pixels[static 16][4]) { decode_grey(block, false, pixels); }
void decode_bc4_signed(const uint8_t *block, uint8_t pixels[static 16][4]) {
    decode_grey(block, true, pixels);
}

void reconstruct_normal_z(uint8_t pixel[static 4]) {
    float x = pixel[0] - 127.5f, y = pixel[1] - 127.5f, z_squared = 127.5f * 127.5f - x * x - y * y;
    pixel[2] = (uint8_t)(128 + sqrtf(MAX(z_squared, 0)));
}

static void decode_normals(const uint8_t *block, bool is_signed, uint8_t pixels[static 16][4]) {
    decode_channel(block, is_signed, 0, pixels);
    decode_channel(block + 8, is_signed, 1, pixels);
    for (int i = 0; i < 16; i++) {
        reconstruct_normal_z(pixels[i]);
        pixels[i][3] = 255;
    }
}

void decode_bc5(const uint8_t *block, uint8_t pixels[static 16][4]) { decode_normals(block, false, pixels); }
void decode_bc5_signed(const uint8_t *block, uint8_t pixels[static 16][4]) {
    decode_normals(block, true, pixels);
}

// BC7

typedef struct Bc7Mode {
    uint8_t subset_count;
    // The widths of the fields, in the order of the bit stream.
    uint8_t partition_bits, rotation_bits, selector_bits, color_bits, alpha_bits, endpoint_p_bits,
        shared_p_bits, index_bits[2];
} Bc7Mode;

static const Bc7Mode BC7_MODES[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, {3, 0}}, {2, 6, 0, 0, 6, 0, 0, 1, {3, 0}}, {3, 6, 0, 0, 5, 0, 0, 0, {2, 0}},
    {2, 6, 0, 0, 7, 0, 1, 0, {2, 0}}, {1, 0, 2, 1, 5, 6, 0, 0, {2, 3}}, {1, 0, 2, 0, 7, 8, 0, 0, {2, 2}},
    {1, 0, 0, 0, 7, 7, 1, 0, {4, 0}}, {2, 6, 0, 0, 5, 5, 1, 0, {2, 0}},
};

// By partition: the subset of each pixel, from the lowest bits.
static const uint16_t TWO_SUBSETS[64] = {
    0xCCCC, 0x8888, 0xEEEE, 0xECC8, 0xC880, 0xFEEC, 0xFEC8, 0xEC80, 0xC800, 0xFFEC, 0xFE80, 0xE800, 0xFFE8,
    0xFF00, 0xFFF0, 0xF000, 0xF710, 0x008E, 0x7100, 0x08CE, 0x008C, 0x7310, 0x3100, 0x8CCE, 0x088C, 0x3110,
    0x6666, 0x366C, 0x17E8, 0x0FF0, 0x718E, 0x399C, 0xAAAA, 0xF0F0, 0x5A5A, 0x33CC, 0x3C3C, 0x55AA, 0x9696,
    0xA55A, 0x73CE, 0x13C8, 0x324C, 0x3BDC, 0x6996, 0xC33C, 0x9966, 0x0660, 0x0272, 0x04E4, 0x4E40, 0x2720,
    0xC936, 0x936C, 0x39C6, 0x639C, 0x9336, 0x9CC6, 0x817E, 0xE718, 0xCCF0, 0x0FCC, 0x7744, 0xEE22};
static const uint32_t THREE_SUBSETS[64] = {
    0xAA685050, 0x6A5A5040, 0x5A5A4200, 0x5450A0A8, 0xA5A50000, 0xA0A05050, 0x5555A0A0, 0x5A5A5050,
    0xAA550000, 0xAA555500, 0xAAAA5500, 0x90909090, 0x94949494, 0xA4A4A4A4, 0xA9A59450, 0x2A0A4250,
    0xA5945040, 0x0A425054, 0xA5A5A500, 0x55A0A0A0, 0xA8A85454, 0x6A6A4040, 0xA4A45000, 0x1A1A0500,
    0x0050A4A4, 0xAAA59090, 0x14696914, 0x69691400, 0xA08585A0, 0xAA821414, 0x50A4A450, 0x6A5A0200,
    0xA9A58000, 0x5090A0A8, 0xA8A09050, 0x24242424, 0x00AA5500, 0x24924924, 0x24499224, 0x50A50A50,
    0x500AA550, 0xAAAA4444, 0x66660000, 0xA5A0A5A0, 0x50A050A0, 0x69286928, 0x44AAAA44, 0x66666600,
    0xAA444444, 0x54A854A8, 0x95809580, 0x96969600, 0xA85454A8, 0x80959580, 0xAA141414, 0x96960000,
    0xAAAA1414, 0xA05050A0, 0xA0A5A5A0, 0x96000000, 0x40804080, 0xA9A8A9A8, 0xAAAAAA44, 0x2A4A5254};

// By partition: the anchor pixel, whose index has one bit less, of subset 1 of two, and of subsets 1 and 2 of
// three. That of subset 0 is pixel 0.
static const uint8_t ANCHORS[3][64] = {
    {15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2,  8, 2, 2, 8,
     8,  15, 2,  8,  2,  2,  8,  8,  2,  2,  15, 15, 6,  8,  2,  8,  15, 15, 2, 8, 2, 2,
     2,  15, 15, 6,  6,  2,  6,  8,  15, 15, 2,  2,  15, 15, 15, 15, 15, 2,  2, 15},
    {3,  3,  15, 15, 8, 3,  15, 15, 8,  8,  6, 6,  6, 5,  3, 3,  3,  3,  8,  15, 3,  3,
     6,  10, 5,  8,  8, 6,  8,  5,  15, 15, 8, 15, 3, 5,  6, 10, 8,  15, 15, 3,  15, 5,
     15, 15, 15, 15, 3, 15, 5,  5,  5,  8,  5, 10, 5, 10, 8, 13, 15, 12, 3,  3},
    {15, 8, 8, 3,  15, 15, 3,  8,  15, 15, 15, 15, 15, 15, 15, 8,  15, 8,  15, 3,  15, 8,
     15, 8, 3, 15, 6,  10, 15, 15, 10, 8,  15, 3,  15, 10, 10, 8,  9,  10, 6,  15, 8,  15,
     3,  6, 6, 8,  15, 3,  15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 3,  15, 15, 8},
};

// By the width of an index: the weight of the second endpoint, out of 64.
static const uint8_t WEIGHTS[5][16] = {[2] = {0, 21, 43, 64},
                                       [3] = {0, 9, 18, 27, 37, 46, 55, 64},
                                       [4] = {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64}};

static void read_endpoints(BitReader *reader, const Bc7Mode *mode, uint8_t endpoints[static 6][4]) {
    int count = 2 * mode->subset_count, p_bit_count = mode->endpoint_p_bits + mode->shared_p_bits;
    const int widths[4] = {mode->color_bits, mode->color_bits, mode->color_bits, mode->alpha_bits};
    for (int channel = 0; channel < 4; channel++)
        for (int i = 0; i < count; i++)
            endpoints[i][channel] = read_bits(reader, widths[channel]);
    unsigned p_bit = 0;
    for (int i = 0; i < count; i++) {
        if (mode->endpoint_p_bits || i % 2 == 0)
            p_bit = read_bits(reader, p_bit_count);
        for (int channel = 0; channel < 4; channel++)
            endpoints[i][channel] = widths[channel] == 0
                                        ? 255
                                        : expand_to_byte(endpoints[i][channel] << p_bit_count | p_bit,
                                                         widths[channel] + p_bit_count);
    }
}

static void read_weights(BitReader *reader, int index_bits, unsigned anchor_mask,
                         uint8_t weights[static 16]) {
    for (int i = 0; i < 16; i++)
        weights[i] = WEIGHTS[index_bits][read_bits(reader, index_bits - (int)(anchor_mask >> i & 1))];
}

void decode_bc7(const uint8_t *block, uint8_t pixels[static 16][4]) {
    if (block[0] == 0) { // the reserved mode
        memset(pixels, 0, 16 * sizeof *pixels);
        return;
    }
    BitReader reader = create_bit_reader(block, 16);
    int mode_index = __builtin_ctz(block[0]);
    const Bc7Mode *mode = &BC7_MODES[mode_index];
    read_bits(&reader, mode_index + 1);
    unsigned partition = read_bits(&reader, mode->partition_bits);
    unsigned rotation = read_bits(&reader, mode->rotation_bits);
    unsigned selector = read_bits(&reader, mode->selector_bits);
    uint8_t endpoints[6][4] = {}, weights[2][16];
    read_endpoints(&reader, mode, endpoints);

    unsigned anchor_mask = 1;
    for (int subset = 1; subset < mode->subset_count; subset++)
        anchor_mask |= 1u << ANCHORS[mode->subset_count + subset - 3][partition];
    read_weights(&reader, mode->index_bits[0], anchor_mask, weights[0]);
    if (mode->index_bits[1])
        read_weights(&reader, mode->index_bits[1], anchor_mask, weights[1]);
    const uint8_t *color_weights = weights[selector],
                  *alpha_weights = weights[mode->index_bits[1] && !selector];

    for (int i = 0; i < 16; i++) {
        size_t subset = mode->subset_count == 3   ? THREE_SUBSETS[partition] >> 2 * i & 3
                        : mode->subset_count == 2 ? TWO_SUBSETS[partition] >> i & 1
                                                  : 0;
        for (int channel = 0; channel < 4; channel++) {
            int weight = channel < 3 ? color_weights[i] : alpha_weights[i];
            pixels[i][channel] = ((64 - weight) * endpoints[2 * subset][channel] +
                                  weight * endpoints[2 * subset + 1][channel] + 32) >>
                                 6;
        }
        if (rotation) { // swaps alpha with a colour channel
            uint8_t alpha = pixels[i][3];
            pixels[i][3] = pixels[i][rotation - 1];
            pixels[i][rotation - 1] = alpha;
        }
    }
}
