#include "converter/model/conventions.h"

#include <strings.h>

enum { MAX_LIGHTS = 32 };
// The most that a file's lights together add to the studio's. At 1, they would light a white surface to 1.
constexpr double MAX_IRRADIANCE = 0.25;
constexpr double INTERIOR_DISTANCE = 0.1;

// Unreal Engine names a convex, box, sphere or capsule collider PREFIX + its mesh's name + an optional "_NN".
// The prefix alone proves nothing: "UCP_205" is a bearing. `mesh_names` has no "_LOD0" suffixes.
static bool is_collider_name(const char *name, Memo *mesh_names) {
    static const char *const prefixes[] = {"UCX_", "UBX_", "USP_", "UCP_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (bytes_start_with(bytes_of(name), prefixes[i])) {
            const char *mesh_name = name + strlen(prefixes[i]), *suffix = strrchr(mesh_name, '_');
            bool is_numbered = suffix && !suffix[1 + strspn(suffix + 1, "0123456789")];
            return memo_get(mesh_names, mesh_name, strlen(mesh_name)) ||
                   (is_numbered && memo_get(mesh_names, mesh_name, (size_t)(suffix - mesh_name)));
        }
    return false;
}

// Returns n for a name that ends with Unity's suffix "_LODn", and otherwise -1.
static int get_detail_level(const char *name) {
    size_t length = strlen(name);
    bool has_suffix = length >= 5 && strncasecmp(name + length - 5, "_LOD", 4) == 0 &&
                      name[length - 1] >= '0' && name[length - 1] <= '9';
    return has_suffix ? name[length - 1] - '0' : -1;
}

static void hide_by_name(SourceScene *scene) {
    Memo finest_levels = {.arena = scene->arena}, mesh_names = {.arena = scene->arena};
    for (size_t n = 0; n < scene->nodes.count; n++) {
        const SourceNode *node = scene->nodes.items[n];
        if (node->name)
            memo_put(&mesh_names, node->name,
                     strlen(node->name) - (get_detail_level(node->name) == 0 ? strlen("_LOD0") : 0), node);
        if (node->name && !node->is_hidden && get_detail_level(node->name) == 0)
            memo_put(&finest_levels, node->name, strlen(node->name) - 1, node);
    }
    for (size_t n = 0; n < scene->nodes.count; n++) {
        SourceNode *node = scene->nodes.items[n];
        if (node->name && node->mesh)
            node->is_hidden |= is_collider_name(node->name, &mesh_names) ||
                               (get_detail_level(node->name) > 0 &&
                                memo_get(&finest_levels, node->name, strlen(node->name) - 1));
    }
}

// Returns the distance from `position` to the nearest visible mesh's box. Inside a box it is a fraction of
// that box's diagonal.
static double get_distance_to_meshes(const SourceScene *scene, Vec3 position) {
    double nearest = INFINITY;
    for (size_t n = 0; n < scene->nodes.count; n++) {
        const SourceNode *node = scene->nodes.items[n];
        if (!node->mesh || node->is_hidden)
            continue;
        Affine to_world = affine_compose(node->world, affine_translation(vec3_scale(node->mesh->origin, -1)));
        Box box = box_transform(node->mesh->bounds, &to_world);
        double distance = vec3_length(vec3_sub(position, vec3_min(vec3_max(position, box.min), box.max)));
        nearest = fmin(nearest, distance > 0 ? distance : INTERIOR_DISTANCE * vec3_length(box_size(box)));
    }
    return nearest;
}

static bool has_visible_mesh(const SourceScene *scene) {
    for (size_t n = 0; n < scene->nodes.count; n++)
        if (scene->nodes.items[n]->mesh && !scene->nodes.items[n]->is_hidden)
            return true;
    return false;
}

static void require_visible_mesh(SourceScene *scene) {
    if (has_visible_mesh(scene))
        return;
    for (size_t n = 0; n < scene->nodes.count; n++)
        scene->nodes.items[n]->is_hidden &= !scene->nodes.items[n]->mesh;
    if (has_visible_mesh(scene))
        return;
    if (scene->warnings.count)
        reject_file("it holds no geometry that can be drawn: %s", scene->warnings.items[0].detail);
    reject_file("it holds no geometry");
}

// If every material has opacity 0, the exporter has written transparency in its place.
static void require_visible_material(SourceScene *scene) {
    for (size_t i = 0; i < scene->materials.count; i++)
        if (scene->materials.items[i]->opacity > 0)
            return;
    for (size_t i = 0; i < scene->materials.count; i++)
        scene->materials.items[i]->opacity = 1;
}

// These formats have no photometric units, and most of their lights do not fall off with distance. So a
// light's value is taken as its irradiance at the nearest mesh, and is converted to glTF's lux or candela.
static void calibrate_lights(SourceScene *scene) {
    double total = 0;
    size_t light_count = 0;
    for (size_t n = 0; n < scene->nodes.count; n++) {
        SourceNode *node = scene->nodes.items[n];
        double peak = node->light ? rgb_peak(node->light->color) : 0;
        if (!node->is_hidden && peak > 0 && isfinite(peak) && light_count++ < MAX_LIGHTS)
            total += peak;
        else
            node->light = NULL;
    }
    if (light_count > MAX_LIGHTS)
        scene_add_warning(scene, "too-many-lights", "only the first %d of the model's %zu lights are used",
                          MAX_LIGHTS, light_count);
    for (size_t n = 0; n < scene->nodes.count; n++) {
        const SourceNode *node = scene->nodes.items[n];
        if (!node->light)
            continue;
        double distance = get_distance_to_meshes(scene, affine_column(&node->world, 3));
        double falloff = node->light->type == LIGHT_DIRECTIONAL ? 1 : distance * distance;
        node->light->color = rgb_scale(node->light->color, M_PI * falloff * fmin(MAX_IRRADIANCE / total, 1));
    }
}

void scene_apply_conventions(SourceScene *scene) {
    hide_by_name(scene);
    require_visible_mesh(scene);
    require_visible_material(scene);
    calibrate_lights(scene);
}
