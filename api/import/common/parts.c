#include "api/import/common/parts.h"

#include "api/import/common/indexing.h"
#include "renderer/geometry/normals.h"

#include <inttypes.h>

enum { ORIGIN_SAMPLES = 1021, FAR_OUT = 16 }; // far out: in units of the mesh's own size
enum { NODES_PER_OBJECT = 4 };                // parts usually have ancestors that draw nothing

// Many steps visit all vertices once for each part. Parts share their vertices only while that stays below
// this many visits per corner.
enum { MAX_VERTEX_VISITS_PER_CORNER = 8 };

bool primitives_allowed(const Import *import, uint64_t count) {
    // The readers number corners in 32 bits.
    uint64_t most = MIN(import->limits->triangles, UINT32_MAX / 4);
    return count <= most || problem_set(import->problem, PROBLEM_INVALID,
                                        "the model has at least %" PRIu64
                                        " triangles, lines and points, and the limit is %" PRIu64
                                        "; --max-triangles raises it",
                                        count, most);
}

Vec3 choose_origin(size_t corner_count, Vec3 (*point)(const void *context, size_t corner),
                   const void *context) {
    Box box = BOX_EMPTY;
    size_t samples = MIN(corner_count, ORIGIN_SAMPLES);
    for (size_t i = 0; i < samples; i++) {
        Vec3 sample = point(context, i * corner_count / samples);
        if (vec3_length(sample) < 1e38)
            box = box_with_point(box, sample);
    }
    bool far = !box_is_empty(box) && vec3_length(box_centre(box)) > FAR_OUT * vec3_length(box_size(box));
    return far ? box_centre(box) : (Vec3){};
}

static bool all_finite(const float *values, size_t count) {
    typedef float Four __attribute__((vector_size(16)));
    Four sum = {}, four; // times 0, anything finite is 0 and all else is NaN
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        sum += *(Four *)memcpy(&four, values + i, sizeof four) * 0;
    for (; i < count; i++)
        sum += values[i] * 0;
    return sum[0] + sum[1] + sum[2] + sum[3] == 0;
}

static void drop_non_finite(const Import *import, RawMesh *raw) {
    Mesh *mesh = &raw->mesh;
    size_t corners = mesh_corners(mesh->mode), kept = 0;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        bool finite = true;
        for (size_t c = 0; c < corners; c++) {
            uint32_t vertex = mesh->indices[kept * corners + c] = mesh->indices[i * corners + c];
            finite &= all_finite(mesh->positions + (size_t)3 * vertex, 3);
        }
        if (raw->slot_indices)
            raw->slot_indices[kept] = raw->slot_indices[i];
        if (raw->number_of)
            raw->number_of[kept] = raw->number_of[i];
        if (raw->smoothing_groups)
            raw->smoothing_groups[kept] = raw->smoothing_groups[i];
        kept += finite;
    }
    for (size_t i = 0; i < (size_t)3 * mesh->vertex_count; i++)
        mesh->positions[i] = isfinite(mesh->positions[i]) ? mesh->positions[i] : 0;
    mesh->same_polygon = kept < mesh->primitive_count ? NULL : mesh->same_polygon;
    if (kept < mesh->primitive_count)
        warnings_add(import->warnings, "non-finite-coordinates",
                     "left out %zu of the %s, for coordinates that are not finite numbers",
                     mesh->primitive_count - kept,
                     (const char *[]){"triangles", "lines", "points"}[mesh->mode]);
    mesh->primitive_count = kept;
}

bool mesh_lacks_normals(const Mesh *mesh) {
    for (size_t i = 0; mesh->normals && i < (size_t)3 * mesh->vertex_count; i += 3)
        if (mesh->normals[i] == 0 && mesh->normals[i + 1] == 0 && mesh->normals[i + 2] == 0)
            return true;
    return !mesh->normals;
}

bool nodes_append(const Import *import, ModelNodeList *nodes, ModelNode node) {
    uint64_t max_count = MIN(import->limits->objects, NO_PARENT / NODES_PER_OBJECT) * NODES_PER_OBJECT;
    if (nodes->count >= max_count)
        return problem_set(import->problem, PROBLEM_INVALID,
                           "the model has more than %" PRIu64 " nodes; --max-objects raises the limit",
                           max_count);
    nodes->items =
        arena_grow(import->work->arena, nodes->items, &nodes->capacity, nodes->count + 1, sizeof node);
    if (!nodes->items)
        return problem_interrupted(import->problem);
    nodes->items[nodes->count++] = node;
    return true;
}

bool parts_append(const Import *import, PartList *parts, ModelPart part) {
    if (parts->count >= import->limits->objects)
        return problem_set(import->problem, PROBLEM_INVALID,
                           "the model has more than %" PRIu64 " parts; --max-objects raises the limit",
                           import->limits->objects);
    parts->items =
        arena_grow(import->work->arena, parts->items, &parts->capacity, parts->count + 1, sizeof part);
    if (!parts->items)
        return problem_interrupted(import->problem);
    parts->items[parts->count++] = part;
    return true;
}

// Follows the reader's sorting with that of mesh_finish, if there was any.
static bool keep_file_numbers(Mesh *mesh, const uint32_t *number_of, Arena *arena) {
    const uint32_t *resorted = mesh->given_order;
    uint32_t *numbers = resorted ? ARENA_ARRAY(arena, uint32_t, mesh->primitive_count) : NULL;
    for (size_t i = 0; numbers && i < mesh->primitive_count; i++)
        numbers[i] = number_of[resorted[i]];
    mesh->given_order = resorted ? numbers : number_of;
    return mesh->given_order;
}

// The division of a RawMesh into one mesh for each slot.
typedef struct MeshSplit {
    const Import *import;
    const RawMesh *raw;
    const uint32_t *ends; // by slot: the end of its primitives
    Mesh **meshes;        // by slot; NULL for one without primitives
    bool compacts_vertices;
} MeshSplit;

static void finish_slot_mesh(void *context, size_t slot, unsigned) {
    const MeshSplit *split = context;
    const RawMesh *raw = split->raw;
    Problem problem = {}; // only cancellation or allocation failure, which import_run reports
    Import import = *split->import;
    import.problem = &problem;
    Span primitives = {slot > 0 ? split->ends[slot - 1] : 0, split->ends[slot]};
    Mesh *mesh = primitives.begin < primitives.end
                     ? arena_copy(import.work->arena, &raw->mesh, 1, sizeof(Mesh))
                     : NULL;
    if (!(split->meshes[slot] = mesh))
        return;
    mesh->indices += primitives.begin * mesh_corners(mesh->mode);
    mesh->same_polygon = mesh->same_polygon ? mesh->same_polygon + primitives.begin : NULL;
    mesh->primitive_count = primitives.end - primitives.begin;
    mesh->colors = raw->slots[slot].ignores_colors ? NULL : mesh->colors;

    if ((split->compacts_vertices && !mesh_compact_vertices(&import, mesh)) ||
        !mesh_finish(mesh, import.work) ||
        (raw->number_of && !keep_file_numbers(mesh, raw->number_of, import.work->arena)))
        arena_fail(import.scratch);
}

static bool add_part(const Import *import, PartList *parts, const RawMesh *raw, const MaterialSlot *slot,
                     const Mesh *mesh) {
    const Material *material = slot->material;
    if (material->alpha_mode == ALPHA_OPAQUE && mesh->translucent) {
        Material blended = *material;
        blended.alpha_mode = ALPHA_BLEND;
        material = arena_copy(import->work->arena, &blended, 1, sizeof blended);
    }
    if (!material)
        return problem_interrupted(import->problem);
    return parts_append(import, parts,
                        (ModelPart){.mesh = mesh,
                                    .material = material,
                                    .to_model = affine_translation(raw->origin),
                                    .name = slot->name,
                                    .node = slot->node,
                                    .material_name = slot->material_name});
}

// A counting sort. Returns where the primitives of each slot end; NULL if memory was refused.
static const uint32_t *sort_by_slot(RawMesh *raw, Arena *scratch) {
    Mesh *mesh = &raw->mesh;
    size_t corners = mesh_corners(mesh->mode);
    uint32_t *next = ARENA_ZEROED(scratch, uint32_t, raw->slot_count + 1);
    if (!next)
        return NULL;
    bool sorted = true;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        next[raw->slot_indices[i] + 1]++;
        sorted &= i == 0 || raw->slot_indices[i - 1] <= raw->slot_indices[i];
    }
    for (size_t i = 0; i < raw->slot_count; i++)
        next[i + 1] += next[i];
    if (sorted)
        return next + 1;
    const uint32_t *unsorted =
        arena_copy(scratch, mesh->indices, mesh->primitive_count * corners, sizeof(uint32_t));
    const bool *same_polygon =
        mesh->same_polygon ? arena_copy(scratch, mesh->same_polygon, mesh->primitive_count, sizeof(bool))
                           : NULL;
    if (!unsorted || arena_failed(scratch))
        return NULL;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        size_t place = next[raw->slot_indices[i]]++;
        if (same_polygon)
            mesh->same_polygon[place] = same_polygon[i];
        for (size_t c = 0; c < corners; c++)
            mesh->indices[place * corners + c] = unsorted[i * corners + c];
    }
    return next;
}

bool parts_add_mesh(const Import *import, PartList *parts, RawMesh *raw) {
    Mesh *mesh = &raw->mesh;
    if (!all_finite(mesh->positions, (size_t)3 * mesh->vertex_count))
        drop_non_finite(import, raw);
    if (mesh_lacks_normals(mesh) && !mesh_add_grouped_normals(mesh, raw->smoothing_groups, import->work))
        return problem_interrupted(import->problem);

    size_t slot_count = raw->slot_indices ? raw->slot_count : 1, part_count = 0;
    MeshSplit split = {.import = import,
                       .raw = raw,
                       .ends =
                           raw->slot_indices ? sort_by_slot(raw, import->scratch) : &mesh->primitive_count,
                       .meshes = ARENA_ARRAY(import->scratch, Mesh *, slot_count)};
    if (!split.ends || !split.meshes)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < slot_count; i++)
        part_count += split.ends[i] > (i > 0 ? split.ends[i - 1] : 0);
    size_t corner_count = (size_t)mesh->primitive_count * mesh_corners(mesh->mode);
    split.compacts_vertices = part_count * mesh->vertex_count > MAX_VERTEX_VISITS_PER_CORNER * corner_count;
    if (!import_run(import, slot_count, finish_slot_mesh, &split))
        return false;
    for (size_t i = 0; i < slot_count; i++)
        if (split.meshes[i] && !add_part(import, parts, raw, &raw->slots[i], split.meshes[i]))
            return false;
    return true;
}
