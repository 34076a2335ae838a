// Queues, depth and stencil tests, blends, the forward path, shading frequency, and what limits a frame.
#include "tests/support/stage.h"

static const Rgb RED = {1, 0, 0}, GREEN = {0, 1, 0}, BLUE = {0, 0, 1}, WHITE = {1, 1, 1};
static const Vec3 ORIGIN = {0, 0, 0}, ONE = {1, 1, 1};

static Stage *flat_stage(const TaskContext *work, int round) {
    Stage *stage = stage_create(work, 80, 80);
    stage->scene.antialias =
        (Antialias[]){ANTIALIAS_NONE, ANTIALIAS_MSAA2, ANTIALIAS_MSAA4, ANTIALIAS_MSAA8}[round % 4];
    stage_look_flat(stage);
    return stage;
}

static double byte_of(double linear) { return 255 * srgb_encode(linear); }

TEST(a_stencil_portal_shows_its_room_only_through_the_opening) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = flat_stage(work, round);
        Material *room = stage_add_quad(stage, 70, -5, GREEN), *opening = stage_add_quad(stage, 30, 0, RED);
        stage_add_quad(stage, 10, 3, BLUE);
        opening->state.queue = QUEUE_GEOMETRY - 1, opening->state.masked_channels = ALL_CHANNELS,
        opening->state.depth_write = SWITCH_OFF;
        opening->state.stencil.pass = STENCIL_REPLACE, room->state.stencil.compare = COMPARE_EQUAL;
        opening->state.stencil.ref = room->state.stencil.ref = 3;
        Picture picture = stage_draw(stage);
        stage->scene.explain = EXPLAIN_STENCIL;
        Picture stencil = stage_draw(stage);
        for (int i = 0; i < 80 * 80; i++) {
            int x = i % 80, y = i / 80;
            double reach = fmax(fabs(x - 39.5), fabs(y - 39.5));
            assert_pixel(&picture, x, y, 0, reach < 15 && reach > 5 ? 255 : 0, reach < 5 ? 255 : 0, 0);
            assert_pixel(&stencil, x, y, 0, reach < 15 ? 255 : 0, 0, 0);
        }
    }
}

// The buffer holds `before`; an operation on one of its three occasions must leave `after`.
TEST(stencil_operations_and_masks_are_webgpus) {
    static const struct {
        StencilOperation operation;
        int before, write_mask, after;
    } cases[] = {{STENCIL_KEEP, 9, 255, 9},
                 {STENCIL_ZERO, 9, 255, 0},
                 {STENCIL_REPLACE, 9, 255, 6},
                 {STENCIL_REPLACE, 9, 3, 10},
                 {STENCIL_INVERT, 9, 255, 246},
                 {STENCIL_INCREMENT_CLAMP, 9, 255, 10},
                 {STENCIL_INCREMENT_CLAMP, 255, 255, 255},
                 {STENCIL_INCREMENT_WRAP, 255, 255, 0},
                 {STENCIL_DECREMENT_CLAMP, 9, 255, 8},
                 {STENCIL_DECREMENT_CLAMP, 0, 255, 0},
                 {STENCIL_DECREMENT_WRAP, 0, 255, 255}};
    for (size_t n = 0; n < 3 * COUNT_OF(cases); n++) {
        Stage *stage = flat_stage(work, (int)n);
        stage->scene.width = stage->scene.height = 8;
        size_t i = n / 3, occasion = n % 3;
        Stencil *fill = &stage_add_quad(stage, 99, 0, RED)->state.stencil,
                *change = &stage_add_quad(stage, 99, occasion == 2 ? -1 : 1, RED)->state.stencil;
        Stencil *probe = &stage_add_quad(stage, 99, 2, GREEN)->state.stencil;
        fill->pass = STENCIL_REPLACE, fill->ref = cases[i].before;
        change->ref = 6, change->write_mask = cases[i].write_mask,
        change->compare = occasion == 1 ? COMPARE_NEVER : COMPARE_ALWAYS;
        *(StencilOperation *[]){&change->pass, &change->fail, &change->depth_fail}[occasion] =
            cases[i].operation;
        probe->compare = COMPARE_EQUAL, probe->ref = cases[i].after;
        Picture picture = stage_draw(stage);
        assert_pixel(&picture, 2, 5, 0, 255, 0, 0);
        probe->ref ^= 16;
        picture = stage_draw(stage);
        assert_pixel(&picture, 2, 5, 255, 0, 0, 0);
        probe->read_mask = 255 ^ 16;
        picture = stage_draw(stage);
        assert_pixel(&picture, 2, 5, 0, 255, 0, 0);
    }
}

TEST(each_depth_test_passes_what_its_name_says) {
    static const char *const passes[] = {[COMPARE_NEVER] = "---",         [COMPARE_LESS] = "+--",
                                         [COMPARE_EQUAL] = "-+-",         [COMPARE_LESS_EQUAL] = "++-",
                                         [COMPARE_GREATER] = "--+",       [COMPARE_NOT_EQUAL] = "+-+",
                                         [COMPARE_GREATER_EQUAL] = "-++", [COMPARE_ALWAYS] = "+++"};
    for (Compare compare = COMPARE_NEVER; compare <= COMPARE_ALWAYS; compare++)
        for (int farther = 0; farther < 3; farther++) {
            Stage *stage = flat_stage(work, farther);
            RenderState *state = &stage_add_quad(stage, 60, 1 - farther, GREEN)->state;
            stage_add_quad(stage, 60, 0, RED);
            state->depth_test = compare, state->queue = QUEUE_GEOMETRY + 100;
            Picture picture = stage_draw(stage);
            assert_int_equal(pixel_at(&picture, 30, 45)[1], passes[compare][farther] == '+' ? 255 : 0);
        }
}

TEST(queues_and_then_the_scenes_own_order_decide_what_is_drawn_last) {
    Stage *stage = flat_stage(work, 2);
    RenderState *near = &stage_add_quad(stage, 60, 5, RED)->state;
    stage_add_quad(stage, 40, 0, GREEN);
    material_set_opacity(stage_add_quad(stage, 20, 9, BLUE), 0.5f);
    near->depth_write = SWITCH_OFF;
    Picture picture = stage_draw(stage);
    assert_pixel(&picture, 12, 40, 255, 0, 0, 0);
    assert_pixel(&picture, 40, 40, 0, 188, 188, 0);
    near->queue = QUEUE_GEOMETRY + 1;
    picture = stage_draw(stage);
    assert_pixel(&picture, 40, 40, 188, 0, 188, 0);
    near->queue = QUEUE_OVERLAY;
    picture = stage_draw(stage);
    assert_pixel(&picture, 40, 40, 255, 0, 0, 0);
    // Writing depth alone, it hides what comes after it.
    *near = (RenderState){.masked_channels = ALL_CHANNELS};
    picture = stage_draw(stage);
    assert_pixel(&picture, 40, 40, 0, 0, 188, 0);
}

// A fragment of 0.4 with opacity 0.5, over a background of 0.3.
TEST(blends_and_colour_masks_give_their_arithmetic) {
    static const struct {
        Blend blend;
        double result;
    } cases[] = {
        {{.mode = BLEND_ALPHA}, 0.35},
        {{.mode = BLEND_ADDITIVE}, 0.5},
        {{.mode = BLEND_MULTIPLY}, 0.21},
        {{BLEND_FACTORS, FACTOR_DST, FACTOR_ONE_MINUS_SRC, FACTOR_ONE, FACTOR_ZERO, OPERATION_ADD},
         0.12 + 0.18},
        {{BLEND_FACTORS, FACTOR_ONE, FACTOR_SRC_ALPHA, FACTOR_ONE, FACTOR_ZERO, OPERATION_SUBTRACT}, 0.25},
        {{BLEND_FACTORS, FACTOR_ONE_MINUS_SRC_ALPHA, FACTOR_DST_ALPHA, FACTOR_ONE, FACTOR_ZERO,
          OPERATION_REVERSE_SUBTRACT},
         0.1},
        {{.mode = BLEND_FACTORS, .operation = OPERATION_MAX}, 0.4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Stage *stage = flat_stage(work, (int)i);
        stage->scene.background_color = rgb_grey(0.3f);
        Material *material = stage_add_quad(stage, 30, 0, rgb_grey(0.4f));
        material_set_opacity(material, 0.5f);
        material->state = (RenderState){.blend = cases[i].blend, .masked_channels = 2};
        Picture picture = stage_draw(stage);
        assert_pixel(&picture, 35, 40, byte_of(cases[i].result), byte_of(0.3), byte_of(cases[i].result),
                     0.52);
        assert_pixel(&picture, 75, 75, byte_of(0.3), byte_of(0.3), byte_of(0.3), 0.52);
        assert_int_equal(picture.emptiness, EMPTY_NOT);
    }
}

// The spheres are listed from the back, which is the forward path's worst order.
TEST(forward_and_deferred_give_one_picture_for_different_work) {
    Stage *stage = stage_create(work, 100, 100);
    stage_look(stage, (Vec3){0.5, 0.5, 5}, ORIGIN, 20);
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){1, -1, -1}, 1)->shadow.enabled = true;
    for (int i = 0; i < 4; i++)
        material_set_opacity(stage_add_shape(stage, SHAPE_SPHERE, (Vec3){0.15 * i - 0.2, 0, 0.3 * i - 0.5},
                                             ONE, (Rgb){1, i / 3.0f, i % 2}),
                             i == 3 ? 0.5f : 1);
    Picture deferred = stage_draw(stage);
    stage->scene.path = PATH_FORWARD;
    Picture forward = stage_draw(stage);
    stage->scene.depth_prepass = true;
    Picture prepassed = stage_draw(stage);
    assert_in_range(pictures_differ_by(&deferred, &forward), 0, 1);
    assert_in_range(pictures_differ_by(&deferred, &prepassed), 0, 1);
    assert_true(forward.fragments_shaded > 1.4 * deferred.fragments_shaded);
    assert_int_equal(prepassed.fragments_shaded, deferred.fragments_shaded);
}

// A point light close over a large triangle: only shading at each pixel sees its bright spot.
TEST(light_is_computed_where_the_frequency_says) {
    static const float corners[] = {-35, -30, 0, 35, -30, 0, 0, 39, 0};
    static const Vec3 lamp = {5.5, -10.5, 20}, probe = {5.5, -10.5, 0};
    double weights[3] = {0, 0, 19.5 / 69}, at_corners = 0;
    weights[1] = (1 - weights[2] + 5.5 / 35) / 2, weights[0] = 1 - weights[1] - weights[2];
    for (size_t k = 0; k < 3; k++)
        at_corners += weights[k] * 300 * 20 / pow(vec3_length(vec3_sub(lamp, vec3_load(corners + 3 * k))), 3);
    double expected[] = {[FREQUENCY_PIXEL] = 300 * 20 / pow(vec3_length(vec3_sub(lamp, probe)), 3),
                         [FREQUENCY_GOURAUD] = at_corners,
                         [FREQUENCY_FLAT] = 300 * 20 / pow(vec3_length(vec3_sub(lamp, (Vec3){0, -7, 0})), 3)};
    for (Frequency frequency = 0; frequency < 3; frequency++) {
        Stage *stage = flat_stage(work, 0);
        Material *material = stage_add_triangles(stage, corners, 3, WHITE);
        material->shading = SHADING_LAMBERT, material->frequency = frequency;
        stage_add_light(stage, LIGHT_POINT, lamp, 300);
        Picture picture = stage_draw(stage);
        assert_near(pixel_at(&picture, 45, 50)[0], byte_of(expected[frequency]), 0.55);
    }
}

TEST(a_viewport_moves_the_picture_and_a_scissor_cuts_it) {
    Stage *stage = stage_create(work, 70, 50);
    stage->scene.antialias = ANTIALIAS_MSAA4;
    stage_add_light(stage, LIGHT_DIRECTIONAL, (Vec3){-1, -2, -1}, 1);
    stage_add_shape(stage, SHAPE_BOX, ORIGIN, ONE, WHITE);
    stage->scene.camera.margin = 0;
    Picture alone = stage_draw(stage);
    stage->scene.width = 130, stage->scene.height = 100;
    stage->scene.viewport = (Region){41, 33, 70, 50};
    stage->scene.scissor = (Region){60, 0, 200, 70};
    Picture placed = stage_draw(stage);
    for (int y = 0; y < 100; y++)
        for (int x = 0; x < 130; x++) {
            bool inside = x >= 60 && x < 111 && y >= 33 && y < 70;
            assert_near(pixel_at(&placed, x, y)[0], inside ? pixel_at(&alone, x - 41, y - 33)[0] : 0, inside);
        }
}

// A torus cut through its middle shows a flat ring, with the floor in its hole.
TEST(a_section_cuts_at_its_plane_and_caps_what_is_inside) {
    for (int round = 0; round < 4; round++) {
        Stage *stage = stage_create(work, 100, 100);
        stage_look(stage, (Vec3){0.4, 2.5, 0.9}, ORIGIN, 26);
        stage->scene.path = round / 2;
        stage_add_shape(stage, SHAPE_TORUS, ORIGIN, ONE, GREEN)->shading = SHADING_UNLIT;
        stage->scene.sections = &(Section){{0, 3, 0}, ORIGIN, round % 2, RED};
        stage->scene.section_count = 1;
        Picture picture = stage_draw(stage);
        Vec3 eye = stage->scene.camera.position;
        for (int i = 0; i < 100 * 100; i++) {
            int x = i % 100, y = i / 100;
            Vec3 sight = stage_sight(stage, x + 0.5, y + 0.5);
            double from_tube = fabs(vec3_length(vec3_sub(eye, vec3_scale(sight, eye.y / sight.y))) - 0.35);
            if (from_tube < 0.148)
                assert_pixel(&picture, x, y, round % 2 * 255, (1 - round % 2) * 255, 0, 0); // or its inside
            else if (from_tube > 0.152)
                assert_int_equal(pixel_at(&picture, x, y)[0], 0);
        }
        stage->scene.section_count = 0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_portal_shows_its_room_only_through_the_opening),
        cmocka_unit_test(stencil_operations_and_masks_are_webgpus),
        cmocka_unit_test(each_depth_test_passes_what_its_name_says),
        cmocka_unit_test(queues_and_then_the_scenes_own_order_decide_what_is_drawn_last),
        cmocka_unit_test(blends_and_colour_masks_give_their_arithmetic),
        cmocka_unit_test(forward_and_deferred_give_one_picture_for_different_work),
        cmocka_unit_test(light_is_computed_where_the_frequency_says),
        cmocka_unit_test(a_viewport_moves_the_picture_and_a_scissor_cuts_it),
        cmocka_unit_test(a_section_cuts_at_its_plane_and_caps_what_is_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
