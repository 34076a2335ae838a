// Uploads of several STL files.
#include "tests/support/models.h"

// An ASCII STL of one solid that is the union of `count` disjoint boxes.
static NamedFile write_boxes(const TaskContext *work, const char *name, const Box *boxes, size_t count) {
    static const int FACES[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                    {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
    Draft draft = {.arena = work->arena};
    draft_print(&draft, "solid exported\n");
    for (size_t triangle = 0; triangle < 12 * count; triangle++) {
        draft_print(&draft, "facet normal 0 0 0\nouter loop\n");
        for (size_t i = 0; i < 3; i++) {
            Vec3 corner = box_corner(boxes[triangle / 12], FACES[triangle / 2 % 6][i ? i + triangle % 2 : 0]);
            draft_print(&draft, "vertex %.9g %.9g %.9g\n", corner.x, corner.y, corner.z);
        }
        draft_print(&draft, "endloop\nendfacet\n");
    }
    draft_print(&draft, "endsolid\n");
    return (NamedFile){name, draft_bytes(&draft)};
}

#define WRITE_BOXES(name, ...)                                                                               \
    write_boxes(work, name, (Box[]){__VA_ARGS__}, sizeof((Box[]){__VA_ARGS__}) / sizeof(Box))

static Box get_part_bounds(const ModelPart *part) {
    return box_transform(part->mesh->bounds, &part->to_model);
}

static void assert_unmoved(const Imported *imported, size_t part_count) {
    const Model *model = model_of(imported);
    assert_int_equal(model->part_count, part_count);
    assert_int_equal(imported->warnings.count, 0);
    for (size_t i = 0; i < part_count; i++)
        assert_near(vec3_length(affine_column(&model->parts[i].to_model, 3)), 0, 0);
}

static void assert_laid_out(const Imported *imported, size_t part_count) {
    const Model *model = model_of(imported);
    assert_int_equal(model->part_count, part_count);
    assert_warned(imported, "overlapping-parts", "side by side");
    for (size_t i = 0; i < part_count; i++) {
        Box bounds = get_part_bounds(&model->parts[i]);
        assert_near(bounds.min.z, 0, 1e-9);
        for (size_t k = 0; k < i; k++)
            require(box_is_empty(box_overlap(bounds, get_part_bounds(&model->parts[k]))));
    }
}

// A floor and two walls, around a cavity of 8 by 10 by 9.
#define TRAY                                                                                                 \
    {{-5, -5, 0}, {5, 5, 1}}, {{-5, -5, 1.01}, {-4, 5, 10}}, { {4, -5, 1.01}, {5, 5, 10} }

TEST(parts_are_named_after_their_files) {
    const Imported *imported =
        LOAD_FILES(work, WRITE_BOXES("files/base v1.2.STL", {{0, 0, 0}, {4, 4, 1}}),
                   text_file("readme.txt", "Print at 0.2 mm"), WRITE_BOXES("arm", {{1, 1, 1}, {2, 2, 9}}));
    const Model *model = model_of(imported);
    assert_unmoved(imported, 2);
    assert_string_equal(model->format, "stl");
    require(model->z_up && model->neutral && model->node_count == 2);
    const char *names[] = {"base v1.2", "arm"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(model->parts[i].name, names[i]);
        assert_string_equal(model->nodes[model->parts[i].node].name, names[i]);
    }
    assert_near(model_extent(model).volume, 16 + 8, 1e-4);
}

TEST(an_assembly_keeps_its_coordinates) {
    // The contents of a tray, an inlay between two halves, and a pin that is pressed in for a fifth of its
    // length.
    assert_unmoved(
        LOAD_FILES(work, WRITE_BOXES("tray", TRAY), WRITE_BOXES("contents", {{-4, -4, 1}, {4, 4, 5}})), 2);
    assert_unmoved(LOAD_FILES(work, WRITE_BOXES("plate", {{-5, -5, 0}, {-1, 5, 1}}, {{1, -5, 0}, {5, 5, 1}}),
                              WRITE_BOXES("inlay", {{-1, -5, 0}, {1, 5, 1}})),
                   2);
    assert_unmoved(LOAD_FILES(work, WRITE_BOXES("block", {{-5, -5, 0}, {5, 5, 4}}),
                              WRITE_BOXES("pin", {{-1, -1, 3}, {1, 1, 8}})),
                   2);
}

TEST(parts_at_the_origin_are_laid_out) {
    assert_laid_out(LOAD_FILES(work, WRITE_BOXES("bar", {{0, -1, -1}, {10, 1, 1}}),
                               WRITE_BOXES("post", {{-1, -1, 0}, {1, 1, 10}})),
                    2);
    assert_laid_out(
        LOAD_FILES(work, WRITE_BOXES("tray", TRAY), WRITE_BOXES("knob", {{-1, -1, 0}, {1, 1, 8}})), 2);
    assert_laid_out(LOAD_FILES(work, WRITE_BOXES("large", {{-500, -500, -500}, {500, 500, 500}}),
                               WRITE_BOXES("small", {{-1, -1, -1}, {1, 1, 1}})),
                    2);
}

TEST(random_parts_at_one_point_are_separated_and_keep_their_volume) {
    Random random = {7};
    for (size_t count = 2; count < 300; count *= 3) {
        NamedFile *files = ARENA_ARRAY(work->arena, NamedFile, count);
        double volume = 0;
        for (size_t i = 0; i < count; i++) {
            Vec3 size = {random_between(&random, 1, 9), random_between(&random, 1, 9),
                         random_between(&random, 1, 9)};
            files[i] = WRITE_BOXES("part.stl", {{100, 100, 0}, vec3_add(size, (Vec3){100, 100, 0})});
            volume += size.x * size.y * size.z;
        }
        const Imported *imported = load_files(work, files, count);
        assert_laid_out(imported, count);
        Extent extent = model_extent(model_of(imported));
        assert_near(extent.volume, volume, 1e-4 * volume);
        require(box_size(extent.bounds).x < 3 * box_size(extent.bounds).y &&
                box_size(extent.bounds).y < 3 * box_size(extent.bounds).x + 20);
    }
}

TEST(an_invalid_part_is_named) {
    NamedFile valid = WRITE_BOXES("valid.stl", {{0, 0, 0}, {1, 1, 1}}),
              invalid = WRITE_BOXES("invalid.stl", TRAY);
    memcpy(memmem(invalid.bytes.data, invalid.bytes.size, "vertex ", 7), "vertex ?", 8);
    assert_problem(LOAD_FILES(work, valid, invalid), PROBLEM_INVALID, "invalid.stl: ");
    const Imported *imported =
        LOAD_FILES(work, invalid, WRITE_BOXES("largest.stl", TRAY, {{0, 0, 20}, {1, 1, 21}}));
    assert_int_equal(model_of(imported)->part_count, 1);
    assert_warned(imported, "unreadable-part", "invalid.stl is left out");
}

TEST(allocation_failure_and_cancellation_are_reported) {
    const NamedFile files[] = {WRITE_BOXES("a.stl", {{0, 0, 0}, {1, 1, 1}}),
                               WRITE_BOXES("b.stl", {{0, 0, 0}, {1, 1, 2}})};
    assert_survives_scarcity(work, files, COUNT_OF(files));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_are_named_after_their_files),
        cmocka_unit_test(an_assembly_keeps_its_coordinates),
        cmocka_unit_test(parts_at_the_origin_are_laid_out),
        cmocka_unit_test(random_parts_at_one_point_are_separated_and_keep_their_volume),
        cmocka_unit_test(an_invalid_part_is_named),
        cmocka_unit_test(allocation_failure_and_cancellation_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
