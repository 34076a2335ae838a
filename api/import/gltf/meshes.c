#include "api/import/gltf/meshes.h"

#include "api/import/common/parts.h"
#include "api/import/gltf/deform.h"
#include "api/import/gltf/draco.h"
#include "api/import/gltf/materials.h"

#include <stdio.h>

// With glTF's codes.
typedef enum Topology {
    POINTS,
    LINES,
    LINE_LOOP,
    LINE_STRIP,
    TRIANGLES,
    TRIANGLE_STRIP,
    TRIANGLE_FAN
} Topology;

enum { STOP_INTERVAL = 1 << 20 }; // primitives between two looks at is_cancelled

static const struct {
    const char *name; // NULL: the materials choose it
    Usage usage, offset_usage;
} semantics[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_POSITION] = {"POSITION", USAGE_VEC3, USAGE_VEC3},
    [ATTRIBUTE_NORMAL] = {"NORMAL", USAGE_NORMAL, USAGE_NORMAL_OFFSET},
    [ATTRIBUTE_TANGENT] = {"TANGENT", USAGE_TANGENT, USAGE_VEC4_OFFSET},
    [ATTRIBUTE_UV0] = {NULL, USAGE_UV, USAGE_UV},
    [ATTRIBUTE_UV1] = {NULL, USAGE_UV, USAGE_UV},
    [ATTRIBUTE_COLOR] = {"COLOR_0", USAGE_COLOR, USAGE_VEC4_OFFSET},
};

typedef struct PrimitivePlan {
    Item item;
    const RigMesh *owner;
    RigPrimitive *primitive;
    Topology topology;
    UvSets uv_sets;
    const Stream *attributes[ATTRIBUTE_COUNT];
    const Stream *indices; // NULL: the vertices in their order
    Span used;             // from the least vertex that it names to the greatest
    bool interrupted;
} PrimitivePlan;

static size_t count_primitives(Topology topology, size_t corners) {
    switch (topology) {
    case POINTS:
        return corners;
    case LINES:
        return corners / 2;
    case LINE_LOOP:
        return corners < 2 ? 0 : corners;
    case LINE_STRIP:
        return corners < 2 ? 0 : corners - 1;
    case TRIANGLES:
        return corners / 3;
    default:
        return corners < 3 ? 0 : corners - 2;
    }
}

static size_t count_corners(const PrimitivePlan *plan) {
    return (plan->indices ? plan->indices : plan->attributes[ATTRIBUTE_POSITION])->count;
}

// Primitives that share their accessors still each have their own clusters, so each is charged.
static bool update_counts(PrimitivePlan *plan) {
    Mesh *mesh = &plan->primitive->mesh;
    size_t before = mesh->primitive_count;
    mesh->mode = plan->topology == POINTS     ? MESH_POINTS
                 : plan->topology < TRIANGLES ? MESH_LINES
                                              : MESH_TRIANGLES;
    mesh->vertex_count = plan->attributes[ATTRIBUTE_POSITION]->count;
    mesh->primitive_count = count_primitives(plan->topology, count_corners(plan));
    return gltf_charge(plan->item, ((double)mesh->primitive_count - (double)before) * 3 * sizeof(uint32_t));
}

static void read_variants(PrimitivePlan *plan) {
    Item item = plan->item;
    RigPrimitive *primitive = plan->primitive;
    Item mappings = gltf_array(gltf_extension(item, "KHR_materials_variants"), "mappings");
    size_t count = 0;
    GLTF_EACH (mapping, mappings)
        count += gltf_length(gltf_array(mapping, "variants"));
    primitive->variants = GLTF_KEPT(item, VariantMaterial, count);
    GLTF_EACH (mapping, mappings) {
        const RigMaterial *material = gltf_material(mapping, false, &plan->uv_sets);
        GLTF_EACH (variant, gltf_array(mapping, "variants"))
            primitive->variants[primitive->variant_count++] =
                (VariantMaterial){gltf_index(variant, NULL, GLTF_VARIANTS), material};
    }
}

typedef struct Semantic {
    char name[32];
} Semantic;

static Semantic semantic_of(const PrimitivePlan *plan, Attribute attribute) {
    Semantic semantic;
    if (attribute == ATTRIBUTE_UV0 || attribute == ATTRIBUTE_UV1)
        snprintf(semantic.name, sizeof semantic.name, "TEXCOORD_%zu",
                 plan->uv_sets.number[attribute - ATTRIBUTE_UV0]);
    else
        snprintf(semantic.name, sizeof semantic.name, "%s", semantics[attribute].name);
    return semantic;
}

static void read_targets(const PrimitivePlan *plan) {
    RigPrimitive *primitive = plan->primitive;
    Item targets = gltf_array(plan->item, "targets");
    primitive->targets = GLTF_KEPT(targets, MorphTarget, gltf_length(targets));
    GLTF_EACH (item, targets) {
        MorphTarget *target = &primitive->targets[primitive->target_count++];
        for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++)
            if (plan->attributes[a])
                target->offsets[a] = gltf_stream(item, semantic_of(plan, a).name, semantics[a].offset_usage);
    }
}

static const Stream *read_numbered(DracoMesh *draco, Item attributes, const char *prefix, size_t set) {
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", prefix, set);
    return gltf_stream_of(gltf_draco_attribute(draco, attributes, name), USAGE_VEC4);
}

static void read_influences(DracoMesh *draco, Item attributes, RigPrimitive *primitive) {
    if (!gltf_has(attributes, "JOINTS_0"))
        return;
    primitive->influences = GLTF_KEPT(attributes, Influences, INFLUENCE_SETS);
    for (size_t set = 0; primitive->influences && set < INFLUENCE_SETS; set++) {
        const Stream *joints = read_numbered(draco, attributes, "JOINTS", set);
        const Stream *weights = joints ? read_numbered(draco, attributes, "WEIGHTS", set) : NULL;
        if (!weights)
            return;
        primitive->influences[primitive->influence_count++] = (Influences){joints, weights};
    }
}

static void read_geometry(PrimitivePlan *plan, Item attributes) {
    size_t mode = gltf_size(plan->item, "mode", TRIANGLES);
    if (mode > TRIANGLE_FAN)
        gltf_fail(plan->item, "a primitive's \"mode\" must be from 0 to 6, not %zu", mode);
    DracoMesh *draco = gltf_plan_draco(plan->item);
    plan->topology = draco || mode > TRIANGLE_FAN ? TRIANGLES : (Topology)mode;
    plan->indices = draco ? gltf_stream_of(gltf_draco_indices(draco), USAGE_INDEX)
                          : gltf_stream(plan->item, "indices", USAGE_INDEX);
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++)
        if (a != ATTRIBUTE_TANGENT || plan->attributes[ATTRIBUTE_NORMAL])
            plan->attributes[a] = gltf_stream_of(
                gltf_draco_attribute(draco, attributes, semantic_of(plan, a).name), semantics[a].usage);
    read_influences(draco, attributes, plan->primitive);
    read_targets(plan);
}

static void read_primitive(Item item, RigMesh *mesh) {
    Item attributes = gltf_object(gltf_object(item, NULL), "attributes");
    PrimitivePlan *plan = GLTF_SCRATCH(item, PrimitivePlan, 1);
    if (!plan || !gltf_has(attributes, "POSITION")) // the specification says to skip it
        return;
    RigPrimitive *primitive = &mesh->primitives[mesh->primitive_count++];
    *plan = (PrimitivePlan){.item = item, .owner = mesh, .primitive = primitive, .uv_sets.number = {0, 1}};
    bool is_unlit = gltf_size(item, "mode", TRIANGLES) < TRIANGLES && !gltf_has(attributes, "NORMAL") &&
                    !gltf_has(attributes, "COLOR_0");
    primitive->material = gltf_material(item, is_unlit, &plan->uv_sets);
    read_variants(plan);
    read_geometry(plan, attributes);
    mesh->weight_count = MAX(mesh->weight_count, primitive->target_count);
    if (gltf_ok(item.document) && update_counts(plan))
        gltf_enqueue(item.document, &item.document->primitives, plan);
}

const float *gltf_read_weights(Item item, size_t count, const float *fallback) {
    Item array = gltf_array(item, "weights");
    if (!array.json || !count || !gltf_charge(item, (double)count * sizeof(float)))
        return fallback;
    float *weights = GLTF_KEPT(item, float, count);
    size_t i = 0;
    GLTF_EACH (weight, array)
        if (i < count)
            weights[i++] = gltf_number(weight, NULL, 0);
    return weights;
}

void *gltf_read_mesh(Item item) {
    Item primitives = gltf_array(item, "primitives");
    RigMesh *mesh = GLTF_KEPT(item, RigMesh, 1);
    if (!mesh)
        return NULL;
    mesh->index = item.index;
    mesh->name = gltf_name(item);
    mesh->primitives = GLTF_KEPT(item, RigPrimitive, gltf_length(primitives));
    GLTF_EACH (primitive, primitives)
        read_primitive(primitive, mesh);
    mesh->weights = gltf_read_weights(item, mesh->weight_count, NULL);
    return mesh;
}

static void check_count(const PrimitivePlan *plan, const Stream *stream, const char *what) {
    size_t vertices = plan->primitive->mesh.vertex_count;
    if (stream && stream->count < vertices)
        gltf_fail(plan->item, "a primitive has %zu positions, but only %zu elements in %s", vertices,
                  stream->count, what);
}

static bool check_streams(PrimitivePlan *plan) {
    const RigPrimitive *primitive = plan->primitive;
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++) {
        check_count(plan, plan->attributes[a], semantic_of(plan, a).name);
        for (size_t t = 0; t < primitive->target_count; t++)
            check_count(plan, primitive->targets[t].offsets[a], "a morph target");
    }
    for (size_t set = 0; set < primitive->influence_count; set++) {
        check_count(plan, primitive->influences[set].joints, "JOINTS");
        check_count(plan, primitive->influences[set].weights, "WEIGHTS");
    }
    return gltf_ok(plan->item.document);
}

// Which of the file's corners is corner `c` of primitive `p`.
static size_t corner_of(Topology topology, size_t p, unsigned c, size_t corners) {
    switch (topology) {
    case POINTS:
        return p;
    case LINES:
        return 2 * p + c;
    case LINE_LOOP:
    case LINE_STRIP:
        return p + c == corners ? 0 : p + c;
    case TRIANGLES:
        return 3 * p + c;
    case TRIANGLE_STRIP:
        return p + (c && p % 2 ? 3 - c : c);
    default:
        return c == 2 ? 0 : p + c + 1;
    }
}

static uint32_t *list_corners(const PrimitivePlan *plan, const TaskContext *work) {
    Topology topology = plan->topology;
    size_t first = plan->primitive->first_vertex;
    if (plan->indices && !first && (topology == POINTS || topology == LINES || topology == TRIANGLES))
        return plan->indices->indices;
    const Mesh *mesh = &plan->primitive->mesh;
    const uint32_t *indices = plan->indices ? plan->indices->indices : NULL;
    size_t corners = count_corners(plan), count = mesh->primitive_count;
    unsigned width = mesh_corners(mesh->mode);
    uint32_t *list = ARENA_ARRAY(work->arena, uint32_t, count *width);
    for (size_t p = 0; list && p < count; p++) {
        if (p % STOP_INTERVAL == 0 && is_cancelled(work))
            return NULL;
        for (unsigned c = 0; c < width; c++) {
            size_t corner = corner_of(topology, p, c, corners);
            list[p * width + c] = indices ? indices[corner] - first : corner;
        }
    }
    return list;
}

static void find_used_vertices(void *context, size_t index, unsigned) {
    PrimitivePlan *plan = ((const Queue *)context)->items[index];
    const Mesh *mesh = &plan->primitive->mesh;
    plan->used = plan->indices && mesh->primitive_count
                     ? index_range(plan->indices->indices, plan->indices->count)
                     : (Span){0, mesh->vertex_count};
}

// Some exporters give all primitives one vertex array. Each keeps only its own stretch of it, or else every
// pass over a mesh's vertices would go over the whole model's.
static bool keep_used_vertices(PrimitivePlan *plan) {
    RigPrimitive *primitive = plan->primitive;
    Mesh *mesh = &primitive->mesh;
    if (plan->used.end > mesh->vertex_count)
        return gltf_fail(plan->item, "a primitive has the index %zu, but only %u vertices",
                         plan->used.end - 1, mesh->vertex_count);
    bool worth_new_indices = plan->used.begin > plan->used.end - plan->used.begin;
    primitive->first_vertex = worth_new_indices ? plan->used.begin : 0;
    mesh->vertex_count = plan->used.end - primitive->first_vertex;
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++)
        if (plan->attributes[a])
            *attribute_in(mesh, a) =
                plan->attributes[a]->values + primitive->first_vertex * attribute_width(a);
    return gltf_charge(plan->item, mesh->vertex_count); // those passes take no memory, but must have a bound
}

static void finish_primitive(void *context, size_t index, unsigned) {
    const Document *document = context;
    const TaskContext *work = document->import->work;
    PrimitivePlan *plan = document->primitives.items[index];
    Mesh *mesh = &plan->primitive->mesh;
    mesh->indices = mesh->primitive_count ? list_corners(plan, work) : NULL;
    RigPrimitive *primitive = plan->primitive;
    primitive->needs_normals =
        document->is_converted && mesh->mode == MESH_TRIANGLES && mesh_lacks_normals(mesh);
    // Generating normals adds vertices, which skins and morph targets lack, so it follows deformation.
    bool adds_normals = primitive->needs_normals && !primitive->influence_count && !primitive->target_count;
    if (mesh->indices && (plan->owner->drawn_without_skin || !primitive->influence_count))
        plan->interrupted = (adds_normals && !generate_normals(mesh, work)) || !mesh_finish(mesh, work);
}

static bool for_each_plan(const Queue *plans, bool (*step)(PrimitivePlan *plan)) {
    for (size_t i = 0; i < plans->count; i++)
        if (!step(plans->items[i]))
            return false;
    return true;
}

static bool was_finished(PrimitivePlan *plan) {
    return !plan->interrupted || problem_interrupted(plan->item.document->import->problem);
}

bool gltf_build_meshes(Document *document) {
    Queue *plans = &document->primitives;
    const TaskContext *work = document->import->work;
    if (for_each_plan(plans, update_counts) && for_each_plan(plans, check_streams) &&
        parallel_for(work, plans->count, find_used_vertices, plans) &&
        for_each_plan(plans, keep_used_vertices) &&
        parallel_for(work, plans->count, finish_primitive, document))
        for_each_plan(plans, was_finished);
    return gltf_ok(document);
}
