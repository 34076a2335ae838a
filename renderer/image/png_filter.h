// PNG's row filters, which store each byte as its difference from a guess made of its neighbours.
#pragma once

#include "renderer/base/work.h"
#include "renderer/image/image.h"

typedef enum RowFilter { ROW_PLAIN, ROW_SUB, ROW_UP, ROW_AVERAGE, ROW_PAETH, ROW_FILTER_COUNT } RowFilter;

// A filtered row is the number of its filter, then the differences.
static inline size_t filtered_row_size(int width, int channels) { return 1 + (size_t)width * channels; }

// Filters some rows of an image, with the filter that suits them best.
typedef void PngFilter(const Image *image, Span rows, uint8_t *filtered);
KERNEL_ENTRY(PngFilter, png_filter);

// Restores a row of 3 or 4 channels as RGBA, given the row above it as RGBA (zeros above the first). Reads up
// to UNFILTER_OVERREAD bytes past the filtered row. False if there is no such filter.
enum { UNFILTER_OVERREAD = 32 };
typedef bool PngUnfilter(const uint8_t *filtered, int width, int channels, const uint32_t *above,
                         uint32_t *pixels);
KERNEL_ENTRY(PngUnfilter, png_unfilter);
