#include "renderer/outline/ink.h"

#include "renderer/geometry/weld.h"
#include "renderer/outline/cuts.h"
#include "renderer/outline/silhouette.h"

// An instance that gets ink, and the meshes that are made for it.
typedef struct Subject {
    const Instance *instance;
    OutlineMethod method;
    const Mesh *outline, *cuts;
} Subject;

typedef struct Inking {
    const OutlineStyle *style;
    const View *view;
    const DrawList *draws;
    const TaskContext *work;
    Subject *subjects;
    size_t count;
    const void **wires, **edges, **welds; // of each subject's mesh; NULL where it needs none
} Inking;

static bool is_wired(const Instance *instance) {
    return instance->material->wireframe.mode != WIREFRAME_NONE && instance->mesh->mode == MESH_TRIANGLES;
}

// A hull would show through what is not solid, and has no rim around what is flat. Those get lines instead.
static OutlineMethod method_for(const OutlineStyle *style, const Instance *instance) {
    Layer layer = instance_layer(instance);
    if ((style->method != OUTLINE_HULL && style->method != OUTLINE_SILHOUETTE) || layer == LAYER_NONE ||
        instance->mesh->mode != MESH_TRIANGLES || state_is_intangible(&instance->material->state))
        return OUTLINE_NONE;
    Vec3 size = box_size(instance->mesh->bounds);
    bool solid = layer == LAYER_SOLID && !instance_is_glass(instance) && size.x * size.y * size.z > 0;
    return solid ? style->method : OUTLINE_SILHOUETTE;
}

static bool build_edges(void *edges, const Mesh *mesh, const TaskContext *work) {
    return edges_find(mesh, work, edges);
}

static bool build_weld(void *weld, const Mesh *mesh, const TaskContext *work) {
    return (*(const uint32_t **)weld = weld_positions(mesh->positions, mesh->vertex_count, work));
}

static bool build_wires(void *wires, const Mesh *mesh, const TaskContext *work) {
    return edges_as_lines(mesh, work, wires);
}

static bool wants_wires(const Subject *subject) { return is_wired(subject->instance); }
static bool wants_edges(const Subject *subject) {
    return subject->method == OUTLINE_SILHOUETTE && !subject->instance->cap;
}
static bool wants_weld(const Subject *subject) {
    return subject->method == OUTLINE_HULL && !subject->instance->cap;
}

static const void **derive_for(const Inking *inking, bool (*wants)(const Subject *),
                               const Derivation *derivation, DerivedCache *cache) {
    const Mesh **meshes = ARENA_ARRAY(inking->work->arena, const Mesh *, inking->count);
    for (size_t i = 0; meshes && i < inking->count; i++)
        meshes[i] = wants(&inking->subjects[i]) ? inking->subjects[i].instance->mesh : NULL;
    return meshes ? meshes_derive(meshes, inking->count, derivation, cache, inking->work) : NULL;
}

// What is the same in every view.
static bool derive_all(Inking *inking, DerivedCache *cache) {
    static const Derivation WIRES = {sizeof(Mesh), build_wires}, EDGES = {sizeof(EdgeList), build_edges},
                            WELD = {sizeof(uint32_t *), build_weld};
    return (inking->wires = derive_for(inking, wants_wires, &WIRES, cache)) &&
           (inking->edges = derive_for(inking, wants_edges, &EDGES, cache)) &&
           (inking->welds = derive_for(inking, wants_weld, &WELD, cache));
}

static bool is_mirrored(const Instance *instance) { return affine_determinant(&instance->to_world) < 0; }

static void draft_subject(void *context, size_t index, unsigned) {
    const Inking *inking = context;
    const OutlineStyle *style = inking->style;
    Subject *subject = &inking->subjects[index];
    if (subject->method == OUTLINE_NONE)
        return;
    if (inking->draws->section_count &&
        !(subject->cuts = draft_cuts(inking->draws, subject->instance, inking->view, inking->work)))
        arena_fail(inking->work->arena);
    if (subject->instance->cap)
        return;
    Affine to_view = affine_multiply(&inking->view->to_view, &subject->instance->to_world);
    Drafting drafting = {inking->view, subject->instance->mesh, affine_rows(&to_view), style->width};
    if (subject->method == OUTLINE_HULL) {
        drafting.width *= is_mirrored(subject->instance) ? -1 : 1;
        subject->outline =
            draft_hull(&drafting, *(const uint32_t *const *)inking->welds[index], inking->work);
    } else {
        subject->outline =
            draft_silhouette(&drafting, inking->edges[index],
                             style->method == OUTLINE_HULL ? 179 : style->crease_angle, inking->work);
    }
    if (!subject->outline)
        arena_fail(inking->work->arena);
}

// A line is brought forward far enough that a surface which slopes at 70 degrees does not cover its side.
static Material pen(Rgb color, float width, RenderState state) {
    Material material = material_default();
    material.shading = SHADING_UNLIT;
    material.color = color;
    material.line_width = width;
    material.state = state;
    material.state.depth_bias += 1 + 1.4f * width;
    return material;
}

typedef struct WirePens {
    Material wires, depth_only;
    const Material *surface; // that they were made for
} WirePens;

// Neighbours in a draw list often share a material, and so share these.
static const WirePens *wire_pens(const Material *surface, const WirePens *last, Arena *arena) {
    if (last && last->surface == surface)
        return last;
    WirePens pens = {pen(surface->wireframe.color, surface->wireframe.width, surface->state), *surface,
                     surface};
    pens.depth_only.shading = SHADING_UNLIT;
    pens.depth_only.state.masked_channels = ALL_CHANNELS;
    pens.depth_only.state.queue = MAX((surface->state.queue ? surface->state.queue : QUEUE_GEOMETRY) - 1, 1);
    return arena_copy(arena, &pens, 1, sizeof pens);
}

typedef struct Extras {
    Instance *instances;
    size_t count;
    uint64_t primitives; // with those of the draw list
} Extras;

static void add_extra(Extras *extras, const Instance *of, const Mesh *mesh, const Material *material,
                      const Affine *to_world) {
    extras->primitives += mesh->primitive_count;
    if (mesh->primitive_count)
        extras->instances[extras->count++] = (Instance){.mesh = mesh,
                                                        .material = material,
                                                        .to_world = *to_world,
                                                        .object = of->object,
                                                        .part = of->part};
}

static bool add_outlines(const Inking *inking, Extras *extras) {
    enum { LINES, HULL, MIRRORED_HULL, PENS };
    Material *pens = ARENA_ARRAY(inking->work->arena, Material, PENS);
    if (!pens)
        return false;
    pens[LINES] = pens[HULL] = pens[MIRRORED_HULL] =
        pen(inking->style->color, inking->style->width, material_default().state);
    pens[HULL].state.cull = CULL_FRONT, pens[MIRRORED_HULL].state.cull = CULL_BACK;
    pens[HULL].state.depth_bias = pens[MIRRORED_HULL].state.depth_bias = 0;
    Affine from_view = affine_inverse(&inking->view->to_view);
    for (const Subject *s = inking->subjects; s < inking->subjects + inking->count; s++) {
        if (s->cuts)
            add_extra(extras, s->instance, s->cuts, &pens[LINES], &from_view);
        if (s->outline)
            add_extra(extras, s->instance, s->outline,
                      &pens[s->method != OUTLINE_HULL  ? LINES
                            : is_mirrored(s->instance) ? MIRRORED_HULL
                                                       : HULL],
                      &from_view);
    }
    return true;
}

static bool add_wires(const Inking *inking, DrawList *draws, Extras *extras) {
    const WirePens *pens = NULL;
    const Subject *s = inking->subjects;
    for (uint32_t i = 0; s < inking->subjects + inking->count; i++) {
        if (draws->instances[i] != s->instance)
            continue;
        const Mesh *wires = inking->wires[s - inking->subjects];
        if (wires) {
            Instance surface = *s->instance;
            pens = wire_pens(surface.material, pens, inking->work->arena);
            if (!pens)
                return false;
            add_extra(extras, &surface, wires, &pens->wires, &surface.to_world);
            if (surface.material->wireframe.mode == WIREFRAME_ALONE) {
                surface.material = &pens->depth_only;
                draws->instances[i] = arena_copy(inking->work->arena, &surface, 1, sizeof surface);
            }
        }
        s++;
    }
    return !arena_failed(inking->work->arena);
}

bool ink_add(DrawList *draws, const Scene *scene, const View *view, const TaskContext *work,
             DrawList *inked) {
    *inked = *draws;
    Inking inking = {.style = &scene->outline, .view = view, .draws = draws, .work = work};
    for (size_t i = 0, capacity = 0; i < draws->count; i++) {
        Subject subject = {.instance = draws->instances[i],
                           .method = method_for(inking.style, draws->instances[i])};
        if (subject.method == OUTLINE_NONE && !is_wired(subject.instance))
            continue;
        inking.subjects =
            arena_grow(work->arena, inking.subjects, &capacity, inking.count + 1, sizeof subject);
        if (!inking.subjects)
            return false;
        inking.subjects[inking.count++] = subject;
    }
    if (inking.count == 0)
        return true;
    Extras extras = {ARENA_ARRAY(work->arena, Instance, 3 * inking.count), 0, draws->first_id[draws->count]};
    return extras.instances && derive_all(&inking, scene->derived) &&
           parallel_for(work, inking.count, draft_subject, &inking) && add_wires(&inking, draws, &extras) &&
           add_outlines(&inking, &extras) && extras.primitives <= SCENE_MAX_PRIMITIVES &&
           draw_list_add_extras(inked, extras.instances, extras.count, work->arena);
}
