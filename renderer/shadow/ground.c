// The scene is drawn from under the floor, along the light, which gives the height of the lowest thing over
// each texel. That map is then blurred by height: the higher a thing, the softer its shadow. The light from
// all around is one more such map, drawn straight up. A lamp that has a position looks straight down instead.
#include "renderer/shadow/ground.h"

#include "renderer/shadow/casters.h"
#include "renderer/shadow/soften.h"

// Light from all around is blocked out to this share of the scene's size, or of its height if that is less.
constexpr double CONTACT_REACH = 0.12;
constexpr double CONTACT_REACH_BY_HEIGHT = 0.4;
// Light bounces in under things, so only this much of it is ever missing.
constexpr float CONTACT_DARKNESS = 0.6f;
// Under a sun lower than this, shadows are only as long as they would be here: the rest is out of any
// picture.
constexpr double LOWEST_SUN_SINE = 0.05;

// Under a lamp with a position, a shadow is followed until it is this many times the size of what casts it.
constexpr double GREATEST_ENLARGEMENT = 4;

typedef struct Source {
    const Light *placed; // a point or spot light; else NULL
    Vec3 direction;      // the way its light travels, downward
    double softness;     // 0 for the light from all around
    float share;         // of the floor's light
} Source;

typedef struct Drawing {
    const View *camera;
    const DrawList *draws;
    Box bounds;
    Source *sources;
    Heights *heights;
    GroundShadow *shadows;
    const TaskContext *work;
} Drawing;

// A lamp with a position counts for what it gives to the floor under the middle of the scene.
static Source placed_source(const Lamp *lamp, Box bounds) {
    const Light *light = &lamp->light;
    Vec3 middle = box_centre(bounds),
         path = vec3_sub((Vec3){middle.x, bounds.min.y, middle.z}, light->position);
    double distance = vec3_length(path), height = -path.y;
    double strength = height / pow(distance, 3) * fmax(1 - pow(distance / light->range, 4), 0);
    if (light->type == LIGHT_SPOT) {
        double cosine = vec3_dot(vec3_unit(vec3_sub(middle, light->position)), vec3_unit(light->direction));
        strength *= pow(CLAMP(cosine * lamp->cone_scale + lamp->cone_offset, 0, 1), 2);
    }
    return (Source){.placed = light,
                    .softness = light->size > 0 ? light->size / 4 / height : lamp->softness,
                    .share = rgb_luminance(light->color) * light->intensity * strength};
}

// The first source is the light from all around. Lamps that cast no shadow only lighten the others'.
static uint32_t find_sources(const Lighting *lighting, Box bounds, Source *sources) {
    float around = rgb_luminance(lighting->ambient);
    if (lighting->environment)
        around += lighting->environment_intensity * rgb_luminance(lighting->environment->average);
    uint32_t count = 0;
    sources[count++] = (Source){NULL, {0, -1, 0}, 0, around};
    float total = around;
    for (uint32_t i = 0; i < lighting->lamp_count; i++) {
        const Light *light = &lighting->lamps[i].light;
        if (light->type != LIGHT_DIRECTIONAL && light->shadow.enabled && light->position.y > bounds.min.y) {
            sources[count] = placed_source(&lighting->lamps[i], bounds);
            total += sources[count++].share;
        }
        Vec3 direction = vec3_unit(light->direction);
        if (light->type != LIGHT_DIRECTIONAL || direction.y >= 0)
            continue;
        float falling = rgb_luminance(light->color) * light->intensity * -direction.y;
        total += falling;
        direction.y = fmin(direction.y, -LOWEST_SUN_SINE);
        if (light->shadow.enabled)
            sources[count++] = (Source){NULL, direction, lighting->lamps[i].softness, falling};
    }
    for (uint32_t i = 0; i < count; i++)
        sources[i].share = total > 0 ? sources[i].share / total : i == 0;
    sources[0].share *= CONTACT_DARKNESS;
    return count;
}

// Rows that give where a point's shadow falls, and minus its height: a view from below, sheared along the
// light.
static Affine floor_axes(Vec3 direction, double floor) {
    double x = -direction.x / direction.y, z = -direction.z / direction.y;
    return (Affine){{{1, x, 0, -x * floor}, {0, z, 1, -z * floor}, {0, -1, 0, floor}}};
}

static int map_size(const View *camera) { return MAX(camera->width, camera->height) > 640 ? 256 : 192; }

// All but how depth gives height.
static Heights heights_of(const Casters *casters, const View *view, const Source *source,
                          double widest_blur) {
    return (Heights){.size = view->width,
                     .depth = casters->depth,
                     .veil_depth = casters->veil_depth,
                     .veil = casters->veil,
                     .softness = source->softness,
                     .widest_blur = widest_blur};
}

// `to_texels` starts in the space of `view`.
static void place_on_floor(Drawing *drawing, uint32_t index, const View *view, Affine to_texels) {
    Affine from_camera = affine_inverse(&drawing->camera->to_view),
           to_view = affine_multiply(&view->to_view, &from_camera);
    to_texels = affine_multiply(&to_texels, &to_view);
    drawing->shadows[index] = (GroundShadow){.size = view->width, .to_texels = affine_rows(&to_texels)};
}

static bool draw_heights(Drawing *drawing, uint32_t index, const Tiles *tiles) {
    const Source *source = &drawing->sources[index];
    Vec3 extent = box_size(drawing->bounds);
    Affine axes = floor_axes(source->direction, drawing->bounds.min.y);
    Box draws = box_transform(drawing->bounds, &axes);
    double diagonal = vec3_length(extent);
    double blur = source->softness > 0 ? source->softness * extent.y
                                       : fmin(CONTACT_REACH * diagonal,
                                              fmax(CONTACT_REACH_BY_HEIGHT * extent.y, 0.02 * diagonal));
    double half = 0.53 * fmax(box_size(draws).x, box_size(draws).y) + SOFTEN_REACH * blur + 0.01 * diagonal,
           slack = 0.01 * diagonal;
    Vec3 centre = box_centre(draws);
    Box region = {{centre.x - half, centre.y - half, -extent.y - slack},
                  {centre.x + half, centre.y + half, slack}};

    int size = map_size(drawing->camera);
    View view = view_of_box(&axes, region, size, size);
    Casters casters = {.draws = drawing->draws};
    if (!casters_draw(&casters, &view, tiles, drawing->work))
        return false;
    double texel = 2 * half / size;
    drawing->heights[index] = heights_of(&casters, &view, source, blur / texel);
    drawing->heights[index].height_at_0 = (extent.y + slack) / texel;
    drawing->heights[index].height_per_depth = -(extent.y + 2 * slack) / texel;
    place_on_floor(drawing, index, &view,
                   (Affine){{{size, 0, 0, (size - 1) / 2.0}, {0, -size, 0, (size - 1) / 2.0}}});
    return true;
}

// Straight down from the lamp, with the floor at distance 1, so that texels are squares on the floor.
static View view_from_lamp(const Drawing *drawing, const Source *source, double *blur) {
    Vec3 position = source->placed->position;
    double scale = 1 / (position.y - drawing->bounds.min.y);
    Affine axes = {{{scale, 0, 0, 0}, {0, 0, -scale, 0}, {0, scale, 0, 0}}},
           move = affine_translation(vec3_scale(position, -1));
    Affine to_view = affine_multiply(&axes, &move);
    Box scene = box_transform(drawing->bounds, &to_view), draws = BOX_EMPTY;
    for (int i = 0; i < 8; i++) {
        Vec3 corner = box_corner(scene, i);
        draws = box_with_point(draws, vec3_scale(corner, 1 / fmax(-corner.z, 1 / GREATEST_ENLARGEMENT)));
    }
    *blur = source->softness * fmin(box_size(scene).z, 1);
    int size = map_size(drawing->camera);
    double texel = 2 * (0.6 * fmax(box_size(draws).x, box_size(draws).y) + SOFTEN_REACH * *blur) / size;
    return (View){.to_view = to_view,
                  .perspective = true,
                  .pixel_width = texel,
                  .pixel_height = texel,
                  .centre_x = size / 2.0 - box_centre(draws).x / texel,
                  .centre_y = size / 2.0 + box_centre(draws).y / texel,
                  .near = 1e-3,
                  .far = 1.01,
                  .width = size,
                  .height = size,
                  .samples = 1};
}

// To the distance from the far plane, which unlike depth in perspective goes in step with height.
static void straighten_depths(float *depths, const View *view) {
    float empty = view_far_depth(view);
    for (int i = 0; depths && i < view->width * view->height; i++)
        depths[i] = depths[i] > empty ? view->far - view->near / depths[i] : 0;
}

static bool draw_heights_from_lamp(Drawing *drawing, uint32_t index, const Tiles *tiles) {
    const Source *source = &drawing->sources[index];
    double blur;
    View view = view_from_lamp(drawing, source, &blur);
    Casters casters = {.draws = drawing->draws};
    if (!casters_draw(&casters, &view, tiles, drawing->work))
        return false;
    straighten_depths(casters.depth, &view);
    straighten_depths(casters.veil_depth, &view);
    double per_unit = 1 / view.pixel_width;
    drawing->heights[index] = heights_of(&casters, &view, source, blur * per_unit);
    drawing->heights[index].height_at_0 = (1 - view.far) * per_unit;
    drawing->heights[index].height_per_depth = per_unit;
    place_on_floor(drawing, index, &view,
                   (Affine){{{per_unit, 0, 0, view.centre_x - 0.5}, {0, -per_unit, 0, view.centre_y - 0.5}}});
    return true;
}

static void soften_one(void *context, size_t index, unsigned) {
    const Drawing *drawing = context;
    drawing->shadows[index].darkness = KERNEL_FOR(drawing->work->isa, heights_soften)(
        &drawing->heights[index], drawing->sources[index].share, drawing->work->arena);
}

bool ground_draw(Ground *ground, const Lighting *lighting, const View *camera, const DrawList *draws,
                 const Box *travels, const Tiles *tiles, const TaskContext *work) {
    *ground = (Ground){};
    size_t most = lighting->lamp_count + 1;
    Drawing drawing = {.camera = camera,
                       .draws = draws,
                       .sources = ARENA_ARRAY(work->arena, Source, most),
                       .heights = ARENA_ARRAY(work->arena, Heights, most),
                       .shadows = ARENA_ARRAY(work->arena, GroundShadow, most),
                       .work = work};
    DrawList subject = draw_list_get_subject(draws);
    if (arena_failed(work->arena) || !draw_list_bounds(&subject, &AFFINE_IDENTITY, work, &drawing.bounds))
        return false;
    if (travels)
        drawing.bounds = box_union(drawing.bounds, *travels);
    if (box_is_empty(drawing.bounds) || !(vec3_length(box_size(drawing.bounds)) > 0))
        return true;
    Vec3 up = vec3_unit(affine_column(&camera->to_view, 1));
    vec3_store(ground->plane, up);
    ground->plane[3] = -vec3_dot(up, affine_point(&camera->to_view, drawing.bounds.min));
    if (camera->perspective ? ground->plane[3] <= 0 : up.z <= 0)
        return true; // seen from below

    uint32_t count = find_sources(lighting, drawing.bounds, drawing.sources);
    for (uint32_t i = 0; i < count; i++)
        if (!(drawing.sources[i].placed ? draw_heights_from_lamp : draw_heights)(&drawing, i, tiles))
            return false;
    ground->shadows = drawing.shadows;
    ground->shadow_count = count;
    return parallel_for(work, count, soften_one, &drawing);
}
