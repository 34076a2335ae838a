#include "tests/support/check.h"

#include "api/import/image/images.h"
#include "renderer/base/vec.h"
#include "tests/support/scarcity.h"
#include "tests/support/texels.h"

#include <isa-l/crc.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <turbojpeg.h>
#include <webp/encode.h>

static Bytes keep_bytes(const void *data, size_t size, Arena *arena) {
    return (Bytes){arena_copy(arena, data, size, 1), size};
}

// PNG files, written by libpng

typedef struct PngKind {
    int width, height, type, depth;
    bool interlaced, keyed; // with tRNS
    int filters;
} PngKind;

static unsigned sample_at(const PngKind *kind, int x, int y, int channel) {
    Random random = {(uint64_t)(y * kind->width + x) * 4 + channel};
    random_bits(&random);
    unsigned noise = random_bits(&random) >> (32 - kind->depth);
    return y % 2 ? noise : noise % 5 % (1 << kind->depth); // small numbers give Paeth's filter its ties
}

static int channels_of(int type) {
    return type == PNG_COLOR_TYPE_PALETTE
               ? 1
               : 1 + (type & PNG_COLOR_MASK_COLOR) + !!(type & PNG_COLOR_MASK_ALPHA);
}

static uint32_t palette_entry(unsigned index) { return (index + 1) * 2654435761u; }

static uint32_t expected_pixel(const PngKind *kind, int x, int y) {
    if (kind->type == PNG_COLOR_TYPE_PALETTE)
        return palette_entry(sample_at(kind, x, y, 0)) | (kind->keyed ? 0 : 0xFF000000);
    int channels = channels_of(kind->type);
    bool is_key = kind->keyed;
    uint32_t bytes[4] = {};
    for (int c = 0; c < channels; c++) {
        bytes[c] = lround(255.0 * sample_at(kind, x, y, c) / ((1 << kind->depth) - 1));
        is_key &= sample_at(kind, x, y, c) == 1;
    }
    uint32_t alpha = channels % 2 == 0 ? bytes[channels - 1] : is_key ? 0 : 255;
    return (channels < 3 ? bytes[0] * 0x010101 : bytes[0] | bytes[1] << 8 | bytes[2] << 16) | alpha << 24;
}

static void describe_png(png_structp png, png_infop info, const PngKind *kind) {
    png_set_IHDR(png, info, kind->width, kind->height, kind->depth, kind->type, kind->interlaced, 0, 0);
    png_set_gAMA(png, info, 1); // to be ignored
    png_color palette[256];
    uint8_t alphas[256];
    for (int i = 0; i < 256; i++) {
        uint32_t entry = palette_entry(i);
        palette[i] = (png_color){entry, entry >> 8, entry >> 16}, alphas[i] = entry >> 24;
    }
    bool indexed = kind->type == PNG_COLOR_TYPE_PALETTE;
    if (indexed)
        png_set_PLTE(png, info, palette, 1 << kind->depth);
    if (kind->keyed)
        png_set_tRNS(png, info, alphas, indexed ? 1 << kind->depth : 0, &(png_color_16){0, 1, 1, 1, 1});
}

static Bytes write_png(const PngKind *kind, Arena *arena) {
    char *data;
    size_t size;
    FILE *stream = open_memstream(&data, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_filter(png, 0, kind->filters ? kind->filters : PNG_ALL_FILTERS);
    png_set_compression_buffer_size(png, kind->filters == PNG_FILTER_UP ? 100000 : 100); // of an IDAT chunk
    describe_png(png, info, kind);
    png_write_info(png, info);
    png_set_packing(png);
    int channels = channels_of(kind->type), passes = png_set_interlace_handling(png);
    uint8_t *row = ARENA_ARRAY(arena, uint8_t, 8 * kind->width);
    for (int y = 0; y < passes * kind->height; y++) {
        for (int i = 0; i < kind->width * channels; i++) {
            unsigned sample = sample_at(kind, i / channels, y % kind->height, i % channels);
            if (kind->depth == 16)
                png_save_uint_16(row + 2 * i, sample);
            else
                row[i] = sample;
        }
        png_write_row(png, row);
    }
    png_write_end(png, info);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    Bytes file = keep_bytes(data, size, arena);
    free(data);
    return file;
}

static Bytes small_png(Arena *arena) {
    return write_png(&(PngKind){.width = 20, .height = 9, .type = PNG_COLOR_TYPE_RGB, .depth = 8}, arena);
}

static Texture decode(Bytes file, const TaskContext *work) {
    Texture texture;
    Problem problem = {};
    (void)image_decode_texture(file, TEXTURE_DATA, &LIMITS_DEFAULT, work, &texture, &problem);
    assert_string_equal(problem.detail, "");
    return texture;
}

static void assert_png_decodes(const PngKind *kind, const TaskContext *work) {
    Texture texture = decode(write_png(kind, work->arena), work);
    bool translucent = false;
    for (int y = 0; y < kind->height; y++)
        for (int x = 0; x < kind->width; x++) {
            assert_int_equal(mipmap_row(&texture.data, 0, y)[x], expected_pixel(kind, x, y));
            translucent |= expected_pixel(kind, x, y) >> 24 < 255;
        }
    assert_int_equal(texture.translucent, translucent);
}

TEST(png_of_every_type_and_depth) {
    // Each with a bit for each of its depths.
    static const int types[][2] = {{PNG_COLOR_TYPE_GRAY, 31},
                                   {PNG_COLOR_TYPE_PALETTE, 15},
                                   {PNG_COLOR_TYPE_RGB, 24},
                                   {PNG_COLOR_TYPE_GRAY_ALPHA, 24},
                                   {PNG_COLOR_TYPE_RGBA, 24}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        for (int depth = 1; depth <= 16; depth *= 2)
            for (int variant = 0; variant < 4 && (types[i][1] & depth); variant++) {
                bool keyed = variant / 2 && !(types[i][0] & PNG_COLOR_MASK_ALPHA);
                assert_png_decodes(&(PngKind){37, 21, types[i][0], depth, variant % 2, keyed, 0}, work);
            }
}

TEST(png_of_every_filter_on_every_instruction_set) {
    static const int sizes[][2] = {{1, 1}, {8, 3}, {43, 10}, {700, 140}};
    for (Isa isa = 0; isa < ISA_COUNT && isa_available(isa); isa++)
        for (int filter = PNG_FILTER_NONE; filter <= PNG_FILTER_PAETH; filter *= 2)
            for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
                PngKind kind = {sizes[i / 2][0], sizes[i / 2][1],
                                i % 2 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA, 8, .filters = filter};
                assert_png_decodes(&kind, &(TaskContext){.arena = work->arena, .isa = isa});
            }
}

// The other formats, all of one smooth picture

enum { WIDTH = 45, HEIGHT = 30 };

static void paint(uint8_t rgba[HEIGHT][WIDTH][4], bool translucent) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            memcpy(rgba[y][x], (uint8_t[]){130 + 2 * x, 40 + 2 * y, 90, translucent ? 200 + x : 255}, 4);
}

static void assert_shows_picture(Bytes file, bool translucent, double tolerance, const TaskContext *work) {
    uint8_t rgba[HEIGHT][WIDTH][4];
    paint(rgba, translucent);
    Texture texture = decode(file, work);
    assert_int_equal(texture.translucent, translucent);
    for (int i = 0; i < HEIGHT * WIDTH * 4; i++) {
        int x = i / 4 % WIDTH, y = i / 4 / WIDTH;
        assert_near(255 * mipmap_value(&texture.data, 0, x, y, i % 4), rgba[y][x][i % 4], tolerance);
    }
}

// Read as CMYK, the picture's alpha of 255 means no black ink.
static Bytes write_jpeg(int pixel_format, int flags, Arena *arena) {
    uint8_t rgba[HEIGHT][WIDTH][4], *data = NULL;
    paint(rgba, false);
    unsigned long size = 0;
    tjhandle jpeg = tjInitCompress();
    require(tjCompress2(jpeg, rgba[0][0], WIDTH, 0, HEIGHT, pixel_format, &data, &size, TJSAMP_420, 98,
                        flags) == 0);
    Bytes file = keep_bytes(data, size, arena);
    tjFree(data);
    tjDestroy(jpeg);
    return file;
}

static Bytes write_webp(bool lossless, Arena *arena) {
    uint8_t rgba[HEIGHT][WIDTH][4], *data;
    paint(rgba, true);
    size_t size = lossless ? WebPEncodeLosslessRGBA(rgba[0][0], WIDTH, HEIGHT, 4 * WIDTH, &data)
                           : WebPEncodeRGBA(rgba[0][0], WIDTH, HEIGHT, 4 * WIDTH, 100, &data);
    Bytes file = keep_bytes(data, size, arena);
    WebPFree(data);
    return file;
}

TEST(jpeg_baseline_progressive_and_cmyk) {
    assert_shows_picture(write_jpeg(TJPF_RGBA, 0, work->arena), false, 4, work);
    assert_shows_picture(write_jpeg(TJPF_RGBA, TJFLAG_PROGRESSIVE, work->arena), false, 4, work);
    assert_shows_picture(write_jpeg(TJPF_CMYK, 0, work->arena), false, 4, work);
}

TEST(jpeg_with_stray_bytes_before_its_end) {
    Bytes clean = write_jpeg(TJPF_RGBA, 0, work->arena);
    uint8_t *padded = memcpy(arena_alloc_zeroed(work->arena, clean.size + 20, 1), clean.data, clean.size - 2);
    memcpy(padded + clean.size + 18, clean.data + clean.size - 2, 2);
    assert_shows_picture((Bytes){padded, clean.size + 20}, false, 4, work);
}

TEST(webp_lossless_and_lossy) {
    assert_shows_picture(write_webp(true, work->arena), true, 1e-9, work);
    assert_shows_picture(write_webp(false, work->arena), true, 6, work);
}

#define TEXT(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

// Eight pixels by two. The first row is coded: red is a run of 128, green is 0 to 7, blue is half and half,
// and the exponent stands for 1 / 128. The second is plain, and has only a first pixel of (4, 2, 1).
#define RADIANCE_ROWS                                                                                        \
    "\2\2\0\10"                                                                                              \
    "\210\200"                                                                                               \
    "\10\0\1\2\3\4\5\6\7"                                                                                    \
    "\204\100\204\40"                                                                                        \
    "\210\201"                                                                                               \
    "\200\100\40\203"                                                                                        \
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define RADIANCE_FILE TEXT("#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n" RADIANCE_ROWS)

static HdrImage decode_hdr(Bytes file, const TaskContext *work) {
    HdrImage image;
    require(image_decode_hdr(file, &LIMITS_DEFAULT, work, &image, &(Problem){}));
    return image;
}

TEST(radiance_rows_plain_and_coded_in_any_direction) {
    HdrImage upright = decode_hdr(RADIANCE_FILE, work);
    HdrImage turned = decode_hdr(TEXT("#?RGBE\r\nEXPOSURE=1\r\n\r\n+Y 2 -X 8\r\n" RADIANCE_ROWS), work);
    require(upright.width == 8 && upright.height == 2);
    for (int i = 0; i < 16; i++) {
        Rgb expected = i < 8 ? (Rgb){1, i / 128.0f, i < 4 ? 0.5f : 0.25f} : i == 8 ? (Rgb){4, 2, 1} : (Rgb){};
        assert_memory_equal(&upright.pixels[3 * i], &expected, sizeof expected);
        assert_memory_equal(&turned.pixels[3 * (15 - i)], &expected, sizeof expected);
    }
    Texture clipped = decode(RADIANCE_FILE, work);
    assert_int_equal(clipped.data.texels[0], 0xFFBC00FF); // 0.5 is 188 in sRGB
}

TEST(an_ordinary_image_becomes_linear_light) {
    HdrImage image = decode_hdr(write_webp(true, work->arena), work);
    assert_near(image.pixels[3 * 29], 0.5029, 1e-4);                 // 188
    assert_near(image.pixels[3 * WIDTH * HEIGHT - 1], 0.1022, 1e-4); // 90
}

// Bad files

static void assert_refused(Bytes file, ProblemKind kind, const char *cause, const TaskContext *work) {
    Problem problem = {};
    TaskContext lean = context_with_arena(work, arena_create(NULL));
    assert_false(image_decode_texture(file, TEXTURE_COLOR, &LIMITS_DEFAULT, &lean, &(Texture){}, &problem));
    assert_in_range(arena_size(lean.arena), 0, 1 << 20);
    arena_destroy(lean.arena);
    assert_int_equal(problem.kind, kind);
    if (!strstr(problem.detail, cause))
        fail_msg("\"%s\" does not say \"%s\"", problem.detail, cause);
}

// So that a change reaches the decoder behind the CRCs.
static void mend_png_chunks(uint8_t *file, size_t size) {
    for (size_t at = 8, length; at + 12 <= size; at += 12 + length) {
        length = png_get_uint_32(file + at);
        if (length <= size - at - 12)
            png_save_uint_32(file + at + 8 + length, crc32_gzip_refl(0, file + at + 4, 4 + length));
    }
}

static Bytes png_claiming(uint32_t side, Arena *arena) {
    Bytes file = small_png(arena);
    uint8_t *data = (uint8_t *)file.data;
    png_save_uint_32(data + 16, side), png_save_uint_32(data + 20, side);
    mend_png_chunks(data, file.size);
    return file;
}

TEST(sizes_are_refused_before_the_memory_is_taken) {
    assert_refused(png_claiming(60000, work->arena), PROBLEM_INVALID, "--max-texture-size", work);
    assert_refused(png_claiming(16000, work->arena), PROBLEM_INVALID, "cut off", work);
    assert_refused(TEXT("#?RGBE\n\n-Y 1 +X 99999999999\n"), PROBLEM_INVALID, "--max-texture-size", work);
    assert_refused(TEXT("#?RGBE\n\n-Y 9000 +X 9000\n"), PROBLEM_INVALID, "cut off", work);
    assert_refused(TEXT("#?RGBE\n\n-Y 0 +X 8\n"), PROBLEM_INVALID, "no pixels", work);
    assert_refused(TEXT("#?RGBE\nFORMAT=32-bit_rle_xyze\n\n"), PROBLEM_UNSUPPORTED, "xyze", work);
    assert_refused(TEXT("RIFF1234WAVE"), PROBLEM_UNSUPPORTED, "PNG, JPEG", work);
}

// 9 by 6 pixels of noise, which is valid in every pixel format.
static Bytes write_dds(uint32_t dxgi_format, size_t data_size, Arena *arena) {
    const uint32_t header[37] = {0x20534444, 124, [3] = 6, 9, [20] = 4, 0x30315844, [32] = dxgi_format};
    uint8_t *file = ARENA_ARRAY(arena, uint8_t, sizeof header + data_size);
    memcpy(file, header, sizeof header);
    Random random = {dxgi_format};
    for (size_t i = 0; i < data_size; i++)
        file[sizeof header + i] = random_bits(&random);
    return (Bytes){file, sizeof header + data_size};
}

enum { SAMPLE_COUNT = 9, DXGI_RGBA8 = 28, DXGI_BC3 = 77, DXGI_BC7 = 98 };

static Bytes sample_file(int index, Arena *arena) {
    return index == 0   ? small_png(arena)
           : index <= 2 ? write_jpeg(TJPF_RGBA, index == 1 ? 0 : TJFLAG_PROGRESSIVE, arena)
           : index <= 4 ? write_webp(index == 3, arena)
           : index == 5 ? RADIANCE_FILE
           : index == 6 ? write_dds(DXGI_RGBA8, 4 * 9 * 6, arena)
                        : write_dds(index == 7 ? DXGI_BC3 : DXGI_BC7, 16 * 3 * 2, arena);
}

TEST(a_file_cut_anywhere_is_refused) {
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        Bytes file = sample_file(i, work->arena);
        for (size_t size = 12; size + 34 < file.size; size += 3)
            assert_refused(keep_bytes(file.data, size, work->arena), PROBLEM_INVALID, "damaged", work);
    }
}

TEST(a_changed_file_gives_a_texture_or_a_cause) {
    Random random = {4};
    Limits limits = {.texture_side = 300};
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        Bytes file = sample_file(i, work->arena);
        for (int round = 0; round < 400; round++) {
            TaskContext own = context_with_arena(work, arena_create(NULL));
            uint8_t *changed = arena_copy(own.arena, file.data, file.size, 1);
            for (int change = 0; change <= round % 3; change++)
                changed[random_bits(&random) % file.size] = random_bits(&random);
            if (i == 0)
                mend_png_chunks(changed, file.size);
            Texture texture;
            Problem problem = {};
            bool decoded = image_decode_texture((Bytes){changed, file.size}, TEXTURE_COLOR, &limits, &own,
                                                &texture, &problem);
            assert_int_equal(decoded, texture.color.level_count > 0);
            assert_int_equal(decoded, problem.detail[0] == '\0');
            arena_destroy(own.arena);
        }
    }
}

// Without a converter, these formats reach only their header parsers.
TEST(mutated_headers_of_converted_formats_are_rejected) {
    static const uint8_t HEADERS[][64] = {
        {0, 0, 2, [12] = 9, 0, 6, 0, 24},
        {'B', 'M', [10] = 54, [14] = 40, [18] = 9, [22] = 6, [26] = 1, 0, 24},
        {'G', 'I', 'F', '8', '9', 'a', 9, 0, 6},
        {'I', 'I', 42, 0, 8, [8] = 2, 0, 0, 1, 3, 0, 1, [18] = 9, [22] = 1, 1, 3, 0, 1, [30] = 6},
        {'I', 'I', 43, 0, 8, [8] = 16, [16] = 2, [24] = 0, 1, 3, 0, 1, [36] = 9, [44] = 1, 1, 3, 0, 1,
         [56] = 6}};
    Random random = {6};
    for (size_t round = 0; round < 5000; round++) {
        bool is_mutated = round >= COUNT_OF(HEADERS);
        size_t size = is_mutated ? 1 + random_bits(&random) % sizeof *HEADERS : sizeof *HEADERS;
        uint8_t *file = memcpy(malloc(size), HEADERS[round % COUNT_OF(HEADERS)], size);
        for (size_t change = 0; is_mutated && change <= round % 3; change++)
            file[random_bits(&random) % size] = random_bits(&random);
        Problem problem = {};
        int width, height;
        assert_false(image_measure((Bytes){file, size}, &LIMITS_DEFAULT, &width, &height, &problem));
        require(is_mutated ? problem.detail[0] != '\0'
                           : width == 9 && height == 6 && strstr(problem.detail, "rasterd-convert"));
        free(file);
    }
}

TEST(stopped_or_starved_decoding_is_not_blamed_on_the_file) {
    for (int i = 0; i < 2 * SAMPLE_COUNT; i++) {
        Bytes file = sample_file(i / 2, work->arena);
        bool decoded = false;
        for (int allowed = 1; !decoded; allowed++) {
            TaskContext scarce = {arena_refusing_after(work->arena, i % 2 ? allowed : 1000),
                                  threads_stopping_after(work->arena, i % 2 ? 1000 : allowed), work->isa};
            Problem problem = {};
            decoded =
                image_decode_texture(file, TEXTURE_COLOR, &LIMITS_DEFAULT, &scarce, &(Texture){}, &problem);
            assert_int_equal(problem.kind, decoded && allowed > 1 ? PROBLEM_NONE : PROBLEM_INTERRUPTED);
            arena_destroy(scarce.arena);
        }
    }
}

TEST(a_set_decodes_each_image_once_for_all_its_uses) {
    enum { COUNT = 40 };
    TaskContext threaded = {work->arena, threads_for_test(work->arena, 3), work->isa};
    Warnings warnings = {};
    Problem problem = {};
    Import import = {.limits = &LIMITS_DEFAULT,
                     .work = &threaded,
                     .scratch = work->arena,
                     .warnings = &warnings,
                     .problem = &problem};
    TextureSet set = {.import = &import};
    Material *materials = ARENA_ZEROED(work->arena, Material, COUNT);
    Bytes files[COUNT];
    for (int i = 0; i < COUNT; i++) {
        files[i] = write_png(&(PngKind){.width = 1 + i, .height = 9, .type = PNG_COLOR_TYPE_RGB, .depth = 8},
                             work->arena);
        require(texture_set_assign(&set, &materials[i], MAP_COLOR, files[i], "good.png"));
    }
    for (int i = 0; i < COUNT; i += 2)
        require(texture_set_assign(&set, &materials[i], MAP_NORMAL, files[i], "good.png"));
    Bytes cut = {files[30].data, files[30].size / 2};
    require(texture_set_assign(&set, &materials[0], MAP_OCCLUSION, cut, "cut.png"));
    require(texture_set_assign(&set, &materials[0], MAP_EMISSIVE, TEXT("GIF89a"), "other.gif"));
    require(texture_set_decode(&set));

    for (int i = 0; i < COUNT; i++) {
        const Texture *texture = materials[i].maps[MAP_COLOR].texture;
        assert_int_equal(texture->color.levels[0].width, 1 + i);
        assert_int_equal(texture->data.level_count > 0, i % 2 == 0);
        assert_ptr_equal(materials[i].maps[MAP_NORMAL].texture, i % 2 ? NULL : texture);
    }
    assert_int_equal(materials[0].maps[MAP_OCCLUSION].texture->data.level_count, 0);
    assert_null(materials[0].maps[MAP_EMISSIVE].texture);
    assert_int_equal(warnings.count, 2);
    assert_non_null(strstr(warnings.items[0].detail, "cut.png: the PNG image is damaged: it is cut off"));

    assert_false(
        texture_set_assign(&set, materials, MAP_COLOR, png_claiming(60000, work->arena), "huge.png"));
    assert_non_null(strstr(problem.detail, "huge.png: the image is 60000 by 60000"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(png_of_every_type_and_depth),
        cmocka_unit_test(png_of_every_filter_on_every_instruction_set),
        cmocka_unit_test(jpeg_baseline_progressive_and_cmyk),
        cmocka_unit_test(jpeg_with_stray_bytes_before_its_end),
        cmocka_unit_test(webp_lossless_and_lossy),
        cmocka_unit_test(radiance_rows_plain_and_coded_in_any_direction),
        cmocka_unit_test(an_ordinary_image_becomes_linear_light),
        cmocka_unit_test(sizes_are_refused_before_the_memory_is_taken),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_changed_file_gives_a_texture_or_a_cause),
        cmocka_unit_test(mutated_headers_of_converted_formats_are_rejected),
        cmocka_unit_test(stopped_or_starved_decoding_is_not_blamed_on_the_file),
        cmocka_unit_test(a_set_decodes_each_image_once_for_all_its_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
