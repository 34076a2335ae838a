#include "api/import/common/parts.h"
#include "api/import/stl/facets.h"
#include "api/import/stl/stl.h"

#include <stdatomic.h>

enum {
    TITLE_SIZE = 80,
    HEADER_SIZE = 84,
    RECORD_SIZE = 50, // a normal, three corners, and a 16-bit attribute that may be a colour
    CORNERS_OFFSET = 12,
    CORNER_SIZE = 12,
    ATTRIBUTE_OFFSET = 48,
    COLOR_FLAG = 0x8000,
    SNIFFED_RECORDS = 32,
    RECORDS_PER_TASK = 1 << 15,
};

typedef struct BinaryStl {
    const uint8_t *records;
    atomic_uint any_bits, all_bits; // the OR and the AND of all attributes
    bool is_red_lowest;             // else blue has the low five bits
    unsigned color_flag;            // the value of that bit in a facet that has its own colour
} BinaryStl;

static uint32_t get_declared_count(Bytes file) {
    uint32_t count;
    memcpy(&count, file.data + TITLE_SIZE, sizeof count);
    return count;
}

// Whether nearly all coordinates of the first records have a plausible magnitude, and not all are 0.
static bool are_records_plausible(const uint8_t *records, size_t count) {
    size_t implausible_count = 0, zero_count = 0;
    count = MIN(count, SNIFFED_RECORDS);
    for (size_t i = 0; i < count; i++) {
        float values[9];
        memcpy(values, records + i * RECORD_SIZE + CORNERS_OFFSET, sizeof values);
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            zero_count += values[j] == 0;
            implausible_count += values[j] != 0 && !(fabsf(values[j]) > 1e-20f && fabsf(values[j]) < 1e12f);
        }
    }
    return implausible_count <= count && zero_count < 9 * count;
}

static bool is_printable_title(const uint8_t *title) {
    for (size_t i = 0; i < TITLE_SIZE; i++)
        if (title[i] != 0 && (title[i] < ' ' || title[i] > '~'))
            return false;
    return true;
}

bool stl_has_exact_size(Bytes file) {
    return file.size >= HEADER_SIZE &&
           file.size == HEADER_SIZE + (size_t)get_declared_count(file) * RECORD_SIZE;
}

// Many binary titles start with "solid", so this tests the count's high byte: text has none below a tab.
bool stl_is_binary(Bytes file) {
    if (stl_has_exact_size(file))
        return true;
    if (file.size < HEADER_SIZE || file.data[HEADER_SIZE - 1] >= '\t')
        return false;
    size_t declared_count = get_declared_count(file), record_count = (file.size - HEADER_SIZE) / RECORD_SIZE;
    if (record_count == 0)
        return declared_count > 0 && file.data[HEADER_SIZE - 1] == 0 && is_printable_title(file.data);
    if (declared_count == 0 && file.size != HEADER_SIZE + record_count * RECORD_SIZE)
        return false;
    return are_records_plausible(file.data + HEADER_SIZE,
                                 declared_count > 0 ? MIN(declared_count, record_count) : record_count);
}

static unsigned get_attribute(const BinaryStl *stl, size_t facet) {
    const uint8_t *bytes = stl->records + facet * RECORD_SIZE + ATTRIBUTE_OFFSET;
    return bytes[0] | bytes[1] << 8;
}

static Color get_facet_color(const StlFacets *facets, size_t facet) {
    const BinaryStl *stl = facets->parser_data;
    unsigned bits = get_attribute(stl, facet);
    if ((bits & COLOR_FLAG) != stl->color_flag)
        return facets->color;
    double low = (bits & 31) * (255.0 / 31), high = (bits >> 10 & 31) * (255.0 / 31);
    return color_pack(stl->is_red_lowest ? low : high, (bits >> 5 & 31) * (255.0 / 31),
                      stl->is_red_lowest ? high : low, 255);
}

static void combine_attributes(void *context, Span span) {
    BinaryStl *stl = context;
    unsigned any = 0, all = 0xFFFF;
    for (size_t i = span.begin; i < span.end; i++)
        any |= get_attribute(stl, i), all &= get_attribute(stl, i);
    stl->any_bits |= any;
    stl->all_bits &= all;
}

// Magics puts "COLOR=" and RGBA in the title, and clears the flag of a facet with its own colour. VisCAM sets
// the flag. MeshLab writes the title of Magics and the flag of VisCAM.
static void detect_colors(BinaryStl *stl, const uint8_t *title, StlFacets *facets) {
    const uint8_t *tag = memmem(title, TITLE_SIZE - 4, "COLOR=", 6);
    if (tag)
        facets->color = color_pack(tag[6], tag[7], tag[8], 255);
    unsigned any = stl->any_bits, all = stl->all_bits;
    stl->is_red_lowest = tag;
    stl->color_flag = !tag || (any != all && all & COLOR_FLAG) ? COLOR_FLAG : 0;
    facets->has_facet_colors = any != all && (tag || any & COLOR_FLAG);
    // One repeated byte is filler: zeros, spaces, or uninitialized memory.
    if (any == all && any >> 8 != (any & 0xFF))
        facets->color = get_facet_color(facets, 0);
}

static Vec3 get_point(const void *context, size_t corner) {
    const BinaryStl *stl = ((const StlFacets *)context)->parser_data;
    float xyz[3];
    memcpy(xyz, stl->records + corner / 3 * RECORD_SIZE + CORNERS_OFFSET + corner % 3 * CORNER_SIZE,
           sizeof xyz);
    return vec3_load(xyz);
}

static void describe_corners(const void *context, Span corners, VertexKey *keys) {
    const StlFacets *facets = context;
    const uint8_t *records = ((const BinaryStl *)facets->parser_data)->records;
    size_t prefetch_distance = (corners.end - corners.begin) / 3; // to the facets of the next call
    for (size_t i = corners.begin / 3; i < corners.end / 3; i++) {
        if (facets->order && i + prefetch_distance < facets->count) {
            const uint8_t *record = records + (size_t)facets->order[i + prefetch_distance] * RECORD_SIZE;
            __builtin_prefetch(record + CORNERS_OFFSET), __builtin_prefetch(record + ATTRIBUTE_OFFSET);
        }
        size_t facet = facets->order ? facets->order[i] : i;
        Color color = facets->has_facet_colors ? get_facet_color(facets, facet) : 0;
        for (size_t corner = 0; corner < 3; corner++, keys++) {
            memcpy(keys, records + facet * RECORD_SIZE + CORNERS_OFFSET + corner * CORNER_SIZE, CORNER_SIZE);
            keys->words[3] = color;
        }
    }
}

// Returns how many facets `tail`, the bytes after the declared ones, starts with. Padding and text are none.
static size_t count_undeclared_facets(const Import *import, Bytes tail) {
    size_t data_size = text_length(text_trim_padding(text_of(tail))), count = 0;
    size_t record_count = MIN(tail.size / RECORD_SIZE, chunk_count(data_size, RECORD_SIZE));
    for (; count < record_count; count++) {
        Text record = text_of((Bytes){tail.data + count * RECORD_SIZE, RECORD_SIZE});
        if (*record.at != 0 && text_is_printable(record))
            break;
    }
    count = are_records_plausible(tail.data, count) ? count : 0;
    Bytes rest = bytes_from(tail, count * RECORD_SIZE);
    if (!text_is_printable(text_of(rest)))
        warnings_add(import->warnings, "trailing-data",
                     "the binary STL ends with %zu bytes that are not whole facets; they are not drawn",
                     rest.size);
    return count;
}

bool stl_parse_binary(const Import *import, StlFacets *facets) {
    Bytes file = import->file->bytes;
    size_t declared_count = get_declared_count(file), record_count = (file.size - HEADER_SIZE) / RECORD_SIZE;
    if (record_count < declared_count)
        return problem_set(
            import->problem, PROBLEM_INVALID,
            "%.200s is a truncated binary STL: its header declares %zu triangles, but it holds %zu",
            get_model_file_label(import), declared_count, record_count);
    // A streaming exporter leaves the count at 0.
    size_t count =
        declared_count == 0
            ? record_count
            : declared_count + count_undeclared_facets(
                                   import, bytes_from(file, HEADER_SIZE + declared_count * RECORD_SIZE));
    if (count > declared_count)
        warnings_add(import->warnings, "wrong-count",
                     "the header of the binary STL declares %zu triangles, but it holds %zu; all are drawn",
                     declared_count, count);
    BinaryStl *stl = ARENA_ARRAY(import->scratch, BinaryStl, 1);
    if (!stl)
        return problem_interrupted(import->problem);
    *stl = (BinaryStl){.records = file.data + HEADER_SIZE, .all_bits = 0xFFFF};
    *facets = (StlFacets){.count = count,
                          .color = COLOR_NEUTRAL,
                          .get_point = get_point,
                          .describe_corners = describe_corners,
                          .parser_data = stl};
    if (!primitives_allowed(import, count) ||
        !import_spans(import, count, RECORDS_PER_TASK, combine_attributes, stl))
        return false;
    detect_colors(stl, file.data, facets);
    return true;
}
