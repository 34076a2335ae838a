#include "tests/support/check.h"

#include "renderer/base/color.h"
#include "renderer/base/vec.h"
#include "renderer/texture/texel.h"
#include "renderer/texture/texture.h"
#include "tests/support/stage.h"
#include "tests/support/texels.h"

// Half the distance to the next value that the format can hold, in a texel whose largest channel is `peak`.
static double half_step(TexelFormat format, double value, double peak) {
    double steps[] = {[TEXEL_RGBA8] = 1.0 / 255,
                      [TEXEL_RGB10] = 1.0 / 1023,
                      [TEXEL_ROOT10] = (2 * sqrt(value) + 1.0 / 1023) / 1023,
                      [TEXEL_RGB9E5] = fmax(peak / 255.5, 0x1p-24)};
    return 0.501 * steps[format];
}

TEST(texels_pack_to_the_nearest_value_and_unpack_to_it) {
    Random random = {1};
    for (TexelFormat format = 0; format <= TEXEL_RGB9E5; format++)
        for (int i = 0; i < 20000; i++) {
            double scale = format == TEXEL_RGB9E5 ? exp2(random_between(&random, -22, 15.9)) : 1;
            float value[4];
            for (int c = 0; c < 4; c++)
                value[c] = scale * random_between(&random, 0, 1);
            vint texels = texel_pack(
                format, (vquad){splat(value[0]), splat(value[1]), splat(value[2]), splat(value[3])});
            vquad back = texel_unpack(format, texels);
            float unpacked[4] = {back.x[0], back.y[0], back.z[0], back.w[0]};
            for (int c = 0; c < 4; c++) {
                double held = texel_channel(format, texels[0], c);
                assert_near(unpacked[c], held, 1e-6 * held);
                if (c < 3 || format == TEXEL_RGBA8)
                    assert_near(held, value[c],
                                half_step(format, value[c], rgb_peak((Rgb){value[0], value[1], value[2]})));
            }
        }
}

TEST(packing_clamps_and_takes_nan_for_zero) {
    for (TexelFormat format = 0; format <= TEXEL_RGB9E5; format++) {
        uint32_t texel = texel_pack(format, (vquad){splat(NAN), splat(-3), splat(INFINITY), splat(2)})[0];
        double expected[4] = {0, 0, format == TEXEL_RGB9E5 ? 65408 : 1, 1};
        for (int c = 0; c < 4; c++)
            assert_near(texel_channel(format, texel, c), expected[c], 0);
    }
}

static Mipmap random_mipmap(TexelFormat format, int width, int height, const TaskContext *work) {
    Mipmap mipmap;
    require(mipmap_alloc(&mipmap, format, width, height, work->arena));
    Random random = {width};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            mipmap_row(&mipmap, 0, y)[x] = random_bits(&random);
    require(mipmap_finish(&mipmap, work));
    return mipmap;
}

// The share of texel `i` of `count` that texel `j` of `finer` covers.
static double overlap(int i, double count, int j, double finer) {
    return count * fmax(fmin((i + 1) / count, (j + 1) / finer) - fmax(i / count, j / finer), 0);
}

static void assert_is_mean_of_its_area(const Mipmap *mipmap, int level, int x, int y) {
    MipLevel coarse = mipmap->levels[level], fine = mipmap->levels[level - 1];
    double mean[4] = {};
    for (int j = 0; j < (int)fine.height; j++)
        for (int i = 0; i < (int)fine.width; i++) {
            double share =
                overlap(x, coarse.width, i, fine.width) * overlap(y, coarse.height, j, fine.height);
            for (int c = 0; c < 4 && share > 0; c++)
                mean[c] += share * mipmap_value(mipmap, level - 1, i, j, c);
        }
    for (int c = 0; c < 4; c++)
        assert_near(mipmap_value(mipmap, level, x, y, c), mean[c],
                    half_step(mipmap->format, mean[c], rgb_peak((Rgb){mean[0], mean[1], mean[2]})));
}

static void assert_level_is_right(const Mipmap *mipmap, int level) {
    int width = mipmap->levels[level].width, height = mipmap->levels[level].height;
    require(width > 0 && height > 0);
    for (int y = 0; y <= height; y++)
        for (int x = 0; x <= width; x++)
            if (x == width || y == height)
                assert_int_equal(mipmap_row(mipmap, level, y)[x],
                                 mipmap_row(mipmap, level, y % height)[x % width]);
            else if (level > 0)
                assert_is_mean_of_its_area(mipmap, level, x, y);
}

TEST(each_texel_is_the_mean_of_its_area) {
    static const int sizes[][3] = {{1, 1, 1},   {3, 3, 2},   {1, 9, 4},  {37, 1, 6},
                                   {32, 16, 6}, {50, 23, 6}, {35, 20, 6}};
    for (TexelFormat format = 0; format <= TEXEL_RGB9E5; format++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            Mipmap mipmap = random_mipmap(format, sizes[i][0], sizes[i][1], work);
            assert_int_equal(mipmap.level_count, sizes[i][2]);
            for (int level = 0; level < mipmap.level_count; level++)
                assert_level_is_right(&mipmap, level);
        }
}

TEST(texels_do_not_depend_on_threads_or_instruction_set) {
    TaskContext other = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (TexelFormat format = 0; format <= TEXEL_RGB9E5; format++) {
        Mipmap a = random_mipmap(format, 602, 514, work), b = random_mipmap(format, 602, 514, &other);
        assert_memory_equal(a.texels, b.texels, mipmap_size(&a));
    }
}

TEST(every_srgb_byte_survives_in_a_colour_texture) {
    uint8_t pixels[256 * 3];
    for (int i = 0; i < 256 * 3; i++)
        pixels[i] = i / 3 + 85 * (i % 3);
    Texture texture;
    require(texture_create(&texture, &(Image){256, 1, 3, pixels}, TEXTURE_COLOR, work));
    for (int i = 0; i < 256 * 3; i++)
        assert_near(255 * srgb_encode(mipmap_value(&texture.color, 0, i / 3, 0, i % 3)), pixels[i], 0.25);
}

TEST(a_texture_has_only_the_forms_that_are_used) {
    for (unsigned uses = 1; uses < 8; uses++)
        for (int alpha = 254; alpha <= 255; alpha++) {
            Texture texture;
            uint8_t pixels[] = {0, 0, 0, 255, 255, 255, 254, alpha};
            require(texture_create(&texture, &(Image){2, 1, 4, pixels}, uses, work));
            assert_int_equal(texture.translucent, alpha < 255);
            assert_int_equal(texture.color.level_count, uses & TEXTURE_COLOR ? 2 : 0);
            bool has_data = (uses & TEXTURE_DATA) || ((uses & TEXTURE_ALPHA) && alpha < 255);
            assert_int_equal(texture.data.level_count, has_data ? 2 : 0);
            if (uses & TEXTURE_COLOR)
                assert_near(mipmap_value(&texture.color, 1, 0, 0, 0), 0.5, 0.001);
            if (has_data)
                assert_near(mipmap_value(&texture.data, 1, 0, 0, 2), 127.0 / 255, 0);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texels_pack_to_the_nearest_value_and_unpack_to_it),
        cmocka_unit_test(packing_clamps_and_takes_nan_for_zero),
        cmocka_unit_test(each_texel_is_the_mean_of_its_area),
        cmocka_unit_test(texels_do_not_depend_on_threads_or_instruction_set),
        cmocka_unit_test(every_srgb_byte_survives_in_a_colour_texture),
        cmocka_unit_test(a_texture_has_only_the_forms_that_are_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
