// What loading a scene asks of its host, and what it makes of damaged text and refused memory.
#include "tests/support/check.h"

#include "api/json/writer.h"
#include "api/scene/load.h"
#include "tests/support/scarcity.h"

#define ASSET "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"
static const char TRIANGLE[] =
    "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
    "endloop\nendfacet\nendsolid\n";

// A host in which every asset is TRIANGLE.
typedef struct CountingHost {
    Host host;
    const TaskContext *work;
    Memo cache;
    unsigned lookups, builds, checks, reads;
} CountingHost;

static const void *cached(void *self, const Digest *key, CacheBuilder *build, void *context,
                          Problem *problem) {
    CountingHost *counting = self;
    const void **slot = memo_slot(&counting->cache, key, sizeof *key);
    require(slot);
    counting->lookups++;
    counting->builds += !*slot;
    return *slot ? *slot : (*slot = build(context, counting->work, problem));
}

static bool has_asset(void *self, const Digest *id) {
    ((CountingHost *)self)->checks++;
    return id->bytes[1] == 0x11;
}

static bool read_asset(void *self, const Digest *, Arena *, Bytes *bytes, Problem *) {
    ((CountingHost *)self)->reads++;
    *bytes = bytes_of(TRIANGLE);
    return true;
}

static void host_start(CountingHost *counting, const TaskContext *work) {
    *counting = (CountingHost){{.self = counting,
                                .cached = cached,
                                .has_asset = has_asset,
                                .read_asset = read_asset,
                                .limits = LIMITS_DEFAULT},
                               .work = work,
                               .cache = {.arena = work->arena}};
}

static bool load(Bytes body, const Host *host, const TaskContext *work, Scene *scene, Problem *problem) {
    static const Option options[] = {{"width", "8"}, {"render.antialias", "none"}};
    Request request = {.body = body, .options = options, .option_count = COUNT_OF(options)};
    Arena *scratch = arena_create_beside(work->arena);
    LoadedScene loaded = {};
    *problem = (Problem){};
    bool done = (scratch || problem_interrupted(problem)) &&
                scene_load(&request, host, work, scratch, &loaded, &(Warnings){}, problem) &&
                scene_flatten(&loaded, work, problem);
    arena_destroy(scratch);
    assert_int_equal(done, problem->kind == PROBLEM_NONE);
    *scene = loaded.scene;
    return done;
}

// Every other object is the asset, and the rest are spheres. They take turns among `materials`.
static Bytes crowd(Arena *arena, size_t objects, size_t materials) {
    Writer writer = {.arena = arena};
    write_text(&writer, "{\"lights\": [], \"objects\": [");
    for (size_t i = 0; i < objects; i++)
        write_text(&writer, "%s{%s, \"position\": [%zu, 0, 0], \"material\": {\"shininess\": %zu}}",
                   i ? "," : "", i % 2 ? "\"shape\": \"sphere\"" : "\"model\": \"" ASSET "\"", i,
                   i / 2 % materials);
    write_text(&writer, "]}");
    return writer_bytes(&writer);
}

TEST(an_effect_is_asked_for_by_true_by_name_or_by_an_object) {
    const struct {
        const char *value;
        OutlineMethod method;
    } cases[] = {{"true", OUTLINE_SILHOUETTE},
                 {"false", OUTLINE_NONE},
                 {"\"hull\"", OUTLINE_HULL},
                 {"{\"color\": \"red\"}", OUTLINE_SILHOUETTE},
                 {"{\"method\": \"image\"}", OUTLINE_IMAGE}};
    CountingHost counting;
    host_start(&counting, work);
    Scene scene;
    Problem problem;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(work->arena, "{\"lights\": [], \"outline\": %s}", cases[i].value);
        require(load(bytes_of(text), &counting.host, work, &scene, &problem));
        assert_true(scene.outline.method == cases[i].method && scene.outline.width == 2);
    }
}

TEST(a_source_is_looked_up_once_a_request_and_decoded_once) {
    CountingHost counting;
    host_start(&counting, work);
    Scene scene;
    Problem problem;
    for (unsigned requests = 1; requests <= 2; requests++) {
        require(load(crowd(work->arena, 400, 400), &counting.host, work, &scene, &problem));
        assert_int_equal(counting.checks, requests);
        assert_int_equal(counting.lookups, 2 * requests);
    }
    require(load(bytes_of("{\"lights\": [], \"objects\": [{\"shape\": \"sphere\"}]}"), &counting.host, work,
                 &scene, &problem));
    assert_int_equal(counting.builds, 2);
    assert_int_equal(counting.reads, 1);
}

TEST(a_crowd_shares_its_materials) {
    enum { OBJECTS = 20000, MATERIALS = 10 };
    CountingHost counting;
    host_start(&counting, work);
    TaskContext own = context_with_arena(work, arena_create(NULL));
    Scene scene;
    Problem problem;
    require(load(crowd(work->arena, OBJECTS, MATERIALS), &counting.host, &own, &scene, &problem));
    assert_int_equal(scene.instance_count, OBJECTS);
    for (size_t i = 0; i < OBJECTS; i++) {
        const Instance *instance = &scene.instances[i];
        assert_true(instance->object == i && instance->to_world.m[0][3] == (double)i);
        assert_int_equal(instance->material->shininess, i / 2 % MATERIALS);
        assert_int_equal(instance->material->double_sided, i % 2 == 0);
        assert_ptr_equal(instance->material, scene.instances[i % (2 * MATERIALS)].material);
    }
    assert_in_range(arena_size(own.arena), 0, OBJECTS * 2 * sizeof(Instance));
    arena_destroy(own.arena);
}

static const char VARIED[] =
    "{\"camera\":{\"position\":[1,2,3],\"fov\":40},\"background\":[0,0.5,1],\"lights\":[{\"type\":\"spot\","
    "\"direction\":[0,-1,0]},{\"type\":\"directional\",\"shadow\":{\"resolution\":64}}],\"objects\":[{"
    "\"model\":\"" ASSET
    "\",\"name\":\"a\",\"material\":{\"color\":\"red\",\"opacity\":0.5},\"children\":[{\"shape\":\"box\","
    "\"matrix\":[[1,0,0,0],[0,1,0,0],[0,0,1,0],[0,0,0,1]]}]},{\"scale\":2,\"mesh\":{\"positions\":[[0,0,0],["
    "1,0,0],"
    "[0,1,0]],\"indices\":[0,1,2],\"uvs\":[0,0,1,0,0,1],\"colors\":[\"red\",[0,1,0],[0,0,1,0.5]]}}]}";

static void check_trustworthy(const Scene *scene) {
    for (const Instance *instance = scene->instances; instance < scene->instances + scene->instance_count;
         instance++) {
        const Mesh *mesh = instance->mesh;
        assert_true(instance->object < scene->object_count);
        assert_true(isfinite(affine_determinant(&instance->to_world)));
        assert_true(instance->material->opacity >= 0 && instance->material->opacity <= 1);
        for (size_t i = 0; i < (size_t)mesh->primitive_count * mesh_corners(mesh->mode); i++)
            assert_true(mesh->indices[i] < mesh->vertex_count);
    }
}

static cJSON *random_node(Random *random, cJSON *node, cJSON **parent) {
    do {
        *parent = node;
        node = cJSON_GetArrayItem(node, (int)(random_bits(random) % (unsigned)cJSON_GetArraySize(node)));
    } while (node->child && random_bits(random) % 5 != 0);
    return node;
}

// VARIED with one of its values removed, or replaced by another that may be of any type.
static Bytes altered_scene(Random *random, Arena *arena) {
    static const char *const strangers[] = {"null", "true", "-1", "7",    "1e300",
                                            "\"\"", "[]",   "{}", "[[]]", "[{}]"};
    Arena *before = json_use_arena(arena);
    cJSON *root = cJSON_Parse(VARIED), *parent, *node = random_node(random, root, &parent);
    size_t pick = random_bits(random) % (2 * COUNT_OF(strangers));
    cJSON *other = pick < COUNT_OF(strangers)
                       ? cJSON_Parse(strangers[pick])
                       : cJSON_Duplicate(random_node(random, root, &(cJSON *){0}), true);
    other->string = node->string;
    if (pick % 8 == 3)
        cJSON_DetachItemViaPointer(parent, node);
    else
        cJSON_ReplaceItemViaPointer(parent, node, other);
    Bytes text = bytes_of(cJSON_PrintUnformatted(root));
    json_use_arena(before);
    return text;
}

TEST(an_altered_scene_is_sound_or_refused_with_a_pointer) {
    CountingHost counting;
    host_start(&counting, work);
    Random random = {4};
    unsigned accepted = 0;
    for (int round = 0; round < 3000; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        Bytes text = altered_scene(&random, own.arena);
        Scene scene;
        Problem problem;
        // Without lights the studio would be built, which is slow and not what is tested here.
        if (!strstr((const char *)text.data, "\"lights\""))
            text = bytes_of(VARIED);
        if (load(text, &counting.host, &own, &scene, &problem)) {
            check_trustworthy(&scene);
            accepted++;
        } else {
            assert_int_equal(problem.kind, PROBLEM_INVALID);
            assert_int_equal(problem.pointer[0], '/');
        }
        arena_destroy(own.arena);
    }
    assert_in_range(accepted, 100, 1500);
}

TEST(every_prefix_of_a_scene_is_malformed) {
    CountingHost counting;
    host_start(&counting, work);
    for (size_t size = 0; size < strlen(VARIED); size++) {
        Scene scene;
        Problem problem;
        assert_false(load((Bytes){arena_copy(work->arena, VARIED, size, 1), size}, &counting.host, work,
                          &scene, &problem));
        assert_int_equal(problem.kind, PROBLEM_MALFORMED);
        assert_non_null(strstr(problem.detail, size ? "cut off" : "empty"));
    }
}

TEST(refused_memory_interrupts_at_any_point) {
    CountingHost counting;
    host_start(&counting, work);
    Bytes text = crowd(work->arena, 600, 100);
    bool done = false;
    for (int ration = 1; !done; ration++) {
        TaskContext own = context_with_arena(work, arena_refusing_after(work->arena, ration));
        Scene scene;
        Problem problem;
        done = load(text, &counting.host, &own, &scene, &problem);
        assert_true(done ? scene.instance_count == 600 && ration > 5 : problem.kind == PROBLEM_INTERRUPTED);
        arena_destroy(own.arena);
    }
}

static bool is_stopped(void *) { return true; }

TEST(a_stop_reaches_the_parser) {
    Bytes text = crowd(work->arena, 1000, 1);
    TaskContext stopped = {.arena = arena_create(NULL),
                           .threads = &(Threads){.stopped = is_stopped, .count = 1}};
    Problem problem = {};
    assert_null(json_parse_in(text, "the scene", &stopped, &problem));
    assert_int_equal(problem.kind, PROBLEM_INTERRUPTED);
    assert_in_range(arena_size(stopped.arena), 0, text.size / 4);
    arena_destroy(stopped.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_effect_is_asked_for_by_true_by_name_or_by_an_object),
        cmocka_unit_test(a_source_is_looked_up_once_a_request_and_decoded_once),
        cmocka_unit_test(a_crowd_shares_its_materials),
        cmocka_unit_test(an_altered_scene_is_sound_or_refused_with_a_pointer),
        cmocka_unit_test(every_prefix_of_a_scene_is_malformed),
        cmocka_unit_test(refused_memory_interrupts_at_any_point),
        cmocka_unit_test(a_stop_reaches_the_parser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
