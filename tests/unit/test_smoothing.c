#include "renderer/post/smoothing.h"
#include "tests/support/stage.h"

#include <string.h>

typedef bool Smoother(Image *image, const TaskContext *work);
static Smoother *const SMOOTHERS[] = {fxaa_apply, mlaa_apply};

enum { WIDTH = 67, HEIGHT = 45 };

// A disc and a wedge with one shallow side and one steep.
static bool is_inside(double x, double y) {
    return hypot(x - 16.3, y - 20.6) < 12 || (y > 8 + 0.13 * x && x > 34 + 0.3 * y && x + y < 97.4);
}

static double coverage(int x, int y) {
    int inside = 0;
    for (int row = 0; row < 16; row++)
        for (int column = 0; column < 16; column++)
            inside += is_inside(x + (column + 0.5) / 16, y + (row + 0.5) / 16);
    return inside / 256.0;
}

static Image blank(const TaskContext *work, int width, int height, int channels) {
    Image image = {width, height, channels,
                   arena_alloc_zeroed(work->arena, (size_t)width * height, channels)};
    require(image.pixels);
    return image;
}

// Over black, or over nothing.
static Image jagged(const TaskContext *work, int channels, const uint8_t *color) {
    Image image = blank(work, WIDTH, HEIGHT, channels);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (is_inside(x + 0.5, y + 0.5))
                memcpy(image.pixels + (size_t)(y * WIDTH + x) * channels, color, channels);
    return image;
}

// In alpha if there is one, else in linear red.
static double squared_error(const Image *image) {
    double sum = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const uint8_t *pixel = image->pixels + (size_t)i * image->channels;
        double shown = image->channels == 4 ? pixel[3] / 255.0 : srgb_decode(pixel[0] / 255.0);
        sum += pow(shown - coverage(i % WIDTH, i / WIDTH), 2);
    }
    return sum;
}

TEST(edges_come_nearer_to_256_samples_in_light_and_in_alpha) {
    for (size_t i = 0; i < COUNT_OF(SMOOTHERS); i++)
        for (int channels = 3; channels <= 4; channels++) {
            Image image = jagged(work, channels, (uint8_t[]){channels == 3 ? 255 : 0, 0, 0, 255});
            double before = squared_error(&image);
            require(SMOOTHERS[i](&image, work));
            assert_true(squared_error(&image) < 0.4 * before);
        }
}

TEST(an_edge_against_nothing_keeps_its_colour) {
    const uint8_t color[] = {200, 90, 7, 255};
    for (size_t i = 0; i < COUNT_OF(SMOOTHERS); i++) {
        Image image = jagged(work, 4, color);
        require(SMOOTHERS[i](&image, work));
        for (size_t at = 0; at < (size_t)4 * WIDTH * HEIGHT; at += 4)
            if (image.pixels[at + 3])
                assert_memory_equal(image.pixels + at, color, 3);
    }
}

TEST(mlaa_gives_a_staircase_the_areas_under_its_line_and_keeps_a_rectangle) {
    Picture stairs = {.image = blank(work, 32, 8, 4)}, box = {.image = blank(work, 32, 8, 4)};
    for (int i = 0; i < 32 * 8; i++) {
        int x = i % 32, y = i / 32;
        stairs.image.pixels[4 * i + 3] = y > 1 + x / 8 ? 255 : 0;
        box.image.pixels[4 * i + 3] = x > 4 && x < 20 && y > 1 && y < 6 ? 255 : 0;
    }
    require(mlaa_apply(&stairs.image, work) && mlaa_apply(&box.image, work));
    for (int x = 12; x < 20; x++)
        assert_near(pixel_at(&stairs, x, 3)[3], 255 * (20 - x - 0.5) / 8, 0.51);
    for (int i = 0; i < 32 * 8; i++)
        assert_int_equal(box.image.pixels[4 * i + 3] % 255, 0);
}

TEST(noise_of_any_size_comes_out_alike_on_any_threads_and_instruction_set) {
    Random random = {1};
    TaskContext other = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (int round = 0; round < 24; round++) {
        int width = 1 + (int)(random_bits(&random) % 70), height = 1 + (int)(random_bits(&random) % 40);
        Image a = blank(work, width, height, 3 + round % 2), b = blank(work, width, height, a.channels);
        size_t size = (size_t)width * height * a.channels;
        for (size_t i = 0; i < size; i++)
            a.pixels[i] = b.pixels[i] = random_bits(&random) % 9 ? 200 : random_bits(&random);
        require(SMOOTHERS[round / 12](&a, work) && SMOOTHERS[round / 12](&b, &other));
        assert_memory_equal(a.pixels, b.pixels, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_come_nearer_to_256_samples_in_light_and_in_alpha),
        cmocka_unit_test(an_edge_against_nothing_keeps_its_colour),
        cmocka_unit_test(mlaa_gives_a_staircase_the_areas_under_its_line_and_keeps_a_rectangle),
        cmocka_unit_test(noise_of_any_size_comes_out_alike_on_any_threads_and_instruction_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
