// Damaged files, files past a limit, and hosts that give up.
#include "tests/support/check.h"
#include "tests/support/gltf_file.h"
#include "tests/support/scarcity.h"

#define TRIANGLE "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}]"
#define VEC3 "'type':'VEC3','componentType':5126"

TEST(a_cut_off_glb_gives_both_sizes) {
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    Bytes glb = write_glb(file, TRIANGLE);
    for (size_t size = 4; size < glb.size; size++) {
        assert_false(import_bytes(file, (Bytes){glb.data, size}));
        assert_int_equal(file->problem.kind, PROBLEM_INVALID);
        assert_non_null(
            strstr(file->problem.detail, arena_printf(work->arena, "promises %zu bytes, and %zu were found",
                                                      size < 12 ? 12 : glb.size, size)));
    }
}

TEST(gltf_1_is_named_as_unsupported) {
    GltfFile *file = gltf_file(work);
    assert_false(
        import_bytes(file, with_double_quotes(work->arena, "{'asset':{'version':'1.0'},'nodes':{}}")));
    assert_int_equal(file->problem.kind, PROBLEM_UNSUPPORTED);
    assert_non_null(strstr(file->problem.detail, "glTF 1.0"));
}

TEST(a_bad_accessor_is_named_with_its_fault) {
    static const char *const cases[][2] = {
        {"{'bufferView':0," VEC3 ",'count':4}", "its 4 elements end at byte 48 of a bufferView of 36"},
        {"{'bufferView':0,'byteOffset':4294967295," VEC3 ",'count':1}",
         "its 1 elements end at byte 4294967307"},
        {"{'bufferView':0," VEC3 ",'count':-1}", "\"count\" must be a whole number"},
        {"{'bufferView':0," VEC3 "}", "\"count\" is missing"},
        {"{'bufferView':9," VEC3 ",'count':3}", "it refers to bufferView 9, but the file has 2"},
        {"{'bufferView':1," VEC3 ",'count':1}", "its elements of 12 bytes lie only 4 bytes apart"},
        {"{'type':'VEC2','componentType':5126,'count':3}", "its \"type\" must be VEC3"},
        {"{'type':'VEC3','componentType':5124,'count':3}", "5124 is no componentType"},
        {"{" VEC3 ",'count':3,'sparse':{'count':1,'indices':{'bufferView':1,'componentType':5125},'values':{'"
         "bufferView':0}}}",
         "a sparse index lies past its 3 elements"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        GltfFile *file = gltf_file(work);
        add_triangle(file);
        add_view(file, VALUES(uint32_t, 3, 3, 3), ",'byteStride':4");
        add_accessor_json(file, cases[i][0]);
        assert_refused(file, GLTF_MESH("{'attributes':{'POSITION':1}}"),
                       arena_printf(work->arena, "glTF accessor 1: %s", cases[i][1]));
    }
}

TEST(bad_structure_is_named_with_its_fault) {
    static const char *const cases[][2] = {
        {"'nodes':[", "JSON chunk is not well-formed"},
        {"'nodes':{}", "\"nodes\" must be an array"},
        {"'nodes':[{},7]", "node 1: it must be an object"},
        {"'nodes':[{'children':[1]}]", "node 0: it refers to node 1, but the file has 1"},
        {"'nodes':[{},{'children':[0,1]}]", "node 1: it is its own ancestor"},
        {"'nodes':[{'children':[1]},{'children':[2]},{'children':[1]}]", "the nodes form a cycle"},
        {"'nodes':[{'scale':[1,1]}]", "node 0: \"scale\" must hold 3 numbers, not 2"},
        {"'nodes':[{'scale':[1,1,1e999]}]", "node 0: \"scale\" must hold finite numbers"},
        {TRIANGLE ",'nodes':[{'scale':[1e10,1,1],'children':[1]},{'scale':[1e10,1,1],'mesh':0}]",
         "node 1: its transform"},
        {"'scene':1,'scenes':[{}]", "it refers to scene 1"},
        {GLTF_MESH("{'indices':1,'attributes':{'POSITION':0}}"),
         "mesh 0: a primitive has the index 3, but only 3 vertices"},
        {GLTF_MESH("{'mode':7,'attributes':{'POSITION':0}}"), "from 0 to 6, not 7"},
        {GLTF_MESH("{'attributes':{'POSITION':0,'NORMAL':2}}"), "3 positions, but only 1 elements in NORMAL"},
        {GLTF_MESH("{'attributes':{'POSITION':0},'targets':[{'POSITION':2}]}"),
         "only 1 elements in a morph target"},
        {"'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':3,'WEIGHTS_0':3}}]}],'skins':[{'"
         "joints':[0]}],'nodes':[{'mesh':0,'skin':0}]",
         "node 0: a vertex of its mesh names a joint"},
        {"'meshes':[{'weights':[3e38,3e38],'primitives':[{'attributes':{'POSITION':0},'targets':[{'POSITION':"
         "0},{'POSITION':0}]}]}],'nodes':[{'mesh':0}]",
         "node 0: its skin or morph weights carry a vertex out"},
        {"'nodes':[{}],'animations':[{'samplers':[{'input':1,'output':2}],'channels':[{'sampler':0,'target':{"
         "'node':0,'path':'scale'}}]}]",
         "animation 0: sampler 0 needs 3 values for its 3 times, but has 1"},
    };
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    add_accessor(file, "SCALAR", COMPONENT_UINT16, VALUES(uint16_t, 0, 1, 3), "");
    add_floats(file, "VEC3", 0, 0, 1);
    add_floats(file, "VEC4", 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(file, cases[i][0], cases[i][1]);
}

// `levels` nodes, each of which has the next as its child twice, above the node `leaf`.
static const char *doubling_nodes(Arena *arena, int levels, const char *leaf) {
    const char *nodes = "'nodes':[";
    for (int i = 1; i <= levels; i++)
        nodes = arena_printf(arena, "%s{'children':[%d,%d]},", nodes, i, i);
    return arena_printf(arena,
                        TRIANGLE ",'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point'}]}},%s%s]",
                        nodes, leaf);
}

static const char *repeated(Arena *arena, const char *entry, int doublings) {
    for (int i = 0; i < doublings; i++)
        entry = arena_printf(arena, "%s,%s", entry, entry);
    return entry;
}

TEST(what_multiplies_past_a_limit_is_refused_before_it_takes_memory) {
    Arena *arena = work->arena;
    const char *const cases[][2] = {
        {doubling_nodes(arena, 40, "{'mesh':0}"),
         "1099511627776 triangles after instancing, and the limit is 250000000; --max-triangles"},
        {doubling_nodes(arena, 20, "{'mesh':0}"), "1048576 parts"},
        {doubling_nodes(arena, 13, "{'extensions':{'KHR_lights_punctual':{'light':0}}}"), "--max-lights"},
        {doubling_nodes(arena, 200, "{}"), "nodes after instancing"},
        {doubling_nodes(arena, 256, "{}"), "node 256: it is nested more than 256 deep; --max-nesting"},
        {"'meshes':[{'primitives':[{'attributes':{'POSITION':1}}]}],'nodes':[{'mesh':0,'extensions':{'EXT_"
         "mesh_gpu_instancing':{'attributes':{'SCALE':1}}}}]",
         "3000000000000 triangles"},
        {GLTF_MESH("{'attributes':{'POSITION':2}}"),
         "accessor 2: the model's geometry grows past 2048 MiB; --max-inflated"},
        {arena_printf(arena, GLTF_MESH("%s"), repeated(arena, "{'attributes':{'POSITION':1}}", 8)),
         "mesh 0: the model's geometry grows past"},
    };
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    add_accessor_json(file, "{" VEC3 ",'count':3000000}");
    add_accessor_json(file, "{" VEC3 ",'count':4294967295}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t before = arena_size(arena);
        assert_refused(file, cases[i][0], cases[i][1]);
        assert_in_range(arena_size(arena) - before, 0, 4 << 20);
    }
}

TEST(many_nodes_that_each_bend_one_mesh_are_refused_too) {
    GltfFile *file = gltf_file(work);
    add_accessor_json(file, "{" VEC3 ",'count':3000}");
    file->limits.inflated_mib = 1;
    assert_refused(file,
                   arena_printf(work->arena,
                                "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'targets':[{'POSITION'"
                                ":0}]}]}],'nodes':[%s]",
                                repeated(work->arena, "{'mesh':0,'weights':[1]}", 6)),
                   "--max-inflated");
}

static Bytes file_with_everything(const TaskContext *work) {
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    add_accessor(file, "SCALAR", COMPONENT_UINT8, VALUES(uint8_t, 0, 1, 2), "");
    add_floats(file, "VEC4", 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 0);
    add_accessor_json(file, "{" VEC3 ",'count':3000,'sparse':{'count':2,'indices':{'bufferView':1,'"
                            "componentType':5121},'values':{'bufferView':0}}}");
    return write_glb(
        file,
        "'meshes':[{'weights':[1],'primitives':[{'mode':5,'indices':1,'material':0,'targets':[{'POSITION':3}]"
        ",'attributes':{'POSITION':0,'NORMAL':0,'TANGENT':2,'JOINTS_0':2,'WEIGHTS_0':2}},{'attributes':{'"
        "POSITION':3},'targets':[{'POSITION':3}]}]}],"
        "'materials':[{'normalTexture':{'index':0}}],'textures':[{'source':0}],'images':[{'bufferView':0}],'"
        "skins':[{'joints':[1,2]}],'cameras':[{}],'scenes':[{'nodes':[0]}],"
        "'nodes':[{'mesh':0,'skin':0,'children':[1]},{'camera':0,'children':[2]},{'mesh':0,'extensions':{'"
        "EXT_mesh_gpu_instancing':{'attributes':{'ROTATION':2}}}}],"
        "'animations':[{'samplers':[{'input':1,'output':2},{'input':1,'output':1}],'channels':[{'sampler':0,'"
        "target':{'node':1,'path':'rotation'}},{'sampler':1,'target':{'node':0,'path':'weights'}}]}]");
}

static void assert_sound(const Model *model) {
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++)
        for (size_t i = 0; i < part->mesh->primitive_count * mesh_corners(part->mesh->mode); i++) {
            require(part->mesh->indices[i] < part->mesh->vertex_count);
            require(isfinite(vec3_length(part_vertex(part, part->mesh->indices[i]))));
        }
}

// Imports and poses in an arena of its own, which it drops.
static ProblemKind try_import(Bytes glb, GltfFile *file, TaskContext work) {
    Model posed;
    file->work = &work;
    bool done = import_bytes(file, glb);
    if (done)
        assert_sound(&file->model);
    done = done && file->model.pose(&file->model, &(Pose){.animation = "0", .time = 0.5}, &file->limits,
                                    &work, &posed, &file->problem);
    if (done)
        assert_sound(&posed);
    assert_int_equal(done, file->problem.kind == PROBLEM_NONE);
    file->work = NULL;
    arena_destroy(work.arena);
    return file->problem.kind;
}

TEST(a_file_with_changed_bytes_is_refused_or_sound) {
    Bytes glb = file_with_everything(work);
    GltfFile *file = gltf_file(work);
    Random random = {3};
    int outcomes[2] = {};
    for (int round = 0; round < 600; round++) {
        uint8_t *bytes = arena_copy(work->arena, glb.data, glb.size, 1);
        for (int changes = 0; changes < 12; changes++) {
            uint8_t *byte = &bytes[random_bits(&random) % glb.size];
            if (*byte >= '0' && *byte <= '9')
                *byte = '0' + random_bits(&random) % 5;
            else if (*byte < ' ')
                *byte = random_bits(&random);
        }
        outcomes[try_import((Bytes){bytes, glb.size}, file, context_with_arena(work, arena_create(NULL))) ==
                 PROBLEM_NONE]++;
    }
    assert_true(outcomes[0] > 50 && outcomes[1] > 50);
}

TEST(a_stop_or_a_lack_of_memory_at_any_point_is_an_interruption) {
    Bytes glb = file_with_everything(work);
    GltfFile *file = gltf_file(work);
    int blocks = 1, questions = 0;
    while (try_import(glb, file, context_with_arena(work, arena_refusing_after(work->arena, blocks))) ==
           PROBLEM_INTERRUPTED)
        blocks++;
    assert_true(blocks > 3 && file->problem.kind == PROBLEM_NONE);
    while (try_import(glb, file,
                      (TaskContext){arena_create(NULL), threads_stopping_after(work->arena, questions),
                                    work->isa}) == PROBLEM_INTERRUPTED)
        questions++;
    assert_true(questions > 20 && file->problem.kind == PROBLEM_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_off_glb_gives_both_sizes),
        cmocka_unit_test(gltf_1_is_named_as_unsupported),
        cmocka_unit_test(a_bad_accessor_is_named_with_its_fault),
        cmocka_unit_test(bad_structure_is_named_with_its_fault),
        cmocka_unit_test(what_multiplies_past_a_limit_is_refused_before_it_takes_memory),
        cmocka_unit_test(many_nodes_that_each_bend_one_mesh_are_refused_too),
        cmocka_unit_test(a_file_with_changed_bytes_is_refused_or_sound),
        cmocka_unit_test(a_stop_or_a_lack_of_memory_at_any_point_is_an_interruption),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
