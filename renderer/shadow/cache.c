#include "renderer/shadow/cache.h"

#include "renderer/shadow/cascades.h"
#include "renderer/shadow/cube_faces.h"

#include <string.h>

// A view from close by gets a map of its own rather than texels of this many times the area.
constexpr double COARSEST = 2.25;

typedef struct KeptMap {
    bool aimed, useful;
    View view;
    Casters casters; // without planes until a view needs them
    DrawList drawn;  // only its counts, which tell the levels of detail of that view
} KeptMap;

struct ShadowCache {
    Arena *arena;
    uint32_t first_lamp; // the studio's key light comes before, and turns with the camera
    DrawList draws;      // as the scene has it, whatever a view draws
    View overview;
    KeptMap **of_lamp; // CUBE_FACES each, once it asks
};

// A camera that sees all of the box, in the same view units as any other.
static View overview_of(Box box, Box subject_box) {
    double size = vec3_length(box_size(box));
    Camera camera = CAMERA_FITTED;
    camera.projection = PROJECTION_ORTHOGRAPHIC;
    camera.target = box_centre(box);
    camera.position = vec3_add(camera.target, (Vec3){0, 0, size});
    camera.up = (Vec3){0, 1, 0};
    camera.height = size, camera.near = 0, camera.far = 2 * size;
    return view_of_camera(&camera, TILE_SIZE, TILE_SIZE, 1, box, subject_box);
}

ShadowCache *shadow_cache_create(const Scene *scene, Arena *arena) {
    ShadowCache *kept = ARENA_ARRAY(arena, ShadowCache, 1);
    if (!kept)
        return NULL;
    *kept = (ShadowCache){.arena = arena,
                          .first_lamp = scene->studio,
                          .of_lamp = ARENA_ZEROED(arena, KeptMap *, scene->light_count + 1)};
    if (!kept->of_lamp || !draw_list_create(&kept->draws, scene, arena))
        return NULL;
    for (size_t i = 0; i < scene->instance_count; i++)
        if (scene->instances[i].stand_ins) // counts would not tell which of them a map shows
            kept->first_lamp = UINT32_MAX;
    kept->overview = overview_of(kept->draws.box, kept->draws.subject_box);
    return kept;
}

static bool aim(const ShadowCache *kept, KeptMap *map, const Light *light, int face, int size,
                const TaskContext *work) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    LightSpace space;
    map->aimed = scratch && light_space_create(&space, light, &kept->overview, &kept->draws, scratch);
    map->useful = map->aimed && (light->type == LIGHT_DIRECTIONAL
                                     ? cascade_view(&(LampShadow){.count = 1}, 0, &space, size, &map->view)
                                     : face_view(light, face, &space, size, &map->view));
    return map->aimed;
}

static double texel_area(const View *view) {
    return view->pixel_width * view->pixel_height /
           (vec3_length(affine_row(&view->to_view, 0)) * vec3_length(affine_row(&view->to_view, 1)));
}

static bool keep(KeptMap *map, const Casters *casters, const Tiles *tiles, const TaskContext *lasting) {
    const DrawList *draws = casters->draws;
    map->casters = *casters;
    map->drawn = (DrawList){
        .count = draws->count,
        .first_id = arena_copy(lasting->arena, draws->first_id, draws->count + 1, sizeof(int32_t))};
    return map->drawn.first_id && casters_draw(&map->casters, &map->view, tiles, lasting);
}

// A surface would shadow itself in a map of another level of detail.
static bool shows_draws(const KeptMap *map, const DrawList *draws) {
    return map->drawn.count == draws->count &&
           memcmp(map->drawn.first_id, draws->first_id, (draws->count + 1) * sizeof(int32_t)) == 0;
}

bool shadow_cache_draw(ShadowCache *kept, uint32_t lamp, int face, Casters *casters, View *view,
                       const Tiles *tiles, const TaskContext *work) {
    if (!kept || lamp < kept->first_lamp || face < 0)
        return casters_draw(casters, view, tiles, work);
    if (!kept->of_lamp[lamp])
        kept->of_lamp[lamp] = ARENA_ZEROED(kept->arena, KeptMap, CUBE_FACES);
    KeptMap *map = kept->of_lamp[lamp] ? &kept->of_lamp[lamp][face] : NULL;
    if (!map || (!map->aimed && !aim(kept, map, casters->light, face, view->width, work)))
        return false;
    if (!map->useful || texel_area(&map->view) > COARSEST * texel_area(view))
        return casters_draw(casters, view, tiles, work);
    *view = map->view;
    TaskContext lasting = context_with_arena(work, kept->arena);
    if (!map->casters.depth && !keep(map, casters, tiles, &lasting))
        return false;
    if (!shows_draws(map, casters->draws))
        return casters_draw(casters, view, tiles, work);
    casters->depth = map->casters.depth;
    casters->veil_depth = map->casters.veil_depth, casters->veil = map->casters.veil;
    return true;
}
