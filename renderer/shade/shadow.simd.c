// Looks a batch's hits up in a lamp's shadow maps.
#include "renderer/shade/batch.h"
#include "renderer/shade/shadow_filters.h"

// Steeper receivers are taken to be this steep: a cosine.
constexpr float GRAZING = 0.02f;
// In texels. A step along the normal keeps the receiver's own outline out of the tent.
constexpr float NORMAL_STEP = 1.5f;

// Where a map has a hit: x and y in texels, and z as depth.
INLINE v3 place_in_map(const ShadowMap *map, v3 position, bool perspective) {
    v3 at = rows_point(&map->to_map, position);
    if (!perspective)
        return at;
    vfloat over_distance = 1 / vmax(-at.z, splat(0.5f * map->near));
    return (v3){at.x * over_distance * (1 / map->slope[0]) + map->centre[0],
                at.y * over_distance * (1 / map->slope[1]) + map->centre[1], map->near * over_distance};
}

// In perspective depth is the reciprocal of distance, so there too a plane is a plane in the map.
INLINE Probe probe_at(const ShadowMap *map, v3 at, v3 normal, bool perspective) {
    v3 face = rows_direction(&map->axes, normal);
    vfloat facing = face.z, unit = splat(1), bias = splat(map->bias);
    if (perspective) {
        facing -= face.x * (at.x - map->centre[0]) * map->slope[0] +
                  face.y * (at.y - map->centre[1]) * map->slope[1];
        unit = at.z;
        bias = at.z * (map->bias + at.z * (map->rounding / map->near));
    }
    vfloat steepness = -unit / vmax(facing, splat(GRAZING));
    return (Probe){.x = at.x + NORMAL_STEP * face.x,
                   .y = at.y + NORMAL_STEP * face.y,
                   .depth = vmax(at.z + bias, splat(map->empty)),
                   .per_x = face.x * steepness * map->slope[0],
                   .per_y = face.y * steepness * map->slope[1],
                   .slope = unit * MAX(map->slope[0], map->slope[1])};
}

// The vectors of a batch that a map has to be read for.
typedef struct Lookups {
    int count, vector[BATCH_VECTORS];
    v3 at[BATCH_VECTORS];
    vint near_map[BATCH_VECTORS]; // the lanes that are wanted, and within a filter's reach of the map
} Lookups;

INLINE void list_lookups(Lookups *list, const Batch *batch, const ShadowMap *map, const vfloat *n_dot_l,
                         const vint *wanted, bool perspective) {
    float middle = 0.5f * (float)map->size, reach = middle + map->reach;
    int count = 0;
    EACH_VECTOR (i, batch) {
        const Hit *hit = &batch->hits[i];
        v3 position = batch->needs.bulge
                          ? v3_add_scaled(hit->position, hit->normal, hit->bulge * saturate(1 - n_dot_l[i]))
                          : hit->position;
        v3 at = list->at[i] = place_in_map(map, position, perspective);
        list->near_map[i] = wanted[i] & (vmax(vabs(at.x - middle), vabs(at.y - middle)) < reach);
        list->vector[count] = i;
        count += any(list->near_map[i]);
    }
    list->count = count;
}

INLINE Probe probe_of(const Batch *batch, const ShadowMap *map, const Lookups *list, int i,
                      bool perspective) {
    return probe_at(map, list->at[i], batch->needs.face ? batch->hits[i].face : batch->hits[i].normal,
                    perspective);
}

// Interleaved gradient noise (Jimenez 2014).
INLINE vfloat pixel_noise(const Batch *batch, int i) {
    const View *view = batch->view;
    vfloat column = vfloor(batch->x[i] * (float)(1 / view->pixel_width) + (float)view->centre_x),
           row = vfloor((float)view->centre_y - batch->y[i] * (float)(1 / view->pixel_height));
    vfloat ramp = 0.06711056f * column + 0.00583715f * row, steep = 52.9829189f * (ramp - vfloor(ramp));
    return steep - vfloor(steep);
}

// The next rows of pixels will want the rows of texels above this window or those below it.
INLINE void prefetch_around(const ShadowMap *map, uint32_t corner) {
    static const int rows[] = {-3, -2, 4, 5};
    UNROLLED for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ptrdiff_t at = corner + (ptrdiff_t)rows[i] * map->stride;
        __builtin_prefetch(map->depth + at);
        if (map->veil)
            __builtin_prefetch(map->veil_depth + at), __builtin_prefetch(map->veil + at);
    }
}

INLINE void read_tents(const Batch *batch, const ShadowMap *map, const Lookups *list, bool hard,
                       bool perspective, vfloat *found) {
    Window windows[BATCH_VECTORS];
    for (int n = 0; n < list->count; n++) {
        Probe probe = probe_of(batch, map, list, list->vector[n], perspective);
        place_window(&windows[n], map, &probe);
        prefetch_around(map, windows[n].corner[0]);
    }
    if (hard || map->veil)
        for (int n = 0; n < list->count; n++)
            found[n] = filter_tent(map, &windows[n], hard, map->veil);
    else
        for (int n = 0; n < list->count; n++)
            found[n] = filter_tent(map, &windows[n], false, false);
}

static void read_discs(const Batch *batch, const ShadowMap *map, const Lookups *list, ShadowFilter filter,
                       vfloat *found) {
    for (int n = 0; n < list->count; n++) {
        int i = list->vector[n];
        Probe probe = probe_of(batch, map, list, i, map->near > 0);
        if (filter == SHADOW_POISSON)
            found[n] = map->veil ? filter_poisson(map, &probe, true) : filter_poisson(map, &probe, false);
        else
            found[n] = map->veil ? filter_pcss(map, &probe, pixel_noise(batch, i), list->near_map[i], true)
                                 : filter_pcss(map, &probe, pixel_noise(batch, i), list->near_map[i], false);
    }
}

INLINE void dim_by_view(const Batch *batch, const ShadowMap *map, ShadowFilter filter, const vfloat *n_dot_l,
                        const vint *wanted, bool perspective, vfloat *lit) {
    Lookups list;
    vfloat found[BATCH_VECTORS];
    list_lookups(&list, batch, map, n_dot_l, wanted, perspective);
    if (filter == SHADOW_PCF || filter == SHADOW_HARD)
        read_tents(batch, map, &list, filter == SHADOW_HARD, perspective, found);
    else
        read_discs(batch, map, &list, filter, found);
    for (int n = 0; n < list.count; n++)
        lit[list.vector[n]] *= pick(list.near_map[list.vector[n]], found[n], splat(1));
}

// Multiplies the wanted lanes of `lit` by what one map lets through.
static void dim_by_map(const Batch *batch, const ShadowMap *map, ShadowFilter filter, const vfloat *n_dot_l,
                       const vint *wanted, vfloat *lit) {
    if (map->near > 0)
        dim_by_view(batch, map, filter, n_dot_l, wanted, true, lit);
    else
        dim_by_view(batch, map, filter, n_dot_l, wanted, false, lit);
}

// The share of a point that the cascades up to and including `index` have.
INLINE vfloat share_up_to(const LampShadow *shadow, int index, v3 position) {
    if (index < 0 || index + 1 == shadow->count)
        return splat(index < 0 ? 0 : 1);
    return saturate((shadow->splits[index].distance + position.z) * (1 / shadow->splits[index].blend));
}

// Faces go by -z, +z, -x, +x, -y, +y.
INLINE vint cube_face(v3 p) {
    vfloat x = vabs(p.x), y = vabs(p.y), z = vabs(p.z);
    return pick_int(z >= vmax(x, y), -(p.z > 0), pick_int(x >= y, 2 - (p.x > 0), 4 - (p.y > 0)));
}

// How much each hit goes by one of several maps. Over all of them, that adds up to 1.
static void find_shares(const Batch *batch, const Lamp *lamp, int index, vfloat *shares) {
    const LampShadow *shadow = lamp->shadow;
    EACH_VECTOR (i, batch) {
        v3 position = batch->hits[i].position;
        shares[i] = lamp->light.type == LIGHT_DIRECTIONAL || shadow->count == 1
                        ? share_up_to(shadow, index, position) - share_up_to(shadow, index - 1, position)
                        : keep(cube_face(rows_point(&shadow->to_lamp, position)) == index, splat(1));
    }
}

static void dim_by_maps(const Batch *batch, const Lamp *lamp, const vfloat *n_dot_l, const vint *facing,
                        vfloat *lit) {
    const LampShadow *shadow = lamp->shadow;
    vfloat dark[BATCH_VECTORS] = {};
    for (int index = 0; index < shadow->count; index++) {
        if (!shadow->maps[index].depth)
            continue;
        vfloat shares[BATCH_VECTORS], light[BATCH_VECTORS];
        vint wanted[BATCH_VECTORS], used = splat_int(0);
        find_shares(batch, lamp, index, shares);
        EACH_VECTOR (i, batch)
            used |= wanted[i] = facing[i] & (shares[i] > 0), light[i] = splat(1);
        if (!any(used))
            continue;
        dim_by_map(batch, &shadow->maps[index], lamp->light.shadow.filter, n_dot_l, wanted, light);
        EACH_VECTOR (i, batch)
            dark[i] += keep(wanted[i], shares[i] * (1 - light[i]));
    }
    EACH_VECTOR (i, batch)
        lit[i] *= positive(1 - dark[i]);
}

void batch_shadow(const Batch *batch, const Lamp *lamp, const vfloat *n_dot_l, vfloat *lit) {
    vint facing[BATCH_VECTORS];
    EACH_VECTOR (i, batch) {
        lit[i] = keep(n_dot_l[i] > 0, lit[i]);
        facing[i] = lit[i] > 0;
    }
    if (lamp->shadow->count == 1)
        dim_by_map(batch, lamp->shadow->maps, lamp->light.shadow.filter, n_dot_l, facing, lit);
    else
        dim_by_maps(batch, lamp, n_dot_l, facing, lit);
}

void batch_tint_by_map(Batch *batch, const Lamp *lamp) {
    static const Rgb tints[SHADOW_MAX_MAPS] = {{1, 0.25f, 0.25f}, {0.25f, 1, 0.25f}, {0.25f, 0.25f, 1},
                                               {1, 1, 0.25f},     {1, 0.25f, 1},     {0.25f, 1, 1},
                                               {1, 0.5f, 0.1f},   {0.5f, 0.1f, 1}};
    v3 tint[BATCH_VECTORS] = {};
    for (int index = 0; index < lamp->shadow->count; index++) {
        vfloat shares[BATCH_VECTORS];
        find_shares(batch, lamp, index, shares);
        EACH_VECTOR (i, batch)
            tint[i] = v3_add_scaled(tint[i], v3_rgb(tints[index]), shares[i]);
    }
    EACH_VECTOR (i, batch)
        batch->surfaces[i].light = v3_mul(batch->surfaces[i].light, tint[i]);
}
