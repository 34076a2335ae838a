#include "tests/support/check.h"

#include "renderer/base/vec.h"
#include "renderer/environment/environment.h"
#include "tests/support/scarcity.h"
#include "tests/support/texels.h"

#include <string.h>

enum { LAST = ENVIRONMENT_LEVELS - 1 };

static double look_up(const Environment *environment, int level, Vec3 d, int channel) {
    d = vec3_scale(d, 1 / (fabs(d.x) + fabs(d.y) + fabs(d.z)));
    double s = d.y >= 0 ? d.x : copysign(1 - fabs(d.z), d.x),
           t = d.y >= 0 ? d.z : copysign(1 - fabs(d.x), d.z);
    double half = (environment->radiance.levels[level].width - 1) / 2, x = (s + 1) * half, y = (t + 1) * half;
    double sum = 0;
    for (int j = y; j <= (int)y + 1; j++)
        for (int i = x; i <= (int)x + 1; i++)
            sum += (1 - fabs(x - i)) * (1 - fabs(y - j)) *
                   mipmap_value(&environment->radiance, level, i, j, channel);
    return sum;
}

static Vec3 random_direction(Random *random) {
    double y = random_between(random, -1, 1), angle = random_between(random, 0, 2 * M_PI);
    return (Vec3){sqrt(1 - y * y) * cos(angle), y, sqrt(1 - y * y) * sin(angle)};
}

static Vec3 equirectangular_direction(double u, double v) {
    double azimuth = 2 * M_PI * (u - 0.5);
    return (Vec3){sin(M_PI * v) * cos(azimuth), cos(M_PI * v), sin(M_PI * v) * sin(azimuth)};
}

static HdrImage uniform_image(int width, int height, float value, Arena *arena) {
    HdrImage image = {width, height, ARENA_ARRAY(arena, float, 3 * width * height)};
    require(image.pixels);
    for (int i = 0; i < 3 * width * height; i++)
        image.pixels[i] = value;
    return image;
}

static const Environment *create(const HdrImage *image, EnvironmentLayout layout, const TaskContext *work) {
    const Environment *environment = environment_create(image, layout, work);
    require(environment);
    return environment;
}

static double ggx(double cosine, double alpha) {
    double root = cosine * cosine * (alpha * alpha - 1) + 1;
    return alpha * alpha / (M_PI * root * root);
}

TEST(a_uniform_image_stays_uniform) {
    HdrImage image = uniform_image(2, 1, 0.7f, work->arena);
    const Environment *environment = create(&image, ENVIRONMENT_EQUIRECTANGULAR, work);
    for (size_t i = 0; i < mipmap_size(&environment->radiance) / 4; i++)
        assert_near(texel_channel(TEXEL_RGB9E5, environment->radiance.texels[i], i % 3), 0.7, 0.002);
    assert_near(environment->average.g, 0.7, 1e-4);
}

// The weight of a light at this cosine, over that of the whole sphere.
static double lobe_weight(int level, double cosine) {
    enum { STEPS = 4000 };
    double alpha = pow(level / 10.0, 2), total = 0;
    for (int i = 0; i < STEPS; i++) {
        double angle = M_PI / 2 * (i + 0.5) / STEPS;
        total += ggx(cos(angle / 2), alpha) * cos(angle) * sin(angle) * M_PI * M_PI / STEPS;
    }
    return ggx(sqrt((1 + cosine) / 2), alpha) * fmax(cosine, 0) / total;
}

TEST(a_sun_of_one_pixel_gives_the_lobe_itself) {
    enum { WIDTH = 600, HEIGHT = 300, X = 417, Y = 41 };
    HdrImage image = uniform_image(WIDTH, HEIGHT, 0.1f, work->arena);
    image.pixels[3 * (Y * WIDTH + X)] += 200000;
    Vec3 sun = equirectangular_direction((X + 0.5) / WIDTH, (Y + 0.5) / HEIGHT);
    double power = 200000 * 2 * M_PI / WIDTH * (cos(M_PI * Y / HEIGHT) - cos(M_PI * (Y + 1) / HEIGHT));
    const Environment *environment = create(&image, ENVIRONMENT_EQUIRECTANGULAR, work);
    assert_near(environment->average.r, 0.1 + power / (4 * M_PI), 1e-4);

    Random random = {2};
    for (int level = 1; level <= LAST; level++)
        for (int i = 0; i < 30; i++) {
            Vec3 n = vec3_unit(vec3_add(sun, vec3_scale(random_direction(&random), i * i / 900.0)));
            double expected = 0.1 + power * lobe_weight(level, vec3_dot(n, sun));
            assert_near(look_up(environment, level, n, 0), expected, (level <= 2 ? 0.12 : 0.05) * expected);
        }
}

// Each channel is 1 + a coordinate, whose irradiance over pi is 1 + 2 / 3 of it.
static void paint_direction(const HdrImage *image, int x, int y, Vec3 direction) {
    vec3_store(&image->pixels[3 * (y * image->width + x)], vec3_add(vec3_unit(direction), (Vec3){1, 1, 1}));
}

static void assert_shows_directions(const HdrImage *image, EnvironmentLayout layout,
                                    const TaskContext *work) {
    require(environment_layout_fits(layout, image->width, image->height));
    const Environment *environment = create(image, layout, work);
    Random random = {3};
    for (int i = 0; i < 300; i++) {
        Vec3 d = random_direction(&random);
        double coordinates[3] = {d.x, d.y, d.z};
        for (int c = 0; c < 3; c++) {
            assert_near(look_up(environment, LAST, d, c), 1 + coordinates[c] * 2 / 3, 0.012);
            if (layout != ENVIRONMENT_SPHERE || d.z > -0.9) // a ball barely shows what is behind it
                assert_near(look_up(environment, 0, d, c), 1 + coordinates[c], 0.015);
        }
    }
}

TEST(an_equirectangular_image_faces_the_right_way) {
    HdrImage image = uniform_image(301, 170, 0, work->arena);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            paint_direction(&image, x, y,
                            equirectangular_direction((x + 0.5) / image.width, (y + 0.5) / image.height));
    assert_shows_directions(&image, ENVIRONMENT_EQUIRECTANGULAR, work);
}

TEST(a_mirror_ball_faces_the_right_way) {
    HdrImage image = uniform_image(200, 200, 0, work->arena);
    for (int y = 0; y < 200; y++)
        for (int x = 0; x < 200; x++) {
            double right = (x - 99.5) / 100, up = (99.5 - y) / 100, depth = 1 - right * right - up * up;
            if (depth > 0)
                paint_direction(&image, x, y,
                                (Vec3){2 * sqrt(depth) * right, 2 * sqrt(depth) * up, 2 * depth - 1});
        }
    assert_shows_directions(&image, ENVIRONMENT_SPHERE, work);
}

// Each face is what a camera at the centre sees. `net` has a letter for each, row by row; 'k' is the back
// upside down.
static HdrImage photograph_cube(const char *net, int columns, Arena *arena) {
    enum { SIDE = 64 };
    static const struct {
        Vec3 forward, up;
    } views[128] = {['r'] = {{1, 0, 0}, {0, 1, 0}},  ['l'] = {{-1, 0, 0}, {0, 1, 0}},
                    ['u'] = {{0, 1, 0}, {0, 0, 1}},  ['d'] = {{0, -1, 0}, {0, 0, -1}},
                    ['f'] = {{0, 0, -1}, {0, 1, 0}}, ['b'] = {{0, 0, 1}, {0, 1, 0}},
                    ['k'] = {{0, 0, 1}, {0, -1, 0}}};
    HdrImage image = uniform_image(SIDE * columns, SIDE * (int)strlen(net) / columns, 0, arena);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            uint8_t face = net[y / SIDE * columns + x / SIDE];
            Vec3 right =
                vec3_scale(vec3_cross(views[face].forward, views[face].up), (x % SIDE + 0.5) * 2 / SIDE - 1);
            Vec3 up = vec3_scale(views[face].up, 1 - (y % SIDE + 0.5) * 2 / SIDE);
            paint_direction(&image, x, y, vec3_add(views[face].forward, vec3_add(right, up)));
        }
    return image;
}

TEST(every_net_of_a_cube_faces_the_right_way) {
    HdrImage nets[] = {photograph_cube(".u..lfrb.d..", 4, work->arena),
                       photograph_cube(".u.lfr.d..k.", 3, work->arena),
                       photograph_cube("rludfb", 6, work->arena), photograph_cube("rludfb", 1, work->arena)};
    for (size_t i = 0; i < COUNT_OF(nets); i++)
        assert_shows_directions(&nets[i], ENVIRONMENT_CUBE, work);
    assert_false(environment_layout_fits(ENVIRONMENT_CUBE, 128, 64));
}

static double sheen_fit(double x, double alpha) {
    double t = pow(1 - alpha, 2), s = 1 - t;
    return (21.5473 * s + 25.3245 * t) /
               (1 + (3.82987 * s + 3.32435 * t) * pow(x, 0.19823 * s + 0.16801 * t)) -
           (1.97760 * s + 1.27393 * t) * x - (4.32054 * s + 4.85967 * t);
}

static double sheen_lambda(double x, double alpha) {
    return exp(x < 0.5 ? sheen_fit(x, alpha) : 2 * sheen_fit(0.5, alpha) - sheen_fit(1 - x, alpha));
}

static double smith_lambda(double x, double alpha) {
    return (sqrt(1 + alpha * alpha * (1 / (x * x) - 1)) - 1) / 2;
}

// The BRDFs times n.l, summed over a plain grid of lights.
static Vec3 integrate_lobes(double cosine, double alpha) {
    enum { STEPS = 200 };
    Vec3 view = {sqrt(1 - cosine * cosine), cosine, 0}, sum = {};
    for (int j = 0; j < STEPS; j++) {
        double v = (j + 0.5) / STEPS / 2, y = cos(M_PI * v);
        double weight = sin(M_PI * v) * M_PI * M_PI / (STEPS * STEPS) / (4 * cosine);
        double smith = (1 + smith_lambda(cosine, alpha)) * (1 + smith_lambda(y, alpha));
        double shadowing = 1 + sheen_lambda(cosine, alpha) + sheen_lambda(y, alpha);
        for (int i = 0; i < STEPS; i++) {
            Vec3 half = vec3_unit(vec3_add(view, equirectangular_direction((i + 0.5) / STEPS / 2, v)));
            double fresnel = pow(1 - vec3_dot(view, half), 5), specular = weight * ggx(half.y, alpha) / smith;
            double charlie = (2 + 1 / alpha) * pow(1 - half.y * half.y, 0.5 / alpha) / (2 * M_PI);
            sum = vec3_add(
                sum, (Vec3){specular * (1 - fresnel), specular * fresnel, weight * charlie / shadowing});
        }
    }
    return sum;
}

TEST(the_albedo_table_holds_the_lobes_integrals) {
    const Environment *studio = environment_create_studio(work);
    require(studio);
    const Mipmap *table = &studio->albedo;
    int last = table->levels[0].width - 1;
    for (int i = last; i > 0; i -= 6) {
        double cosine = pow((double)i / last, 2), fresnel = pow(1 - cosine, 5);
        assert_near(mipmap_value(table, 0, i, 0, 0), 1 - fresnel, 0.001);
        assert_near(mipmap_value(table, 0, i, 0, 1), fresnel, 0.001);
        for (int j = last; j > 10 && i > 6; j -= 6) {
            Vec3 expected = integrate_lobes(cosine, pow((double)j / last, 2));
            assert_near(mipmap_value(table, 0, i, j, 0), expected.x, 0.003);
            assert_near(mipmap_value(table, 0, i, j, 1), expected.y, 0.003);
            assert_near(mipmap_value(table, 0, i, j, 2), fmin(expected.z, 1), 0.005);
        }
    }
}

TEST(the_studio_is_grey_and_brightest_toward_its_key) {
    const Environment *studio = environment_create_studio(work);
    require(studio);
    static const struct {
        Vec3 normal;
        double light;
    } faces[] = {{{-0.45, 0.75, 0.5}, 0.65}, {{0, 0.34, 0.94}, 0.5}, {{1, 0, 0}, 0.35}, {{0, -1, 0}, 0.2}};
    for (size_t i = 0; i < COUNT_OF(faces); i++)
        assert_near(look_up(studio, LAST, faces[i].normal, 0), faces[i].light, 0.05);
    for (size_t i = 0; i < mipmap_size(&studio->radiance) / 4; i++)
        assert_int_equal(studio->radiance.texels[i] & 0x3FFFF, studio->radiance.texels[i] >> 9 & 0x3FFFF);
}

TEST(maps_do_not_depend_on_threads_or_instruction_set) {
    const Environment *a = environment_create_studio(work);
    const Environment *b = environment_create_studio(
        &(TaskContext){work->arena, threads_for_test(work->arena, 3), ISA_BASELINE});
    require(a && b);
    assert_memory_equal(a->radiance.texels, b->radiance.texels, mipmap_size(&a->radiance));
    assert_memory_equal(a->albedo.texels, b->albedo.texels, mipmap_size(&a->albedo));
}

TEST(stopped_or_starved_prefiltering_gives_up) {
    for (int questions = 0; questions < 300; questions += 70)
        assert_null(environment_create_studio(
            &(TaskContext){work->arena, threads_stopping_after(work->arena, questions), work->isa}));
    for (int blocks = 1; blocks < 10; blocks++) {
        TaskContext starved = context_with_arena(work, arena_refusing_after(work->arena, blocks));
        assert_null(environment_create_studio(&starved));
        arena_destroy(starved.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_uniform_image_stays_uniform),
        cmocka_unit_test(a_sun_of_one_pixel_gives_the_lobe_itself),
        cmocka_unit_test(an_equirectangular_image_faces_the_right_way),
        cmocka_unit_test(a_mirror_ball_faces_the_right_way),
        cmocka_unit_test(every_net_of_a_cube_faces_the_right_way),
        cmocka_unit_test(the_albedo_table_holds_the_lobes_integrals),
        cmocka_unit_test(the_studio_is_grey_and_brightest_toward_its_key),
        cmocka_unit_test(maps_do_not_depend_on_threads_or_instruction_set),
        cmocka_unit_test(stopped_or_starved_prefiltering_gives_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
