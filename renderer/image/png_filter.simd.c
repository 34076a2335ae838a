#include "renderer/image/png_filter.h"

#include "renderer/base/simd_bytes.h"

// Filtering. Paeth's filter is left out: on rendered pictures it deflates no better than the cheaper three.

enum {
    SAMPLE_BYTES = 32, // the same at any width of vector, and so is the choice of filter
    SAMPLE_STEP = 96,
    SAMPLE_ROW_STEP = 4,
    COST_CEILING = 4, // large differences all take about as many bits
};

INLINE vbyte differences(RowFilter filter, const uint8_t *at, const uint8_t *above, int channels) {
    vbyte left = vbyte_load(at - channels), up = vbyte_load(above);
    return vbyte_load(at) - (filter == ROW_SUB ? left : filter == ROW_UP ? up : bytes_mean(left, up));
}

static int row_cost(RowFilter filter, const uint8_t *row, size_t size, int channels) {
    vint sums = {};
    for (size_t start = channels; start + SAMPLE_BYTES <= size; start += SAMPLE_STEP)
        for (size_t x = start; x < start + SAMPLE_BYTES; x += BYTE_LANES) {
            vbyte difference = differences(filter, row + x, row + x - size, channels);
            sums += bytes_sum(bytes_min(bytes_min(difference, -difference), COST_CEILING + (vbyte){0}));
        }
    int cost = 0;
    for (int lane = 0; lane < LANES; lane++)
        cost += sums[lane];
    return cost;
}

// One filter for all the rows, so that they share their Huffman codes and repeat each other.
static RowFilter choose_filter(const Image *image, Span rows) {
    // In sixteenths. Differences from the row above repeat in the next row, which their size does not show.
    static const int handicap[] = {[ROW_SUB] = 19, [ROW_UP] = 16, [ROW_AVERAGE] = 17};
    size_t size = (size_t)image->width * image->channels;
    RowFilter best = ROW_UP;
    int64_t least = INT64_MAX;
    for (RowFilter filter = ROW_SUB; filter <= ROW_AVERAGE; filter++) {
        int64_t cost = 1;
        for (size_t y = rows.begin ? rows.begin : 1; y < rows.end; y += SAMPLE_ROW_STEP)
            cost += row_cost(filter, image->pixels + y * size, size, image->channels);
        if (cost * handicap[filter] < least)
            best = filter, least = cost * handicap[filter];
    }
    return best;
}

INLINE uint8_t difference(RowFilter filter, uint8_t value, uint8_t left, uint8_t up) {
    return value - (filter == ROW_SUB ? left : filter == ROW_UP ? up : (left + up) / 2);
}

INLINE void filter_row(RowFilter filter, const uint8_t *row, size_t size, int channels, uint8_t *to) {
    const uint8_t *above = filter == ROW_SUB ? row : row - size;
    *to++ = filter;
    size_t x = 0;
    for (; x < (size_t)channels; x++)
        to[x] = difference(filter, row[x], 0, above[x]);
    for (; x + BYTE_LANES <= size; x += BYTE_LANES)
        vbyte_store(to + x, differences(filter, row + x, above + x, channels));
    for (; x < size; x++)
        to[x] = difference(filter, row[x], row[x - channels], above[x]);
}

void KERNEL(png_filter)(const Image *image, Span rows, uint8_t *filtered) {
    RowFilter filter = choose_filter(image, rows);
    size_t size = (size_t)image->width * image->channels;
    for (size_t y = rows.begin; y < rows.end; y++, filtered += 1 + size) {
        const uint8_t *row = image->pixels + y * size;
        if (filter == ROW_SUB || y == 0)
            filter_row(ROW_SUB, row, size, image->channels, filtered);
        else if (filter == ROW_UP)
            filter_row(ROW_UP, row, size, image->channels, filtered);
        else
            filter_row(ROW_AVERAGE, row, size, image->channels, filtered);
    }
}

// Unfiltering. Each pixel waits for the one to its left, so what counts is the length of that chain.

// Whichever of the three is nearest to left + up - corner, found with two comparisons.
INLINE vpixel paeth_guess(vpixel left, vpixel up, vpixel corner) {
    vpixel pivot = (3 * corner - up) - left, low = pixel_min(left, up), high = pixel_max(left, up);
    return pixel_pick(pivot > low, pixel_pick(high > pivot, corner, low), high);
}

INLINE vpixel guess(RowFilter filter, vpixel left, vpixel up, vpixel corner) {
    switch (filter) {
    case ROW_SUB:
        return left;
    case ROW_UP:
        return up;
    case ROW_AVERAGE:
        return (left + up) >> 1;
    case ROW_PAETH:
        return paeth_guess(left, up, corner);
    default:
        return (vpixel){0};
    }
}

INLINE void unfilter_row(RowFilter filter, const uint8_t *from, int width, int channels,
                         const uint32_t *above, uint32_t *pixels) {
    uint32_t opaque = channels == 3 ? 0xFF000000 : 0;
    int x = 0;
    if (filter == ROW_PLAIN || filter == ROW_UP)
        for (; x + LANES <= width; x += LANES, from += LANES * channels) {
            vbyte bytes = channels == 3 ? (vbyte)load_three_bytes(from) : vbyte_load(from);
            if (filter == ROW_UP)
                bytes += vbyte_load(above + x);
            vint_store(pixels + x, (vint)((vuint)bytes | opaque));
        }
    vpixel left = {}, corner = {};
    for (; x < width; x++, from += channels) {
        vpixel up = pixel_load(above + x);
        left = pixel_add_bytes(pixel_load(from), guess(filter, left, up, corner));
        corner = up;
        pixels[x] = pixel_pack(left) | opaque;
    }
}

bool KERNEL(png_unfilter)(const uint8_t *filtered, int width, int channels, const uint32_t *above,
                          uint32_t *pixels) {
    UNROLLED for (RowFilter filter = 0; filter < ROW_FILTER_COUNT; filter++) {
        if (filter == filtered[0])
            unfilter_row(filter, filtered + 1, width, channels, above, pixels);
    }
    return filtered[0] < ROW_FILTER_COUNT;
}
