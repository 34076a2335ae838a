#include "converter/model/scene.h"

#include "api/base/problem.h"

#include <stdarg.h>
#include <stdio.h>

// A mesh gets an origin when its centre is this many times farther from 0 than its diagonal is long.
constexpr double MAX_RELATIVE_DISTANCE = 16;
constexpr double DEFAULT_ROUGHNESS = 0.6;

SourceNode *scene_add_node(SourceScene *scene, SourceNode *parent, const char *name, Affine transform) {
    SourceNode *node = ARENA_ARRAY(scene->arena, SourceNode, 1);
    *node = (SourceNode){.name = name && *name ? name : NULL,
                         .parent = parent,
                         .index = scene->nodes.count,
                         .transform = transform,
                         .world = transform};
    LIST_APPEND(scene->arena, &scene->nodes, node);
    if (!parent)
        return node;
    node->depth = parent->depth + 1;
    if (node->depth > MAX_NODE_DEPTH)
        reject_file("its nodes form a cycle, or are nested more than %d deep", MAX_NODE_DEPTH);
    node->world = affine_compose(parent->world, transform);
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = node;
    return parent->last_child = node;
}

Affine scene_get_file_transform(const SourceScene *scene, const SourceNode *node) {
    return affine_compose(affine_inverse(&scene->nodes.items[0]->world), node->world);
}

void scene_set_root_transform(SourceScene *scene, Affine transform) {
    scene->nodes.items[0]->transform = scene->nodes.items[0]->world = transform;
    for (size_t n = 1; n < scene->nodes.count; n++) {
        SourceNode *node = scene->nodes.items[n];
        node->world = affine_compose(node->parent->world, node->transform);
    }
}

SourceNode *scene_add_attachment(SourceScene *scene, SourceNode *node, Affine offset) {
    if (!node->mesh && !node->light && !node->camera && affine_is_near(&offset, &AFFINE_IDENTITY, 0))
        return node;
    SourceNode *attachment = scene_add_node(scene, node, node->name, offset);
    attachment->is_hidden = node->is_hidden;
    return attachment;
}

static void measure_mesh(SourceMesh *mesh) {
    mesh->is_measured = true;
    mesh->bounds = BOX_EMPTY;
    for (size_t corner = 0; corner < mesh->face_starts[mesh->face_count]; corner++) {
        Vec3 point = mesh->points[mesh->corner_points[corner]];
        if (isfinite(point.x + point.y + point.z))
            mesh->bounds = box_with_point(mesh->bounds, point);
    }
    Vec3 centre = box_centre(mesh->bounds);
    bool is_far = vec3_length(centre) > MAX_RELATIVE_DISTANCE * vec3_length(box_size(mesh->bounds));
    mesh->origin = is_far && !mesh->weights.count ? centre : (Vec3){};
}

SourceNode *scene_attach_mesh(SourceScene *scene, SourceNode *node, Affine offset, SourceMesh *mesh,
                              const MaterialBinding *bindings) {
    if (!mesh->is_measured)
        measure_mesh(mesh);
    SourceNode *holder =
        scene_add_attachment(scene, node, affine_compose(offset, affine_translation(mesh->origin)));
    holder->mesh = box_is_empty(mesh->bounds) ? NULL : mesh;
    holder->bindings = bindings;
    return holder;
}

SourceMaterial *scene_add_material(SourceScene *scene, const char *name) {
    SourceMaterial *material = ARENA_ARRAY(scene->arena, SourceMaterial, 1);
    *material = (SourceMaterial){.name = name, .opacity = 1, .roughness = DEFAULT_ROUGHNESS};
    LIST_APPEND(scene->arena, &scene->materials, material);
    return material;
}

const SourceImage *scene_add_image(SourceScene *scene, const char *path, Bytes content) {
    SourceImage *image = memo_get(&scene->images, path, strlen(path));
    if (!image) {
        image = arena_copy(scene->arena, &(SourceImage){.path = path}, 1, sizeof *image);
        memo_put(&scene->images, path, strlen(path), image);
    }
    if (!image->content.size)
        image->content = content;
    return image;
}

void scene_add_warning(SourceScene *scene, const char *code, const char *format, ...) {
    Warning warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.detail, sizeof warning.detail, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < scene->warnings.count; i++)
        if (strcmp(scene->warnings.items[i].detail, warning.detail) == 0)
            return;
    if (scene->warnings.count < WARNINGS_MAX)
        LIST_APPEND(scene->arena, &scene->warnings,
                    (SourceWarning){code, bytes_copy_string(scene->arena, bytes_of(warning.detail))});
}

Rgb decode_color(const double *rgb, bool is_linear) {
    float channels[3];
    for (int i = 0; i < 3; i++) {
        double value = rgb[i] > 0 ? MIN(rgb[i], 1) : 0;
        channels[i] = is_linear ? value : srgb_decode(value);
    }
    return (Rgb){channels[0], channels[1], channels[2]};
}

// The GGX lobe of this roughness is as wide as the Blinn-Phong lobe.
void material_set_shininess(SourceMaterial *material, double exponent) {
    if (exponent >= 1)
        material->roughness = pow(2 / (exponent + 2), 0.25);
}

TextureRole guess_bump_role(const SourceImage *image) {
    static const char *const marks[] = {"norm", "nrm", "_nor", "_n.", "_nm.", "_ddn"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasestr(image->path, marks[i]))
            return ROLE_NORMAL;
    return ROLE_BUMP;
}
