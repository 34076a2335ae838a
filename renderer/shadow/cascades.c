// Near and far planes say little about where surfaces are, so the stretches divide the distances found in a
// small picture of the scene's depth (Lauritzen, Salvi and Lefohn 2011).
#include "renderer/shadow/cascades.h"

enum { PREVIEW_SIDE = 128, MAX_CHOSEN = 6 };
// A texel may cover this many pixels where it is nearest to the camera.
constexpr double COARSEST = 2;
// The share of a stretch over which it fades into the next.
constexpr double BLEND = 0.2;
// Surfaces near the horizon fall between the preview's pixels, and may be this much farther than any in it.
constexpr double HORIZON = 4;
// Above 1, near stretches are finer than far ones, which fill less of the picture.
constexpr double NEAR_FIRST = 1.25;

typedef struct Stretch {
    double near, far;
} Stretch;

// What a map has to hold for the stretch. It has no area if that is nothing.
static Box fit_region(const LightSpace *space, Stretch stretch) {
    Box seen = light_space_seen(space, stretch.near, stretch.far), region = BOX_EMPTY;
    if (box_is_empty(seen))
        return region;
    double penumbra = space->source_radius * fmax(space->casters.max.z - seen.min.z, 0);
    Box shading = region_widened(seen, fmin(penumbra, 0.25 * vec3_length(box_size(seen))));
    shading.max.z = INFINITY;
    for (uint32_t i = 0; i < space->count; i++) {
        Box part = box_overlap(space->boxes[i], shading);
        region = box_is_empty(part) ? region : box_union(region, part);
    }
    double slack = 0.01 * vec3_length(box_size(region));
    region.min.z = seen.min.z - slack, region.max.z += slack;
    return region;
}

// Pixels to a texel, at `distance`.
static double coarseness(const LightSpace *space, Stretch stretch, double distance, int size) {
    Box region = fit_region(space, stretch);
    double pixel = space->camera->pixel_height * (space->camera->perspective ? distance : 1);
    return region_has_area(region) ? fmax(box_size(region).x, box_size(region).y) / size / pixel : 0;
}

static void include_surfaces(Stretch *stretch, const LightSpace *space, const View *view,
                             const float *depths) {
    Affine from_view = affine_inverse(&view->to_view), to_lamp = affine_multiply(&space->to_lamp, &from_view);
    Box shaded = space->casters;
    shaded.min.z = -INFINITY;
    float empty = view_far_depth(view);
    for (int y = 0; y < view->height; y++)
        for (int x = 0; x < view->width; x++) {
            double depth = *depths++;
            if (depth <= empty)
                continue;
            double distance =
                view->perspective ? view->near / depth : view->far - depth * (view->far - view->near);
            Vec3 p = affine_point(&to_lamp, view_point_at(view, x + 0.5, y + 0.5, distance));
            if (!box_is_empty(box_overlap(shaded, (Box){p, p})))
                *stretch = (Stretch){MIN(stretch->near, distance), MAX(stretch->far, distance)};
        }
}

// Narrows the stretch to the surfaces that a shadow could fall on, if the preview shows any.
static bool find_receivers(Stretch *stretch, const LightSpace *space, const Tiles *tiles,
                           const TaskContext *work) {
    View view = view_resized(space->camera, PREVIEW_SIDE, PREVIEW_SIDE);
    view.samples = 1;
    Casters preview = {.draws = space->draws, .rule = plain_role};
    if (!casters_draw(&preview, &view, tiles, work))
        return false;
    Stretch found = {INFINITY, 0};
    include_surfaces(&found, space, &view, preview.depth);
    if (preview.veil_depth)
        include_surfaces(&found, space, &view, preview.veil_depth);
    if (found.near > found.far)
        return true;
    if (region_has_area(fit_region(space, (Stretch){found.far, stretch->far})))
        found.far = fmin(HORIZON * found.far, stretch->far);
    *stretch = found;
    return true;
}

// Where part `index` of `count` begins. In perspective pixels grow with distance, and so do the parts.
static double part_start(const View *camera, Stretch whole, int index, int count) {
    double t = (double)index / count;
    return camera->perspective ? whole.near * pow(whole.far / whole.near, pow(t, NEAR_FIRST))
                               : whole.near + (whole.far - whole.near) * t;
}

// Each further map has to earn its cost.
static int choose_count(const LightSpace *space, Stretch whole, int size, const TaskContext *work) {
    int best = 1;
    double finest = INFINITY;
    for (int count = 1; count <= MAX_CHOSEN && finest > COARSEST && !is_cancelled(work); count++) {
        double worst = 0;
        for (int i = 0; i < count; i++) {
            Stretch part = {part_start(space->camera, whole, i, count),
                            part_start(space->camera, whole, i + 1, count)};
            worst = fmax(worst, coarseness(space, part, part.near, size));
        }
        if (worst < 0.8 * finest)
            best = count, finest = worst;
    }
    return best;
}

bool cascades_split(LampShadow *shadow, const LightSpace *space, int wanted, int size, const Tiles *tiles,
                    const TaskContext *work) {
    const View *camera = space->camera;
    Stretch whole = {camera->near, camera->far};
    shadow->count = 1;
    if (wanted == 1 || (wanted == 0 && coarseness(space, whole, whole.near, size) <= COARSEST))
        return true;
    if (!find_receivers(&whole, space, tiles, work))
        return false;
    shadow->count = wanted ? wanted : choose_count(space, whole, size, work);
    for (int i = 0; i + 1 < shadow->count; i++) {
        double start = part_start(camera, whole, i, shadow->count),
               end = part_start(camera, whole, i + 1, shadow->count);
        shadow->splits[i] = (Split){end, fmax(BLEND * (end - start), 1e-6 * end)};
    }
    return true;
}

bool cascade_view(const LampShadow *shadow, int index, const LightSpace *space, int size, View *view) {
    Stretch stretch = {space->camera->near, space->camera->far};
    if (index > 0)
        stretch.near = shadow->splits[index - 1].distance - shadow->splits[index - 1].blend;
    if (index + 1 < shadow->count)
        stretch.far = shadow->splits[index].distance;
    Box region = fit_region(space, stretch);
    if (!region_has_area(region))
        return false;
    *view = view_of_box(&space->to_lamp, region_with_border(region, size), size, size);
    return true;
}
