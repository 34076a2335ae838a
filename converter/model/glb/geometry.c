#include "converter/model/glb/geometry.h"

#include "converter/model/glb/vertices.h"
#include "renderer/geometry/triangulate.h"

// Faces are grouped by material slot and by their corner count: 1, 2, or more.
enum { FACE_KINDS = 3, INFLUENCES_PER_SET = 4 };

typedef struct MeshConversion {
    GlbOutput *output;
    SourceMesh mesh;
    GlbGeometry *geometry;
    Triangulator triangulator;
    VertexTable vertices;
    const PointInfluences *influences; // by point; NULL if the mesh has no skin
    unsigned influence_count;          // the most that a point has
    Vec3 **morph_offsets;              // by morph target and point
    size_t non_finite_count;           // of faces
} MeshConversion;

static size_t get_face_group(const SourceMesh *mesh, size_t face) {
    size_t corner_count = mesh->face_starts[face + 1] - mesh->face_starts[face];
    return (mesh->face_slots ? mesh->face_slots[face] : 0) * (size_t)FACE_KINDS +
           CLAMP(corner_count, 1, FACE_KINDS) - 1;
}

// A counting sort. Sets (*group_ends)[g] to the end of group g among the returned faces.
static const uint32_t *sort_faces(const SourceMesh *mesh, Arena *arena, uint32_t **group_ends) {
    size_t group_count = mesh->slot_count * FACE_KINDS;
    uint32_t *next = *group_ends = ARENA_ZEROED(arena, uint32_t, group_count + 1);
    uint32_t *faces = ARENA_ARRAY(arena, uint32_t, mesh->face_count);
    for (size_t face = 0; face < mesh->face_count; face++)
        next[get_face_group(mesh, face) + 1]++;
    for (size_t group = 0; group < group_count; group++)
        next[group + 1] += next[group];
    for (size_t face = 0; face < mesh->face_count; face++)
        faces[next[get_face_group(mesh, face)]++] = face;
    return faces;
}

static bool is_face_finite(const SourceMesh *mesh, uint32_t first_corner, uint32_t corner_count) {
    for (uint32_t corner = first_corner; corner < first_corner + corner_count; corner++) {
        Vec3 point = vec3_sub(mesh->points[mesh->corner_points[corner]], mesh->origin);
        if (!isfinite((float)(fabs(point.x) + fabs(point.y) + fabs(point.z))))
            return false;
    }
    return true;
}

// Returns the vertex indices of `faces`, with polygons triangulated, and fills the vertex table.
static const uint32_t *index_faces(MeshConversion *conversion, const uint32_t *faces, size_t face_count,
                                   Arena *arena, size_t *index_count) {
    const SourceMesh *mesh = &conversion->mesh;
    size_t capacity = 0;
    for (size_t i = 0; i < face_count; i++) {
        size_t corner_count = mesh->face_starts[faces[i] + 1] - mesh->face_starts[faces[i]];
        capacity += corner_count < 3 ? corner_count : 3 * (corner_count - 2);
    }
    uint32_t *indices = ARENA_ARRAY(arena, uint32_t, capacity), *next = indices;
    vertex_table_begin_primitive(&conversion->vertices);
    for (size_t i = 0; i < face_count; i++) {
        uint32_t first = mesh->face_starts[faces[i]], count = mesh->face_starts[faces[i] + 1] - first;
        if (!is_face_finite(mesh, first, count)) {
            conversion->non_finite_count++;
            continue;
        }
        if (count > 3)
            triangulate(&conversion->triangulator, mesh->points, mesh->corner_points + first, count, next);
        size_t written_count = count > 3 ? 3 * ((size_t)count - 2) : count;
        for (size_t k = 0; k < written_count; k++, next++)
            *next = vertex_table_add_corner(&conversion->vertices, first + (count > 3 ? *next : k));
    }
    *index_count = next - indices;
    return indices;
}

// Writes vectors[point] - origin for the point of each vertex, and returns the accessor.
static size_t add_point_vectors(MeshConversion *conversion, const Vec3 *vectors, Vec3 origin, float *buffer) {
    VertexRange range = vertex_table_get_primitive(&conversion->vertices);
    for (size_t v = 0; v < range.count; v++)
        vec3_store(buffer + 3 * v,
                   vec3_sub(vectors[conversion->mesh.corner_points[range.corners[v]]], origin));
    return glb_add_floats(conversion->output, buffer, range.count, 3);
}

// Copies the `width` values of each vertex's corner to `buffer`. Returns the number of vertices.
static size_t gather_corner_values(const MeshConversion *conversion, const float *values, unsigned width,
                                   float *buffer) {
    VertexRange range = vertex_table_get_primitive(&conversion->vertices);
    for (size_t v = 0; v < range.count; v++)
        for (unsigned i = 0; i < width; i++)
            buffer[v * width + i] = values[(size_t)range.corners[v] * width + i];
    return range.count;
}

static void write_influences(MeshConversion *conversion, Writer *attributes, float *weights, Arena *arena) {
    VertexRange range = vertex_table_get_primitive(&conversion->vertices);
    uint32_t *joints = ARENA_ARRAY(arena, uint32_t, range.count *INFLUENCES_PER_SET);
    for (unsigned first = 0; first < conversion->influence_count; first += INFLUENCES_PER_SET) {
        for (size_t v = 0; v < range.count; v++) {
            const PointInfluences *point =
                &conversion->influences[conversion->mesh.corner_points[range.corners[v]]];
            memcpy(joints + v * INFLUENCES_PER_SET, point->joints + first,
                   INFLUENCES_PER_SET * sizeof *joints);
            memcpy(weights + v * INFLUENCES_PER_SET, point->weights + first,
                   INFLUENCES_PER_SET * sizeof *weights);
        }
        write_text(attributes, ",\"JOINTS_%u\":%zu", first / INFLUENCES_PER_SET,
                   glb_add_integers(conversion->output, joints, range.count, INFLUENCES_PER_SET));
        write_text(attributes, ",\"WEIGHTS_%u\":%zu", first / INFLUENCES_PER_SET,
                   glb_add_floats(conversion->output, weights, range.count, INFLUENCES_PER_SET));
    }
}

static const char *add_attributes(MeshConversion *conversion, bool has_normals, float *buffer, Arena *arena) {
    GlbOutput *output = conversion->output;
    const SourceMesh *mesh = &conversion->mesh;
    Writer attributes = {.arena = output->scene->arena};
    write_text(&attributes, "\"POSITION\":%zu",
               add_point_vectors(conversion, mesh->points, mesh->origin, buffer));
    if (has_normals) {
        size_t count = gather_corner_values(conversion, mesh->normals, 3, buffer);
        write_text(&attributes, ",\"NORMAL\":%zu", glb_add_floats(output, buffer, count, 3));
    }
    for (int set = 0; set < MAX_UV_SETS && mesh->uvs[set]; set++) {
        size_t count = gather_corner_values(conversion, mesh->uvs[set], 2, buffer);
        for (size_t v = 0; v < count; v++)
            buffer[2 * v + 1] = 1 - buffer[2 * v + 1];
        write_text(&attributes, ",\"TEXCOORD_%d\":%zu", set, glb_add_floats(output, buffer, count, 2));
    }
    if (conversion->influences)
        write_influences(conversion, &attributes, buffer, arena);
    return attributes.text;
}

static size_t add_colors(MeshConversion *conversion, float *buffer) {
    size_t count = gather_corner_values(conversion, conversion->mesh.colors, 3, buffer);
    for (size_t i = 0; i < 3 * count; i++)
        buffer[i] = srgb_decode(CLAMP(buffer[i], 0, 1));
    return glb_add_floats(conversion->output, buffer, count, 3);
}

static void add_primitive(MeshConversion *conversion, size_t group, const uint32_t *faces,
                          size_t face_count) {
    static const int modes[FACE_KINDS] = {0, 1, 4};
    GlbOutput *output = conversion->output;
    SCOPED_ARENA scratch = arena_create_infallible();
    size_t index_count;
    const uint32_t *indices = index_faces(conversion, faces, face_count, scratch, &index_count);
    if (!index_count)
        return;
    float *buffer = ARENA_ARRAY(scratch, float, 4 * vertex_table_get_primitive(&conversion->vertices).count);
    Writer members = {.arena = output->scene->arena};
    write_text(&members, "\"mode\":%d,\"indices\":%zu,\"targets\":[", modes[group % FACE_KINDS],
               glb_add_integers(output, indices, index_count, 1));
    for (size_t i = 0; i < conversion->geometry->morphs.count; i++)
        write_text(&members, "%s{\"POSITION\":%zu}", i ? "," : "",
                   add_point_vectors(conversion, conversion->morph_offsets[i], (Vec3){}, buffer));
    write_text(&members, "]");
    bool has_normals = conversion->mesh.normals && group % FACE_KINDS == FACE_KINDS - 1;
    GlbPrimitive primitive = {.slot = group / FACE_KINDS,
                              .attributes = add_attributes(conversion, has_normals, buffer, scratch),
                              .members = members.text,
                              .has_colors = conversion->mesh.colors};
    if (primitive.has_colors)
        primitive.color_accessor = add_colors(conversion, buffer);
    LIST_APPEND(output->scene->arena, &conversion->geometry->primitives, primitive);
}

static void expand_morphs(MeshConversion *conversion, Arena *arena) {
    const SourceMesh *mesh = &conversion->mesh;
    GlbOutput *output = conversion->output;
    conversion->morph_offsets = ARENA_ARRAY(arena, Vec3 *, mesh->morphs.count);
    for (size_t m = 0; m < mesh->morphs.count; m++) {
        const SourceMorph *morph = &mesh->morphs.items[m];
        if (*morph->weight == 0 && !memo_get(&output->animated_targets, &morph->weight, sizeof morph->weight))
            continue;
        Vec3 *offsets = ARENA_ZEROED(arena, Vec3, mesh->point_count);
        for (size_t i = 0; i < morph->offset_count; i++) {
            size_t point = morph->points ? morph->points[i] : i;
            if (point < mesh->point_count)
                offsets[point] = morph->offsets[i];
        }
        conversion->morph_offsets[conversion->geometry->morphs.count] = offsets;
        LIST_APPEND(output->scene->arena, &conversion->geometry->morphs, morph);
    }
}

// Exporters write all white or all black for a mesh that nobody has coloured.
static bool has_meaningful_colors(const SourceMesh *mesh) {
    bool is_black = true, is_white = true;
    for (size_t i = 0; mesh->colors && i < 3 * (size_t)mesh->face_starts[mesh->face_count]; i++) {
        is_black &= mesh->colors[i] <= 0;
        is_white &= mesh->colors[i] >= 1;
    }
    return !is_black && !is_white;
}

const GlbGeometry *glb_add_geometry(GlbOutput *output, const SourceMesh *mesh, uint32_t default_joint) {
    const void **slot = memo_slot(&output->geometries, &mesh, sizeof mesh);
    if (*slot)
        return *slot;
    SCOPED_CONTEXT scratch = {.arena = arena_create_infallible()};
    MeshConversion conversion = {.output = output,
                                 .mesh = *mesh,
                                 .geometry = ARENA_ZEROED(output->scene->arena, GlbGeometry, 1),
                                 .triangulator = {.work = &scratch}};
    expand_morphs(&conversion, scratch.arena);
    if (mesh->weights.count)
        conversion.influences =
            mesh_get_influences(mesh, default_joint, scratch.arena, &conversion.influence_count);
    if (!has_meaningful_colors(mesh))
        conversion.mesh.colors = NULL;
    conversion.vertices = vertex_table_create(&conversion.mesh, scratch.arena);

    uint32_t *group_ends;
    const uint32_t *faces = sort_faces(mesh, scratch.arena, &group_ends);
    for (size_t group = 0, start = 0; group < mesh->slot_count * FACE_KINDS; start = group_ends[group++])
        if (group_ends[group] > start)
            add_primitive(&conversion, group, faces + start, group_ends[group] - start);
    if (conversion.non_finite_count)
        scene_add_warning(output->scene, "non-finite-coordinates",
                          "left out %zu faces whose coordinates are not finite numbers",
                          conversion.non_finite_count);
    return *slot = conversion.geometry;
}
