#include "renderer/prepare/tangents.h"

#include "renderer/geometry/tangents.h"

enum { NO_UV_SET = -1 };

static bool build_for_first_set(void *result, const Mesh *mesh, const TaskContext *work) {
    return (*(const float **)result = mesh_generate_tangents(mesh, 0, work));
}

static bool build_for_second_set(void *result, const Mesh *mesh, const TaskContext *work) {
    return (*(const float **)result = mesh_generate_tangents(mesh, 1, work));
}

static const Derivation DERIVATIONS[MESH_UV_SETS] = {{sizeof(const float *), build_for_first_set},
                                                     {sizeof(const float *), build_for_second_set}};

// Returns the texture coordinates that the instance's tangents follow, or NO_UV_SET if it needs none. Without
// normals, and for a bump map, the shader's tangent of each triangle is exact.
static int get_tangent_uv_set(const Instance *instance) {
    const Mesh *mesh = instance->mesh;
    const Material *material = instance->material;
    if (mesh->tangents || !mesh->normals || mesh->mode != MESH_TRIANGLES ||
        mesh->primitive_count >= UINT32_MAX / 3 || material->shading == SHADING_UNLIT)
        return NO_UV_SET;
    const TextureMap *maps = material->maps;
    int uv_set = maps[MAP_NORMAL].texture             ? maps[MAP_NORMAL].uv_set
                 : maps[MAP_CLEARCOAT_NORMAL].texture ? maps[MAP_CLEARCOAT_NORMAL].uv_set
                 : material->anisotropy > 0           ? maps[MAP_ANISOTROPY].uv_set
                                                      : NO_UV_SET;
    return uv_set != NO_UV_SET && mesh->uvs[uv_set] ? uv_set : NO_UV_SET;
}

static bool attach_for_uv_set(DrawList *draws, int uv_set, DerivedCache *cache, const TaskContext *work) {
    const Mesh **meshes = ARENA_ARRAY(work->arena, const Mesh *, draws->count);
    for (uint32_t i = 0; meshes && i < draws->count; i++)
        meshes[i] = get_tangent_uv_set(draws->instances[i]) == uv_set ? draws->instances[i]->mesh : NULL;
    const void **results =
        meshes ? meshes_derive(meshes, draws->count, &DERIVATIONS[uv_set], cache, work) : NULL;
    for (uint32_t i = 0; results && i < draws->count; i++) {
        if (!results[i])
            continue;
        Instance *copy = arena_copy(work->arena, draws->instances[i], 1, sizeof *copy);
        if (!copy)
            return false;
        copy->corner_tangents = *(const float *const *)results[i];
        draws->instances[i] = copy;
    }
    return results;
}

bool tangents_attach(DrawList *draws, DerivedCache *cache, const TaskContext *work) {
    bool is_used[MESH_UV_SETS] = {};
    for (uint32_t i = 0; i < draws->count; i++) {
        int uv_set = get_tangent_uv_set(draws->instances[i]);
        if (uv_set != NO_UV_SET)
            is_used[uv_set] = true;
    }
    for (int uv_set = 0; uv_set < MESH_UV_SETS; uv_set++)
        if (is_used[uv_set] && !attach_for_uv_set(draws, uv_set, cache, work))
            return false;
    return true;
}
