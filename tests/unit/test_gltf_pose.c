// Nodes, scenes, skins, morph targets and animations.
#include "tests/support/check.h"
#include "tests/support/gltf_file.h"

#define TRIANGLE "'meshes':[{'name':'mesh','primitives':[{'attributes':{'POSITION':0}}]}]"
#define QUARTER_ABOUT_Z "[0,0,0.7071067811865476,0.7071067811865476]"

static GltfFile *triangle_file(const TaskContext *work) {
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    return file;
}

TEST(a_node_scales_then_rotates_then_moves_inside_its_parent) {
    const Model *model =
        import_glb(triangle_file(work),
                   TRIANGLE ",'nodes':[{'mesh':0,'name':'child','scale':[2,3,1],'rotation':" QUARTER_ABOUT_Z
                            ",'translation':[10,0,0]},"
                            "{'mesh':0,'children':[0],'matrix':[-1,0,0,0, 0,0,1,0, 0,1,0,0, "
                            "0,0,100,1]},{'mesh':0,'scale':[0,0,0]}]");
    require(model->part_count == 2);
    assert_string_equal(model->parts[0].name, "mesh");
    assert_string_equal(model->parts[1].name, "child");
    assert_ptr_equal(model->parts[0].mesh, model->parts[1].mesh);
    assert_vec3(part_vertex(&model->parts[1], 1), -10, 0, 102);
    assert_vec3(part_vertex(&model->parts[1], 2), -7, 0, 100);
}

TEST(a_node_with_two_parents_is_drawn_under_each) {
    const Model *model =
        import_glb(triangle_file(work), TRIANGLE ",'nodes':[{'mesh':0},{'children':[0],'translation':[1,0,0]}"
                                                 ",{'children':[0],'translation':[2,0,0]}]");
    require(model->part_count == 2);
    assert_vec3(part_vertex(&model->parts[0], 0), 1, 0, 0);
    assert_vec3(part_vertex(&model->parts[1], 0), 2, 0, 0);
}

TEST(instances_are_placed_inside_their_node_and_share_its_mesh) {
    GltfFile *file = triangle_file(work);
    add_floats(file, "VEC3", 0, 0, 0, 5, 0, 0);
    add_accessor(file, "VEC4", COMPONENT_INT8, VALUES(int8_t, 0, 0, 0, 127, 0, 0, 90, 90),
                 ",'normalized':true");
    add_floats(file, "VEC3", 1, 1, 1, 3, 1, 1);
    const Model *model =
        import_glb(file, TRIANGLE ",'nodes':[{'mesh':0,'scale':[2,2,2],'extensions':{'EXT_mesh_gpu_"
                                  "instancing':{'attributes':{'TRANSLATION':1,'ROTATION':2,'SCALE':3}}}}]");
    require(model->part_count == 2);
    assert_ptr_equal(model->parts[0].mesh, model->parts[1].mesh);
    assert_vec3(part_vertex(&model->parts[0], 1), 2, 0, 0);
    assert_vec3(part_vertex(&model->parts[1], 1), 10, 6, 0);
}

TEST(scenes_are_chosen_by_name_or_index) {
    GltfFile *file = triangle_file(work);
    const Model *model =
        import_glb(file, TRIANGLE ",'nodes':[{'mesh':0},{'mesh':0},{'mesh':0}],'scene':1,'scenes':[{'nodes':["
                                  "0]},{'nodes':[0,1],'name':'0'},{'nodes':[0,1,2],'name':'all'},{}]");
    assert_int_equal(model->part_count, 2);
    assert_int_equal(pose_model(file, (Pose){.scene = "all"})->part_count, 3);
    assert_int_equal(pose_model(file, (Pose){.scene = "0"})->part_count, 2);
    assert_int_equal(pose_model(file, (Pose){.scene = "3"})->part_count, 0);
    Problem problem = {};
    assert_false(model->pose(model, &(Pose){.scene = "4"}, &file->limits, work, &(Model){}, &problem));
    assert_string_equal(problem.detail, "the model has no scene \"4\"; it has 0, \"0\", \"all\", 3");
    assert_string_equal(problem.pointer, "/scene");
}

TEST(lights_and_cameras_follow_their_nodes) {
    const Model *model = import_glb(
        gltf_file(work),
        "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'spot','intensity':6.283185307,'range':4,'"
        "color':[1,0.5,0],'spot':{'innerConeAngle':0.5235987756}},{'type':'directional'}]}},"
        "'cameras':[{'type':'perspective','name':'hero','perspective':{'yfov':1.0471975512,'znear':0.5}},{'"
        "type':'orthographic','orthographic':{'xmag':1,'ymag':3,'znear':1,'zfar':9}}],"
        "'nodes':[{'camera':0,'translation':[1,2,3],'rotation':[0.5,0.5,0.5,0.5],'scale':[2,2,2],'extensions'"
        ":{'KHR_lights_punctual':{'light':0}}},{'camera':1,'extensions':{'KHR_lights_punctual':{'light':1}}}"
        "]");
    require(model->light_count == 2 && model->camera_count == 2);
    const Light *spot = &model->lights[0], *sun = &model->lights[1];
    assert_true(spot->type == LIGHT_SPOT && spot->range == 4 && spot->color.g == 0.5f);
    assert_vec3((Vec3){spot->intensity, spot->inner_angle, spot->outer_angle}, 2, 30, 45);
    assert_vec3(spot->position, 1, 2, 3);
    assert_vec3(spot->direction, -1, 0, 0);
    assert_true(sun->type == LIGHT_DIRECTIONAL && isinf(sun->range));
    const Camera *hero = &model->cameras[0].camera, *flat = &model->cameras[1].camera;
    assert_string_equal(model->cameras[0].name, "hero");
    assert_vec3(hero->target, 0, 2, 3);
    assert_vec3(hero->up, 0, 0, 1);
    assert_near(hero->fov, 60, 1e-6);
    assert_true(hero->near == 0.5 && isnan(hero->far));
    assert_true(flat->projection == PROJECTION_ORTHOGRAPHIC && flat->height == 6 && flat->far == 9);
}

TEST(morph_weights_come_from_the_node_or_else_the_mesh) {
    GltfFile *file = triangle_file(work);
    add_floats(file, "VEC3", 0, 0, 1, 0, 0, 1, 0, 0, 1);
    add_floats(file, "VEC3", 0, 0, 0, 4, 0, 0, 0, 0, 0);
    add_floats(file, "VEC2", 0, 0, 1, 0, 0, 1);
    const Model *model = import_glb(
        file, "'meshes':[{'weights':[0.5,0],'primitives':[{'attributes':{'POSITION':0,'NORMAL':1,'TEXCOORD_0'"
              ":3},'targets':[{'POSITION':1},{'POSITION':2,'NORMAL':2,'TEXCOORD_0':3}]}]}],"
              "'nodes':[{'mesh':0},{'mesh':0,'translation':[0,9,0]},{'mesh':0,'weights':[-1,0.25]}]");
    require(model->part_count == 3);
    assert_ptr_equal(model->parts[0].mesh, model->parts[1].mesh);
    assert_vec3(part_vertex(&model->parts[1], 1), 1, 9, 0.5);
    assert_vec3(part_vertex(&model->parts[2], 1), 2, 0, -1);
    assert_vec3(model->parts[2].mesh->bounds.max, 2, 1, -1);
    assert_floats(model->parts[2].mesh->normals + 3, VALUES(float, M_SQRT1_2, 0, M_SQRT1_2));
    assert_floats(model->parts[2].mesh->uvs[0] + 2, VALUES(float, 1.25f, 0));
}

// Vertex 0 follows node 1, vertex 1 its child, node 2, and vertex 2 both alike. Node 2 is bound at (1, 0, 0).
static const Model *import_skinned(GltfFile *file, const char *root, const char *tip) {
    add_accessor(file, "VEC4", COMPONENT_UINT8, VALUES(uint8_t, 0, 99, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0), "");
    add_floats(file, "VEC4", 1, 0, 0, 0, 1, 0, 0, 0, 0.4f, 0, 0, 0);
    add_accessor(file, "VEC4", COMPONENT_UINT16, VALUES(uint16_t, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1), "");
    add_floats(file, "VEC4", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.4f);
    add_floats(file, "MAT4", 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1,
               0, -1, 0, 0, 1);
    add_floats(file, "VEC3", 1, 1, 0, 1, 1, 0, 1, 1, 0);
    add_floats(file, "SCALAR", 0);
    add_floats(file, "VEC3", 1, 0, 8);
    return import_glb(
        file, arena_printf(
                  file->work->arena,
                  "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':1,'WEIGHTS_0':2,'JOINTS_1'"
                  ":3,'WEIGHTS_1':4,'NORMAL':6}}]}],'skins':[{'joints':[1,2],'inverseBindMatrices':5}],"
                  "'nodes':[{'mesh':0,'skin':0,'translation':[50,50,50]},{'children':[2],%s},{%s}],"
                  "'animations':[{'samplers':[{'input':7,'output':8}],'channels':[{'sampler':0,'target':{'"
                  "node':2,'path':'translation'}}]},{'samplers':[{'input':7,'output':8}],'channels':[{'"
                  "sampler':0,'target':{'node':0,'path':'translation'}}]}]",
                  root, tip));
}

TEST(a_skin_blends_its_joints_and_ignores_its_own_node) {
    GltfFile *file = triangle_file(work);
    const ModelPart *part =
        import_skinned(file, "'translation':[1e9,0,0]", "'translation':[1,0,2],'scale':[1,2,1]")->parts;
    assert_vec3(part_vertex(part, 0), 1e9, 0, 0);
    assert_vec3(part_vertex(part, 1), 1e9 + 1, 0, 2);
    assert_vec3(part_vertex(part, 2), 1e9, 1.5, 1);
    assert_vec3(vec3_load(part->mesh->normals + 3), 2 / sqrt(5), 1 / sqrt(5), 0);
    assert_vec3(box_size(part->mesh->bounds), 1, 1.5, 2);
    assert_vec3(part_vertex(pose_model(file, (Pose){.animation = "0"})->parts, 1), 1e9 + 1, 0, 8);
    assert_ptr_equal(pose_model(file, (Pose){.animation = "1"})->parts->mesh, part->mesh);
}

TEST(a_mirrored_skeleton_makes_a_mirrored_part) {
    const ModelPart *part =
        import_skinned(triangle_file(work), "'scale':[1,-1,1]", "'translation':[1,0,0]")->parts;
    Affine for_normals = affine_for_normals(&part->to_model);
    assert_true(affine_determinant(&part->to_model) < 0);
    assert_vec3(part_vertex(part, 2), 0, -1, 0);
    assert_vec3(affine_direction(&for_normals, vec3_load(part->mesh->normals)), M_SQRT1_2, -M_SQRT1_2, 0);
}

// The keys are at 1 and 3 seconds.
static GltfFile *animated(const TaskContext *work, const char *path, const char *interpolation,
                          const char *type, const float *values, size_t size) {
    GltfFile *file = triangle_file(work);
    add_floats(file, "SCALAR", 1, 3);
    add_accessor(file, type, COMPONENT_FLOAT, values, size, "");
    import_glb(
        file,
        arena_printf(
            work->arena,
            "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'targets':[{},{'POSITION':0}]}]}],'nodes':"
            "[{'mesh':0}],"
            "'animations':[{'name':'go','samplers':[{'input':1,'output':2,'interpolation':'%s'}],'channels':["
            "{'sampler':0,'target':{'path':'pointer'}},{'sampler':0,'target':{'node':0,'path':'%s'}}]}]",
            interpolation, path));
    return file;
}

// Of the vertex that rests at (1, 0, 0).
static Vec3 position_at(GltfFile *file, double time) {
    return part_vertex(pose_model(file, (Pose){.animation = "go", .time = time})->parts, 1);
}

TEST(linear_keys_blend_and_hold_at_both_ends) {
    GltfFile *file = animated(work, "translation", "LINEAR", "VEC3", VALUES(float, 0, 2, 0, 0, 6, 0));
    assert_vec3(part_vertex(file->model.parts, 1), 1, 0, 0);
    assert_vec3(position_at(file, -5), 1, 2, 0);
    assert_vec3(position_at(file, 1.5), 1, 3, 0);
    assert_vec3(position_at(file, 99), 1, 6, 0);
}

TEST(step_keys_change_at_their_time) {
    GltfFile *file = animated(work, "scale", "STEP", "VEC3", VALUES(float, 2, 1, 1, 5, 1, 1));
    assert_vec3(position_at(file, 2.999), 2, 0, 0);
    assert_vec3(position_at(file, 3), 5, 0, 0);
}

TEST(rotations_turn_evenly_along_the_shorter_arc) {
    GltfFile *file = animated(work, "rotation", "LINEAR", "VEC4",
                              VALUES(float, 0, 0, 0, 1, 0, 0, -sin(radians(80)), -cos(radians(80))));
    assert_vec3(position_at(file, 1.5), cos(radians(40)), sin(radians(40)), 0);
}

TEST(cubic_keys_reproduce_a_cubic) {
    // y = t^3, with slopes 3 and 27. The outer tangents must not matter.
    GltfFile *file = animated(work, "translation", "CUBICSPLINE", "VEC3",
                              VALUES(float, 9, 9, 9, 0, 1, 0, 0, 3, 0, 0, 27, 0, 0, 27, 0, 9, 9, 9));
    for (int quarter = 4; quarter <= 12; quarter++)
        assert_vec3(position_at(file, quarter / 4.0), 1, pow(quarter / 4.0, 3), 0);
}

TEST(morph_weights_are_animated) {
    GltfFile *file = animated(work, "weights", "LINEAR", "SCALAR", VALUES(float, 7, 0, 7, 4));
    assert_vec3(position_at(file, 2), 3, 0, 0);
    assert_ptr_equal(pose_model(file, (Pose){.animation = "go"})->parts->mesh, file->model.parts->mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_scales_then_rotates_then_moves_inside_its_parent),
        cmocka_unit_test(a_node_with_two_parents_is_drawn_under_each),
        cmocka_unit_test(instances_are_placed_inside_their_node_and_share_its_mesh),
        cmocka_unit_test(scenes_are_chosen_by_name_or_index),
        cmocka_unit_test(lights_and_cameras_follow_their_nodes),
        cmocka_unit_test(morph_weights_come_from_the_node_or_else_the_mesh),
        cmocka_unit_test(a_skin_blends_its_joints_and_ignores_its_own_node),
        cmocka_unit_test(a_mirrored_skeleton_makes_a_mirrored_part),
        cmocka_unit_test(linear_keys_blend_and_hold_at_both_ends),
        cmocka_unit_test(step_keys_change_at_their_time),
        cmocka_unit_test(rotations_turn_evenly_along_the_shorter_arc),
        cmocka_unit_test(cubic_keys_reproduce_a_cubic),
        cmocka_unit_test(morph_weights_are_animated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
