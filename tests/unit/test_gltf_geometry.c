// Containers, accessors, primitive modes and compression.
#include "api/import/gltf/gltf.h"

#include "tests/support/check.h"
#include "tests/support/gltf_file.h"

#include <meshoptimizer.h>

static const Mesh *import_mesh(GltfFile *file, const char *members) {
    const Model *model = import_glb(file, members);
    require(model->part_count == 1);
    return model->parts[0].mesh;
}

TEST(recognizes_only_an_asset_version_at_the_root) {
    const char *const gltf[] = {
        "{'asset':{'version':'2.0'}}",
        "\xEF\xBB\xBF\r\n{'a':['}\\'','\\\\'], 'asset' : {'extras':{}, 'version' :'2.0'"};
    const char *const other[] = {"",
                                 "{'objects':[{'asset':{'version':'2.0'}}]}",
                                 "{'name':'asset','b':{'version':1}}",
                                 "{'asset':{'extras':{'version':1}},'version':1}",
                                 "{'a':'\\'asset\\':{\\'version\\':1}'}",
                                 "{'asset':{'version"};
    for (size_t i = 0; i < COUNT_OF(gltf); i++)
        assert_true(gltf_recognize(with_double_quotes(work->arena, gltf[i])));
    for (size_t i = 0; i < COUNT_OF(other); i++)
        assert_false(gltf_recognize(with_double_quotes(work->arena, other[i])));
}

static NamedFile one_point_from(Arena *arena, const char *uri) {
    const char *json =
        arena_printf(arena,
                     "{'asset':{'version':'2.0'},'buffers':[{'byteLength':3,'uri':'%s'}],"
                     "'bufferViews':[{'buffer':0,'byteLength':3}],"
                     "'accessors':[{'bufferView':0,'type':'VEC3','componentType':5121,'count':1}]," GLTF_MESH(
                         "{'mode':0,'attributes':{'POSITION':0}}") "}",
                     uri);
    return (NamedFile){"top/model.gltf", with_double_quotes(arena, json)};
}

TEST(buffers_come_from_data_uris_and_from_the_upload) {
    GltfFile *file = gltf_file(work);
    const char *const uris[] = {"data:application/gltf-buffer;base64,AQID", "my%20data%25.bin",
                                "./My Data%.bin"};
    NamedFile files[] = {{0}, {"top/my data%.bin", {(const uint8_t *)"\1\2\3", 3}}};
    for (size_t i = 0; i < COUNT_OF(uris); i++) {
        files[0] = one_point_from(work->arena, uris[i]);
        require(import_files(file, files, 2));
        assert_vec3(part_vertex(file->model.parts, 0), 1, 2, 3);
    }
    files[0] = one_point_from(work->arena, "absent.bin");
    assert_false(import_files(file, files, 2));
    assert_non_null(strstr(file->problem.detail, "buffer 0: absent.bin is missing"));
}

TEST(integers_are_widened_as_the_specification_says) {
    GltfFile *file = gltf_file(work);
    add_accessor(file, "VEC3", COMPONENT_INT16, VALUES(int16_t, -32768, 7, 32767), "");
    add_accessor(file, "VEC3", COMPONENT_INT8, VALUES(int8_t, 0, -30, 40), ",'normalized':true");
    add_accessor(file, "VEC2", COMPONENT_INT8, VALUES(int8_t, -128, 127), ",'normalized':true");
    add_accessor(file, "VEC2", COMPONENT_UINT16, VALUES(uint16_t, 13107, 65535), ",'normalized':true");
    add_accessor(file, "VEC3", COMPONENT_UINT8, VALUES(uint8_t, 0, 51, 255), ",'normalized':true");
    add_accessor(file, "VEC4", COMPONENT_INT16, VALUES(int16_t, 32767, 0, 0, -32767), ",'normalized':true");
    const Mesh *mesh =
        import_mesh(file, GLTF_MESH("{'mode':0,'attributes':{'POSITION':0,'NORMAL':1,"
                                    "'TEXCOORD_0':2,'TEXCOORD_1':3,'COLOR_0':4,'TANGENT':5}}"));
    assert_floats(mesh->positions, VALUES(float, -32768, 7, 32767));
    assert_floats(mesh->normals, VALUES(float, 0, -0.6f, 0.8f));
    assert_floats(mesh->uvs[0], VALUES(float, -1, 1));
    assert_floats(mesh->uvs[1], VALUES(float, 0.2f, 1));
    assert_floats(mesh->colors, VALUES(float, 0, 0.2f, 1, 1));
    assert_floats(mesh->tangents, VALUES(float, 1, 0, 0, -1));
}

TEST(a_long_interleaved_accessor_is_read_whole_by_many_threads) {
    enum { COUNT = 50001 };
    TaskContext threaded = {work->arena, threads_for_test(work->arena, 3), work->isa};
    GltfFile *file = gltf_file(&threaded);
    float (*vertices)[5] = arena_alloc(work->arena, COUNT, sizeof *vertices);
    Random random = {1};
    for (size_t i = 0; i < COUNT; i++)
        for (int j = 0; j < 5; j++)
            vertices[i][j] = random_between(&random, -1, 1);
    add_view(file, vertices, COUNT * sizeof *vertices, ",'byteStride':20");
    add_accessor_json(file,
                      "{'bufferView':0,'byteOffset':8,'type':'VEC3','componentType':5126,'count':50001}");
    add_accessor_json(file, "{'bufferView':0,'type':'VEC2','componentType':5126,'count':50001}");
    const Mesh *mesh = import_mesh(file, GLTF_MESH("{'attributes':{'POSITION':0,'TEXCOORD_0':1}}"));
    assert_int_equal(mesh->primitive_count, COUNT / 3);
    assert_null(mesh->normals);
    for (size_t i = 0; i < COUNT; i++) {
        assert_memory_equal(mesh->positions + 3 * i, vertices[i] + 2, 12);
        assert_memory_equal(mesh->uvs[0] + 2 * i, vertices[i], 8);
    }
}

TEST(sparse_values_replace_stored_ones_or_zeros) {
#define SPARSE                                                                                               \
    "'type':'VEC3','componentType':5126,'count':3,'sparse':{'count':1,'indices':{'bufferView':1,'"           \
    "componentType':5123},'values':{'bufferView':2}}}"
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    add_view(file, VALUES(uint16_t, 1), "");
    add_view(file, VALUES(float, 0, 0, 5), "");
    add_accessor_json(file, "{'bufferView':0," SPARSE);
    add_accessor_json(file, "{" SPARSE);
    const Mesh *mesh = import_mesh(file, GLTF_MESH("{'attributes':{'POSITION':1,'NORMAL':2}}"));
    assert_floats(mesh->positions, VALUES(float, 0, 0, 0, 0, 0, 5, 0, 1, 0));
    assert_floats(mesh->normals, VALUES(float, 0, 0, 0, 0, 0, 1, 0, 0, 0));
}

TEST(every_mode_becomes_a_plain_list) {
    static const struct {
        MeshMode mode;
        uint32_t count, corners[10];
    } expected[] = {
        {MESH_POINTS, 5, {0, 1, 2, 3, 4}},
        {MESH_LINES, 2, {0, 1, 2, 3}},
        {MESH_LINES, 5, {0, 1, 1, 2, 2, 3, 3, 4, 4, 0}},
        {MESH_LINES, 4, {0, 1, 1, 2, 2, 3, 3, 4}},
        {MESH_TRIANGLES, 1, {0, 1, 2}},
        {MESH_TRIANGLES, 3, {0, 1, 2, 1, 3, 2, 2, 3, 4}},
        {MESH_TRIANGLES, 3, {1, 2, 0, 2, 3, 0, 3, 4, 0}},
    };
    GltfFile *file = gltf_file(work);
    add_floats(file, "VEC3", 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 2, 0);
    add_accessor(file, "SCALAR", COMPONENT_UINT8, VALUES(uint8_t, 4, 3, 2, 1, 0), "");
    for (size_t mode = 0; mode < COUNT_OF(expected); mode++)
        for (int reversed = 0; reversed < 2; reversed++) {
            const Mesh *mesh = import_mesh(
                file,
                arena_printf(work->arena, GLTF_MESH("{'mode':%zu,'indices':%s,'attributes':{'POSITION':0}}"),
                             mode, reversed ? "1" : "null"));
            assert_int_equal(mesh->mode, expected[mode].mode);
            assert_int_equal(mesh->primitive_count, expected[mode].count);
            for (size_t i = 0; i < mesh->primitive_count * mesh_corners(mesh->mode); i++)
                assert_int_equal(mesh->indices[i],
                                 reversed ? 4 - expected[mode].corners[i] : expected[mode].corners[i]);
        }
}

TEST(primitives_share_a_decoded_accessor) {
    GltfFile *file = gltf_file(work);
    add_triangle(file);
    const Model *model = import_glb(
        file, GLTF_MESH("{'attributes':{'POSITION':0}},{'attributes':{}},{'attributes':{'POSITION':0}}"));
    require(model->part_count == 2);
    assert_ptr_equal(model->parts[0].mesh->positions, model->parts[1].mesh->positions);
}

TEST(a_primitive_keeps_only_its_stretch_of_a_shared_array) {
    enum { COUNT = 1000 };
    float positions[COUNT][3] = {}, joints[COUNT][4] = {}, weights[COUNT][4] = {};
    uint16_t indices[300];
    for (int i = 0; i < COUNT; i++)
        positions[i][0] = i, joints[i][0] = i == 999, weights[i][0] = 1;
    for (int i = 0; i < 300; i++)
        indices[i] = 700 + (i + 100) % 300;
    GltfFile *file = gltf_file(work);
    add_accessor(file, "VEC3", COMPONENT_FLOAT, positions, sizeof positions, "");
    add_accessor(file, "SCALAR", COMPONENT_UINT16, indices, sizeof indices, "");
    add_accessor(file, "VEC4", COMPONENT_FLOAT, joints, sizeof joints, "");
    add_accessor(file, "VEC4", COMPONENT_FLOAT, weights, sizeof weights, "");
    const Mesh *mesh =
        import_mesh(file, "'meshes':[{'weights':[1],'primitives':[{'indices':1,'targets':[{'POSITION':0}],'"
                          "attributes':{'POSITION':0,'JOINTS_0':2,'WEIGHTS_0':3}}]}],"
                          "'nodes':[{'mesh':0,'skin':0},{'translation':[0,5,0]}],'skins':[{'joints':[0,1]}]");
    assert_int_equal(mesh->vertex_count, 300);
    assert_vec3(mesh->bounds.min, 1400, 0, 0);
    assert_vec3(mesh->bounds.max, 1998, 5, 0);
}

TEST(a_number_that_is_not_finite_never_reaches_a_mesh) {
    enum { COUNT = 3 * 60 };
    for (size_t at = 0; at < COUNT; at += 13) {
        float values[COUNT] = {};
        GltfFile *file = gltf_file(work);
        add_accessor(file, "VEC3", COMPONENT_FLOAT, values, sizeof values, "");
        values[at] = at % 2 ? NAN : -INFINITY;
        add_accessor(file, "VEC3", COMPONENT_FLOAT, values, sizeof values, "");
        assert_refused(file, GLTF_MESH("{'attributes':{'POSITION':1}}"),
                       "accessor 1: it holds a number that is NaN");
        assert_true(import_mesh(file, GLTF_MESH("{'attributes':{'POSITION':0,'NORMAL':1}}"))->normals[at] ==
                    0);
    }
}

static void add_packed_view(GltfFile *file, const uint8_t *data, size_t size, const char *layout) {
    add_view(
        file, data, size,
        arena_printf(
            file->work->arena,
            ",'extensions':{'EXT_meshopt_compression':{'buffer':0,'byteOffset':%zu,'byteLength':%zu,%s}}",
            file->binary.size, size, layout));
}

TEST(meshopt_views_are_unpacked_and_filtered) {
    static const float positions[] = {0, 0, 0, 1.5f, 0, 0, 0, -2.25f, 0},
                       normals[] = {0, 0, 1, 0, 0, -1, 0, 0, 1, 0, 0, 0};
    static const unsigned corners[] = {0, 1, 2};
    uint8_t filtered[36], packed[512];
    GltfFile *file = gltf_file(work);
    meshopt_encodeFilterExp(filtered, 3, 12, 16, positions
#if MESHOPTIMIZER_VERSION >= 190
                            ,
                            meshopt_EncodeExpSharedVector
#endif
    );
    add_packed_view(file, packed, meshopt_encodeVertexBuffer(packed, sizeof packed, filtered, 3, 12),
                    "'mode':'ATTRIBUTES','filter':'EXPONENTIAL','count':3,'byteStride':12");
    meshopt_encodeFilterOct(filtered, 3, 8, 16, normals);
    add_packed_view(file, packed, meshopt_encodeVertexBuffer(packed, sizeof packed, filtered, 3, 8),
                    "'mode':'ATTRIBUTES','filter':'OCTAHEDRAL','count':3,'byteStride':8");
    meshopt_encodeIndexVersion(1);
    add_packed_view(file, packed, meshopt_encodeIndexBuffer(packed, sizeof packed, corners, 3),
                    "'mode':'TRIANGLES','count':3,'byteStride':2");
    add_packed_view(file, packed, meshopt_encodeIndexSequence(packed, sizeof packed, corners, 3),
                    "'mode':'INDICES','count':3,'byteStride':4");
    add_packed_view(file, packed, 4, "'mode':'ATTRIBUTES','count':3,'byteStride':12");
    add_packed_view(file, packed, 4, "'mode':'ATTRIBUTES','filter':'QUATERNION','count':3,'byteStride':12");
    add_accessor_json(file, "{'bufferView':0,'type':'VEC3','componentType':5126,'count':3}");
    add_accessor_json(file,
                      "{'bufferView':1,'type':'VEC4','componentType':5122,'normalized':true,'count':3}");
    add_accessor_json(file, "{'bufferView':2,'type':'SCALAR','componentType':5123,'count':3}");
    add_accessor_json(file, "{'bufferView':3,'type':'SCALAR','componentType':5125,'count':3}");
    add_accessor_json(file, "{'bufferView':4,'type':'VEC3','componentType':5126,'count':3}");
    add_accessor_json(file, "{'bufferView':5,'type':'VEC3','componentType':5126,'count':3}");
    for (int indices = 2; indices <= 3; indices++) {
        const Mesh *mesh = import_mesh(
            file, arena_printf(work->arena,
                               GLTF_MESH("{'indices':%d,'attributes':{'POSITION':0,'COLOR_0':1}}"), indices));
        assert_floats(mesh->positions, positions, sizeof positions);
        assert_floats(mesh->colors, normals, sizeof normals);
        assert_memory_equal(mesh->indices, corners, sizeof corners);
    }
    assert_refused(file, GLTF_MESH("{'attributes':{'POSITION':4}}"),
                   "bufferView 4: its EXT_meshopt_compression data is damaged");
    assert_refused(file, GLTF_MESH("{'attributes':{'POSITION':5}}"),
                   "bufferView 5: EXT_meshopt_compression does not allow");
}

// Draco 2.2, in its sequential encoding with plain indices and plain values.
static const char DRACO_QUAD[] = "DRACO\2\2\1\0\0\0"            // a mesh, with no flags
                                 "\2\4\1\0\1\2\2\1\3"           // 2 faces of 4 points
                                 "\1\2\0\3\3\0\7\2\2\3\1\5\0\0" // id 7 is 3 int16, and id 5 is 3 uint8
                                 "\0\0\0\0\0\0\2\0\0\0\0\0\0\0\3\0\0\0\2\0\3\0\xFF\xFF"
                                 "\xFF\0\0\0\xFF\0\0\0\xFF\x33\x33\x33";

#define DRACO_MESH(view, position_id)                                                                        \
    GLTF_MESH("{'indices':2,'attributes':{'POSITION':0,'COLOR_0':1,'TEXCOORD_0':3},'extensions':{'KHR_"      \
              "draco_mesh_compression':{'bufferView':" #view ",'attributes':{'POSITION':" #position_id       \
              ",'COLOR_0':5}}}}")

TEST(draco_fills_its_accessors_whatever_counts_they_promise) {
    GltfFile *file = gltf_file(work);
    add_view(file, DRACO_QUAD, sizeof DRACO_QUAD, "");
    add_view(file, DRACO_QUAD, 40, "");
    // No faces, and 2^28 points of three floats.
    static const char huge[] = "DRACO\2\2\1\0\0\0\0\x80\x80\x80\x80\1\1\1\1\0\x09\3\0\7\0\0\0\0\0";
    add_view(file, huge, sizeof huge, "");
    add_accessor_json(file, "{'type':'VEC3','componentType':5122,'count':3}");
    add_accessor_json(file, "{'type':'VEC3','componentType':5121,'normalized':true,'count':6}");
    add_accessor_json(file, "{'type':'SCALAR','componentType':5123,'count':3}");
    add_floats(file, "VEC2", 1, 2, 3, 4, 5, 6, 7, 8);
    const Mesh *mesh = import_mesh(file, DRACO_MESH(0, 7));
    assert_int_equal(mesh->primitive_count, 2);
    assert_memory_equal(mesh->indices, ((const uint32_t[]){0, 1, 2, 2, 1, 3}), 24);
    assert_floats(mesh->positions, VALUES(float, 0, 0, 0, 2, 0, 0, 0, 3, 0, 2, 3, -1));
    assert_floats(mesh->colors + 8, VALUES(float, 0, 0, 1, 1, 0.2f, 0.2f, 0.2f, 1));
    assert_floats(mesh->uvs[0] + 6, VALUES(float, 7, 8));
    assert_refused(file, DRACO_MESH(0, 6), "mesh 0: its Draco data lacks an attribute");
    assert_refused(file, DRACO_MESH(1, 7), "mesh 0: its Draco data is damaged");
    assert_refused(file, DRACO_MESH(2, 7), "mesh 0: its Draco data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recognizes_only_an_asset_version_at_the_root),
        cmocka_unit_test(buffers_come_from_data_uris_and_from_the_upload),
        cmocka_unit_test(integers_are_widened_as_the_specification_says),
        cmocka_unit_test(a_long_interleaved_accessor_is_read_whole_by_many_threads),
        cmocka_unit_test(sparse_values_replace_stored_ones_or_zeros),
        cmocka_unit_test(every_mode_becomes_a_plain_list),
        cmocka_unit_test(primitives_share_a_decoded_accessor),
        cmocka_unit_test(a_primitive_keeps_only_its_stretch_of_a_shared_array),
        cmocka_unit_test(a_number_that_is_not_finite_never_reaches_a_mesh),
        cmocka_unit_test(meshopt_views_are_unpacked_and_filtered),
        cmocka_unit_test(draco_fills_its_accessors_whatever_counts_they_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
