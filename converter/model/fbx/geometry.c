#include "converter/model/fbx/geometry.h"

#include "converter/model/fbx/transform.h"

// A material index from here on is damage.
enum { MAX_SLOTS = 1 << 16 };

typedef enum Mapping { BY_CORNER, BY_POINT, BY_FACE, ALL_SAME, UNKNOWN_MAPPING } Mapping;

static Mapping get_mapping(const FbxRecord *element) {
    static const struct {
        const char *name;
        Mapping mapping;
    } names[] = {{"ByPolygonVertex", BY_CORNER}, {"ByVertice", BY_POINT}, {"ByVertex", BY_POINT},
                 {"ByControlPoint", BY_POINT},   {"ByPolygon", BY_FACE},  {"AllSame", ALL_SAME}};
    Bytes name = fbx_get_string(fbx_find_child(element, "MappingInformationType"), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_equal_string(name, names[i].name))
            return names[i].mapping;
    return UNKNOWN_MAPPING;
}

typedef struct LayerFormat {
    const char *values_name, *indices_name;
    unsigned stride, width; // numbers per element in the file, and how many of them are kept
    float fallback;         // for a corner without an element
} LayerFormat;

// Returns the values of a layer element by corner; NULL if `element` is NULL or empty.
static float *read_layer(const SourceMesh *mesh, const FbxRecord *element, LayerFormat format, Arena *arena) {
    SCOPED_ARENA scratch = arena_create_infallible();
    Mapping mapping = get_mapping(element);
    FbxArray values = fbx_read_array(element, format.values_name, scratch), indices = {};
    if (mapping == UNKNOWN_MAPPING || values.count < format.stride)
        return NULL;
    if (!bytes_equal_string(fbx_get_string(fbx_find_child(element, "ReferenceInformationType"), 0), "Direct"))
        indices = fbx_read_array(element, format.indices_name, scratch);
    size_t element_count = values.count / format.stride;
    float *result = ARENA_ARRAY(arena, float, (size_t)mesh->face_starts[mesh->face_count] * format.width);
    for (size_t face = 0; face < mesh->face_count; face++)
        for (size_t corner = mesh->face_starts[face]; corner < mesh->face_starts[face + 1]; corner++) {
            size_t index = (const size_t[]){corner, mesh->corner_points[corner], face, 0}[mapping];
            if (indices.count)
                index = index < indices.count ? to_index(indices.values[index]) : UINT32_MAX;
            for (size_t i = 0; i < format.width; i++)
                result[corner * format.width + i] =
                    index < element_count ? values.values[index * format.stride + i] : format.fallback;
        }
    return result;
}

static void read_material_slots(SourceMesh *mesh, const FbxRecord *element, Arena *arena) {
    SCOPED_ARENA scratch = arena_create_infallible();
    FbxArray indices = fbx_read_array(element, "Materials", scratch);
    bool is_by_face = get_mapping(element) != ALL_SAME;
    uint32_t *slots = ARENA_ARRAY(arena, uint32_t, mesh->face_count);
    for (size_t face = 0; face < mesh->face_count; face++) {
        uint32_t slot =
            indices.count ? to_index(indices.values[is_by_face ? MIN(face, indices.count - 1) : 0]) : 0;
        slots[face] = slot < MAX_SLOTS ? slot : 0;
        mesh->slot_count = MAX(mesh->slot_count, slots[face] + (size_t)1);
    }
    mesh->face_slots = slots;
}

static void read_layers(FbxMesh *result, const FbxRecord *record, Arena *arena) {
    SourceMesh *mesh = &result->mesh;
    mesh->normals = read_layer(mesh, fbx_find_child(record, "LayerElementNormal"),
                               (LayerFormat){"Normals", "NormalsIndex", 3, 3, 0}, arena);
    mesh->colors = read_layer(mesh, fbx_find_child(record, "LayerElementColor"),
                              (LayerFormat){"Colors", "ColorIndex", 4, 3, 1}, arena);
    size_t set = 0;
    FBX_EACH_CHILD (element, record, "LayerElementUV") {
        mesh->uvs[set] = read_layer(mesh, element, (LayerFormat){"UV", "UVIndex", 2, 2, 0}, arena);
        result->uv_names[set] = fbx_get_string(fbx_find_child(element, "Name"), 0);
        if (mesh->uvs[set] && ++set == MAX_UV_SETS)
            break;
    }
    read_material_slots(mesh, fbx_find_child(record, "LayerElementMaterial"), arena);
}

// The last index of each polygon or polyline is stored as its bitwise complement.
static void read_faces(SourceMesh *mesh, const FbxObject *geometry, bool is_line, Arena *arena) {
    SCOPED_ARENA scratch = arena_create_infallible();
    FbxArray indices =
        fbx_read_array(geometry->record, is_line ? "PointsIndex" : "PolygonVertexIndex", scratch);
    uint32_t *corners = ARENA_ARRAY(arena, uint32_t, indices.count *(is_line ? 2 : 1));
    uint32_t *starts = ARENA_ARRAY(arena, uint32_t, indices.count + 1);
    uint32_t corner_count = starts[0] = 0;
    for (size_t i = 0; i < indices.count; i++) {
        bool is_last = indices.values[i] < 0 || i + 1 == indices.count;
        uint32_t point = to_index(indices.values[i] < 0 ? -indices.values[i] - 1 : indices.values[i]);
        if (point >= mesh->point_count)
            reject_file("the geometry \"%.60s\" refers to vertex %u, but has %zu vertices", geometry->name,
                        point, mesh->point_count);
        corners[corner_count++] = point;
        if (!is_last && !(is_line && corner_count - starts[mesh->face_count] == 2))
            continue;
        starts[++mesh->face_count] = corner_count;
        if (!is_last)
            corners[corner_count++] = point;
    }
    mesh->face_starts = starts;
    mesh->corner_points = corners;
}

static const SourceNode *find_bone(const FbxObject *cluster) {
    const FbxObject *model = fbx_find_object(cluster, "Model", NULL);
    return model && model->converted ? ((const FbxTransform *)model->converted)->node : NULL;
}

static void read_clusters(FbxMesh *result, const FbxObject *skin, Arena *arena) {
    size_t position = 0;
    for (const FbxObject *cluster;
         (cluster = fbx_find_next_object(skin, "Deformer", "Cluster", &position));) {
        SCOPED_ARENA scratch = arena_create_infallible();
        FbxArray points = fbx_read_array(cluster->record, "Indexes", scratch);
        FbxArray weights = fbx_read_array(cluster->record, "Weights", scratch);
        if (!find_bone(cluster) || !points.count)
            continue;
        for (size_t i = 0; i < MIN(points.count, weights.count); i++)
            LIST_APPEND(arena, &result->mesh.weights,
                        (SkinWeight){to_index(points.values[i]), result->clusters.count, weights.values[i]});
        LIST_APPEND(arena, &result->clusters, cluster);
    }
}

// Of a channel's in-between shapes only the last, which is the full one, is used.
static void read_morph(SourceMesh *mesh, FbxObject *channel, Arena *arena) {
    const FbxObject *shape = NULL;
    size_t position = 0;
    for (const FbxObject *next; (next = fbx_find_next_object(channel, "Geometry", "Shape", &position));)
        shape = next;
    double percent = fbx_get_number(fbx_find_own_property(channel, "DeformPercent"), FBX_PROPERTY_VALUE,
                                    fbx_get_number(fbx_find_child(channel->record, "DeformPercent"), 0, 0));
    if (!shape || channel->converted ||
        (percent == 0 && !fbx_find_object(channel, "AnimationCurveNode", NULL)))
        return;
    FbxMorphChannel *state = arena_copy(arena, &(FbxMorphChannel){mesh, percent / 100}, 1, sizeof *state);
    channel->converted = state;
    SCOPED_ARENA scratch = arena_create_infallible();
    FbxArray indices = fbx_read_array(shape->record, "Indexes", scratch);
    FbxArray offsets = fbx_read_array(shape->record, "Vertices", arena);
    uint32_t *points = ARENA_ARRAY(arena, uint32_t, indices.count);
    for (size_t i = 0; i < indices.count; i++)
        points[i] = to_index(indices.values[i]);
    LIST_APPEND(arena, &mesh->morphs,
                (SourceMorph){(const Vec3 *)offsets.values, points, MIN(indices.count, offsets.count / 3),
                              &state->weight});
}

static void read_deformers(FbxMesh *result, const FbxObject *geometry, Arena *arena) {
    const FbxObject *skin = fbx_find_object(geometry, "Deformer", "Skin");
    if (skin)
        read_clusters(result, skin, arena);
    size_t position = 0;
    for (const FbxObject *blend;
         (blend = fbx_find_next_object(geometry, "Deformer", "BlendShape", &position));) {
        size_t next = 0;
        for (FbxObject *channel;
             (channel = fbx_find_next_object(blend, "Deformer", "BlendShapeChannel", &next));)
            read_morph(&result->mesh, channel, arena);
    }
}

FbxMesh *fbx_get_mesh(FbxDocument *document, FbxObject *geometry) {
    if (geometry->converted)
        return geometry->converted;
    Arena *arena = document->scene->arena;
    FbxMesh *result = geometry->converted = ARENA_ZEROED(arena, FbxMesh, 1);
    bool is_line = fbx_is_class(geometry, "Geometry", "Line");
    FbxArray points = fbx_read_array(geometry->record, is_line ? "Points" : "Vertices", arena);
    result->mesh =
        (SourceMesh){.points = (const Vec3 *)points.values, .point_count = points.count / 3, .slot_count = 1};
    read_faces(&result->mesh, geometry, is_line, arena);
    read_layers(result, geometry->record, arena);
    read_deformers(result, geometry, arena);
    return result;
}

static Affine read_matrix(const FbxObject *cluster, const char *name, Arena *arena) {
    FbxArray array = fbx_read_array(cluster->record, name, arena);
    if (array.count != 16)
        return AFFINE_IDENTITY;
    return affine_from_columns(vec3_from_doubles(array.values), vec3_from_doubles(array.values + 4),
                               vec3_from_doubles(array.values + 8), vec3_from_doubles(array.values + 12));
}

// Autodesk's SDK and Blender store a cluster's Transform in the space of its bone. Writers that follow the
// SDK's documentation store the mesh's world transform, which is then the same in every cluster.
static bool has_world_space_transforms(const FbxMesh *mesh, const Affine *mesh_world, Arena *arena) {
    for (size_t j = 0; j < mesh->clusters.count; j++) {
        Affine transform = read_matrix(mesh->clusters.items[j], "Transform", arena);
        if (!affine_is_near(&transform, mesh_world, 1e-4))
            return false;
    }
    return true;
}

const SourceSkin *fbx_get_skin(FbxDocument *document, const FbxMesh *mesh, const SourceNode *node,
                               Affine geometric) {
    if (!mesh->mesh.weights.count)
        return NULL;
    Arena *arena = document->scene->arena;
    Affine mesh_world = scene_get_file_transform(document->scene, node);
    bool is_world_space = has_world_space_transforms(mesh, &mesh_world, arena);
    SourceSkin *skin = ARENA_ZEROED(arena, SourceSkin, 1);
    for (size_t j = 0; j < mesh->clusters.count; j++) {
        const FbxObject *cluster = mesh->clusters.items[j];
        Affine to_bone = read_matrix(cluster, "Transform", arena),
               link = read_matrix(cluster, "TransformLink", arena);
        if (is_world_space)
            to_bone = affine_compose(affine_inverse(&link), to_bone);
        LIST_APPEND(arena, skin, (SourceJoint){find_bone(cluster), affine_compose(to_bone, geometric)});
    }
    LIST_APPEND(arena, skin, (SourceJoint){node, geometric});
    return skin;
}
