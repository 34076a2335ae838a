#include "renderer/prepare/sections.h"

#include "renderer/camera/view.h"
#include "renderer/geometry/shapes.h"
#include "renderer/prepare/solids.h"

#include <stdlib.h>

// A section cuts this share of the scene's size deeper than it says, so that a face which lies in its plane
// is wholly gone. Its caps and lines lie as much deeper again.
constexpr double INSET = 1e-4;

// Where solids overlap, so do their caps. Each lies this many pixels behind the next smaller, in so many
// steps.
constexpr float CAP_STEP = 0.03f;
enum { MAX_CAP_STEPS = 24, COLOR_SAMPLES = 256 };

static double inset(const DrawList *draws) { return INSET * vec3_length(box_size(draws->subject_box)); }

CutPlane section_plane(const DrawList *draws, size_t section) {
    Vec3 normal = vec3_unit(draws->sections[section].normal);
    return (CutPlane){normal, vec3_dot(normal, draws->sections[section].position) - inset(draws)};
}

static Affine plane_axes(CutPlane plane) { return view_axes_along(vec3_scale(plane.normal, -1)); }

static Box box_along(const Affine *axes, const Instance *instance) {
    Affine to_axes = affine_multiply(axes, &instance->to_world);
    return box_transform(instance->mesh->bounds, &to_axes);
}

bool plane_meets_box(CutPlane plane, const Instance *instance) {
    Affine axes = plane_axes(plane);
    Box box = box_along(&axes, instance);
    return box.min.z < plane.offset && plane.offset < box.max.z;
}

// False if the plane misses the solid's box.
static bool place_square(const DrawList *draws, Cap cap, Affine *to_world) {
    CutPlane plane = section_plane(draws, cap.section);
    Affine axes = plane_axes(plane), back = affine_inverse(&axes);
    Box box = BOX_EMPTY;
    for (size_t i = cap.solid.begin; i < cap.solid.end; i++)
        box = box_union(box, box_along(&axes, draws->instances[i]));
    Vec3 size = vec3_scale(box_size(box), 1.01), centre = box_centre(box);
    centre.z = plane.offset;
    // The built-in plane faces +Y.
    Affine square =
        affine_from_columns((Vec3){size.x, 0, 0}, (Vec3){0, 0, size.x}, (Vec3){0, -size.y, 0}, centre);
    *to_world = affine_multiply(&back, &square);
    return box.min.z < centre.z && centre.z < box.max.z;
}

// With the means of its texture and of a sample of its vertices.
static Rgb overall_color(const Instance *instance) {
    const Mesh *mesh = instance->mesh;
    const Texture *texture = instance->material->maps[MAP_COLOR].texture;
    Rgb color = instance->material->color, mean = texture ? texture_mean_color(texture) : rgb_grey(1);
    Vec3 tint = {!mesh->colors, !mesh->colors, !mesh->colors};
    for (size_t i = 0; mesh->colors && i < COLOR_SAMPLES; i++) {
        size_t vertex = mesh->indices[i * 3 * mesh->primitive_count / COLOR_SAMPLES];
        tint = vec3_add(tint, vec3_scale(vec3_load(mesh->colors + 4 * vertex), 1.0 / COLOR_SAMPLES));
    }
    return (Rgb){color.r * mean.r * tint.x, color.g * mean.g * tint.y, color.b * mean.b * tint.z};
}

static Material cap_material(const Section *section, const Instance *cut) {
    Material material = material_default();
    material.shading = cut->material->shading;
    material.color = isnan(section->color.r) ? overall_color(cut) : section->color;
    material.roughness = 0.8f, material.specular = material.shading == SHADING_PBR;
    if (instance_is_glass(cut) && isnan(section->color.r))
        material.transmission = cut->material->transmission, material.roughness = cut->material->roughness;
    return material;
}

typedef struct Square {
    Instance instance;
    Material *material;
    double area;
    size_t number;
} Square;

typedef struct Squares {
    const Mesh *mesh;
    Square *items;
    size_t count, capacity;
} Squares;

// An open cut shows the inside, so that is not culled.
static const Instance *with_inside(const Instance *instance, Arena *arena) {
    Material material = *instance->material;
    if (material.double_sided || instance_is_glass(instance))
        return instance;
    material.double_sided = true;
    Instance opened = *instance;
    opened.material = arena_copy(arena, &material, 1, sizeof material);
    return opened.material ? arena_copy(arena, &opened, 1, sizeof opened) : NULL;
}

// A cap has the material of the part of its solid with the largest box. Later closed parts have their own
// caps.
static const Instance *main_part(const DrawList *draws, Span solid) {
    const Instance *largest = draws->instances[solid.begin];
    for (size_t i = solid.begin + 1; i < solid.end; i++)
        if (!draws->instances[i]->mesh->closed && vec3_length(box_size(draws->instances[i]->mesh->bounds)) >
                                                      vec3_length(box_size(largest->mesh->bounds)))
            largest = draws->instances[i];
    return largest;
}

static bool add_cap(const DrawList *draws, Cap cap, Squares *squares, Arena *arena) {
    const Instance *cut = main_part(draws, cap.solid);
    Square square = {*cut, .number = squares->count};
    if (cut->material->wireframe.mode == WIREFRAME_ALONE ||
        !place_square(draws, cap, &square.instance.to_world))
        return true;
    Material material = cap_material(&draws->sections[cap.section], cut);
    square.instance.mesh = squares->mesh;
    square.instance.casts_no_shadow |= material_transmits(&material); // or its whole square would
    square.instance.material = square.material = arena_copy(arena, &material, 1, sizeof material);
    square.instance.cap = arena_copy(arena, &cap, 1, sizeof cap);
    square.area = vec3_length(
        vec3_cross(affine_column(&square.instance.to_world, 0), affine_column(&square.instance.to_world, 2)));
    squares->items = arena_grow(arena, squares->items, &squares->capacity, squares->count + 1, sizeof square);
    if (!square.material || !square.instance.cap || !squares->items)
        return false;
    squares->items[squares->count++] = square;
    return true;
}

static bool cut_instance(DrawList *draws, uint32_t index, Span solid, Squares *squares, Arena *arena) {
    const Instance *instance = draws->instances[index];
    bool open = false;
    for (size_t i = 0; i < draws->section_count; i++)
        if (!draws->sections[i].capped || solid.begin == solid.end)
            open |= solid.end - solid.begin > 1 || plane_meets_box(section_plane(draws, i), instance);
        else if (index == solid.begin && !add_cap(draws, (Cap){solid, i}, squares, arena))
            return false;
    return !open || (draws->instances[index] = with_inside(instance, arena));
}

static int by_area(const void *first, const void *second) {
    const Square *a = first, *b = second;
    return a->area != b->area ? (a->area > b->area) - (a->area < b->area) : a->number < b->number ? 1 : -1;
}

bool sections_apply(DrawList *draws, const Scene *scene, const TaskContext *work) {
    if (scene->section_count == 0 || draws->count == 0)
        return true;
    Section *sections = arena_copy(work->arena, scene->sections, scene->section_count, sizeof *sections);
    if (!sections)
        return false;
    Vec3 middle = box_centre(scene->travels ? *scene->travels : draws->subject_box);
    for (Section *s = sections; s < sections + scene->section_count; s++)
        s->position = vec3_sub(isnan(s->position.x) ? middle : s->position,
                               vec3_scale(vec3_unit(s->normal), inset(draws)));
    draws->sections = sections;
    draws->section_count = scene->section_count;
    Squares caps = {.mesh = shape_create(SHAPE_PLANE, work)};
    const Span *solids = caps.mesh ? solids_find(draws, work) : NULL;
    for (uint32_t i = 0; i < draws->own_count; i++)
        if (!solids || !cut_instance(draws, i, solids[i], &caps, work->arena))
            return false;
    if (caps.count == 0)
        return true;
    qsort(caps.items, caps.count, sizeof(Square), by_area);
    Instance *extras = ARENA_ARRAY(work->arena, Instance, caps.count);
    for (size_t i = 0; extras && i < caps.count; i++) {
        size_t step = i * MIN(caps.count, MAX_CAP_STEPS) / caps.count;
        caps.items[i].material->state.depth_bias = -CAP_STEP * (float)step;
        extras[i] = caps.items[i].instance;
    }
    return extras && draw_list_add_extras(draws, extras, caps.count, work->arena);
}
