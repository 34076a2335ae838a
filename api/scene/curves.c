// Bézier curves and patches from their JSON. They are cached by their control points.
#include "api/scene/arrays.h"

typedef struct Tessellation {
    const Loader *loader;
    const Path *path;
    const Curve *curve; // or else:
    const Patches *patches;
} Tessellation;

// Distinct curves and patches may take this many primitives before all those of the scene are counted.
enum { MAX_UNCOUNTED_PRIMITIVES = 1 << 20 };

static const Mesh *create_mesh(const Tessellation *job, uint64_t limit, const TaskContext *work,
                               uint64_t *primitives) {
    return job->curve ? curve_create(job->curve, limit, work, primitives)
                      : patches_create(job->patches, limit, work, primitives);
}

static const void *build(void *context, const TaskContext *work, Problem *problem) {
    const Tessellation *job = context;
    uint64_t primitives;
    const Mesh *mesh = create_mesh(job, loader_room(job->loader), work, &primitives);
    if (!mesh && loader_can_make(job->loader, job->path, primitives))
        problem_interrupted(problem);
    return mesh;
}

// Loads each curve and each set of patches in `json`, which is an object, a level of detail or a list of
// either.
static void count_tree(Loader *counter, const cJSON *json) {
    for (const cJSON *item = json->child; item && !is_cancelled(counter->work); item = item->next) {
        const char *key = item->string;
        if (!key || strcmp(key, "children") == 0 || strcmp(key, "lod") == 0 || strcmp(key, "levels") == 0 ||
            strcmp(key, "object") == 0)
            count_tree(counter, item);
        else if (strcmp(key, "curve") == 0 || strcmp(key, "patches") == 0)
            (key[0] == 'c' ? curve_load : patches_load)(counter, item, NULL, &(Vec3){});
    }
}

// Counts what tessellating all of the scene's curves and patches would make, without making it. Invalid ones
// are skipped, and rejected when they are loaded.
static bool check_scene_total(Loader *loader) {
    SCOPED_CONTEXT scratch = context_create_scratch(loader->work);
    if (!scratch.arena)
        return loader_interrupted(loader);
    Loader counter = {.reader = {scratch.arena, &(Problem){}},
                      .work = &scratch,
                      .limits = loader->limits,
                      .tessellations = {.meshes = {.arena = scratch.arena}, .only_counts = true}};
    count_tree(&counter, loader->objects);
    return loader_within(loader, PATH_KEY(NULL, "objects"), counter.tessellations.primitive_count,
                         "triangles and lines from curves and patches", loader->limits->triangles,
                         "--max-triangles");
}

// The caller has added the rest of the key. Returns NULL if the loader only counts.
static const Mesh *tessellate_once(Loader *loader, Tessellation job, const Vec3 *points, size_t count) {
    Tessellations *done = &loader->tessellations;
    loader_key_add(loader, points, count * sizeof *points);
    Digest key;
    const void **slot = loader_key_digest(loader, &key) ? memo_slot(&done->meshes, &key, sizeof key) : NULL;
    if (!slot) {
        loader_interrupted(loader);
        return NULL;
    }
    if (*slot)
        return done->only_counts ? NULL : *slot;
    if (done->only_counts) {
        uint64_t primitives = 0;
        (void)create_mesh(&job, 0, loader->work, &primitives);
        done->primitive_count += MIN(primitives, UINT32_MAX);
        *slot = done; // marks it as counted
        return NULL;
    }
    if (done->primitive_count > MAX_UNCOUNTED_PRIMITIVES && !done->is_total_checked) {
        done->is_total_checked = true;
        if (!check_scene_total(loader))
            return NULL;
    }
    const Mesh *mesh = *slot = loader_cached(loader, &key, build, &job);
    done->primitive_count += mesh ? mesh->primitive_count : 0;
    return mesh;
}

static bool settle_degree(const Loader *loader, const Path *path, size_t count, CurveSpec *spec) {
    Problem *problem = loader->reader.problem;
    if (count < 2)
        return path_refuse(path, problem, "has %zu, but a curve needs at least 2", count);
    if (!spec->degree && count - 1 > CURVE_MAX_DEGREE)
        return path_refuse(path, problem,
                           "has %zu, but one span has at most %d; give a degree, such as 3, to make several",
                           count, CURVE_MAX_DEGREE + 1);
    spec->degree = spec->degree ? spec->degree : (int)count - 1;
    return (count - 1) % spec->degree == 0 ||
           path_refuse(path, problem, "has %zu, but degree %d needs one to start and then %d for each span",
                       count, spec->degree, spec->degree);
}

const Mesh *curve_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin) {
    const Path *points_path = PATH_KEY(path, "points");
    CurveSpec spec;
    NumberRows rows;
    table_start(&curve_table, &spec);
    if (!read_object(&loader->reader, &curve_table, json, path, &spec) ||
        !rows_measure(loader, spec.points, points_path, 3, &rows) ||
        !settle_degree(loader, points_path, rows.count, &spec))
        return NULL;
    Curve curve = {rows_read_points(loader, &rows, origin), (rows.count - 1) / spec.degree, spec.degree,
                   spec.radius};
    if (!curve.points)
        return NULL;
    loader_key_add(loader, "curve", sizeof "curve");
    loader_key_add(loader, (double[]){curve.degree, curve.radius}, 2 * sizeof(double));
    return tessellate_once(loader, (Tessellation){loader, path, &curve, NULL}, curve.points, rows.count);
}

// Replaces the points with those of each patch in turn.
static bool look_up_points(const Loader *loader, const cJSON *json, const Path *path, size_t point_count,
                           unsigned each, Patches *patches) {
    NumberRows rows;
    if (!rows_measure(loader, json, path, each, &rows))
        return false;
    patches->count = rows.count;
    // Rows that are too short are refused as they are read, but must not be given room first.
    for (const cJSON *item = json->child; rows.nested && item; item = item->next)
        if ((unsigned)cJSON_GetArraySize(item) != each)
            return path_refuse(path, loader->reader.problem, "must have %u numbers for each patch", each);
    uint32_t *indices = ARENA_ARRAY(loader->reader.arena, uint32_t, rows.count *each);
    Vec3 *points = ARENA_ARRAY(loader->reader.arena, Vec3, rows.count * each);
    if (!indices || !points || !rows_read_indices(loader, &rows, point_count, "points", indices))
        return false;
    for (size_t i = 0; i < rows.count * each; i++)
        points[i] = patches->points[indices[i]];
    patches->points = points;
    return true;
}

static bool read_patches(const Loader *loader, const PatchesSpec *spec, const Path *path, Vec3 *origin,
                         Patches *patches) {
    const Path *points_path = PATH_KEY(path, "points");
    NumberRows rows;
    if (spec->degree[0] != floor(spec->degree[0]) || spec->degree[1] != floor(spec->degree[1]))
        return path_refuse(PATH_KEY(path, "degree"), loader->reader.problem,
                           "must be a whole number, or two");
    if (!rows_measure(loader, spec->points, points_path, 3, &rows))
        return false;
    *patches = (Patches){rows_read_points(loader, &rows, origin), 0, {spec->degree[0], spec->degree[1]}};
    unsigned each = patch_point_count(patches);
    patches->count = rows.count / each;
    if (!patches->points)
        return false;
    if (spec->indices &&
        !look_up_points(loader, spec->indices, PATH_KEY(path, "indices"), rows.count, each, patches))
        return false;
    if (!spec->indices && rows.count % each != 0)
        return path_refuse(points_path, loader->reader.problem,
                           "has %zu, but without indices it must have %u for each patch", rows.count, each);
    return patches->count ||
           path_refuse(path, loader->reader.problem, "has no patch; each needs %u points", each);
}

const Mesh *patches_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin) {
    PatchesSpec spec;
    Patches patches = {};
    table_start(&patches_table, &spec);
    if (!read_object(&loader->reader, &patches_table, json, path, &spec) ||
        !read_patches(loader, &spec, path, origin, &patches))
        return NULL;
    loader_key_add(loader, "patches", sizeof "patches");
    loader_key_add(loader, patches.degrees, sizeof patches.degrees);
    return tessellate_once(loader, (Tessellation){loader, path, NULL, &patches}, patches.points,
                           patches.count * patch_point_count(&patches));
}
