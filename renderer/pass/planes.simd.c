#include "renderer/pass/planes.h"

#include "renderer/raster/rasterize.h"
#include "renderer/shade/fragments.h"
#include "renderer/visibility/opaque.h"

static Needs needs_for_planes(const Instance *instance, const void *context) {
    void *const *planes = ((const PlanesPass *)context)->planes->of;
    bool has_normal = instance->mesh->mode == MESH_TRIANGLES || instance->mesh->normals;
    Needs needs = planes[PLANE_NORMAL] || planes[PLANE_ALBEDO]
                      ? needs_of_material(instance, planes[PLANE_NORMAL] && has_normal)
                      : (Needs){};
    needs.position |= planes[PLANE_DEPTH] || planes[PLANE_POSITION];
    needs.uv[0] |= planes[PLANE_UV] != NULL;
    return needs;
}

// At a sliver's edge the hit is pulled inside the triangle, which can take it off the pixel's centre.
INLINE v3 point_seen(const Batch *batch, int i) {
    v3 hit = batch->hits[i].position;
    vfloat reach = batch->view->perspective ? -hit.z : splat(1);
    return batch->mesh->mode == MESH_TRIANGLES ? (v3){batch->x[i] * reach, batch->y[i] * reach, hit.z} : hit;
}

INLINE v3 plane_value(const PlanesPass *pass, const Batch *batch, Plane plane, int i) {
    switch (plane) {
    case PLANE_DEPTH:
        return v3_all(batch->hits[i].position.z * -pass->depth_out);
    case PLANE_NORMAL:
        return rows_direction(&pass->normal_out,
                              batch->needs.normal ? batch->surfaces[i].normal : (v3){.z = splat(1)});
    case PLANE_ID:
        return v3_all((vfloat)splat_int((int32_t)batch->instance->object + 1));
    case PLANE_PART:
        return v3_all((vfloat)splat_int((int32_t)batch->instance->part));
    case PLANE_ALBEDO:
        return batch->surfaces[i].albedo;
    case PLANE_POSITION:
        return rows_point(&pass->position_out, point_seen(batch, i));
    default:
        return (v3){.x = batch->hits[i].uv[0].u, .y = batch->hits[i].uv[0].v};
    }
}

static float *tile_corner(const Tile *tile, const Planes *planes, Plane plane) {
    return (float *)planes->of[plane] +
           ((size_t)tile->y * tile->pass->view->width + tile->x) * plane_channels(plane);
}

static bool write_planes(Batch *batch, Tile *tile, Span fragments, const void *context) {
    const PlanesPass *pass = context;
    if (pass->planes->of[PLANE_ALBEDO])
        batch_read_color(batch);
    if (batch->needs.normal)
        batch_read_normal(batch);
    tile->counts.rows_shown++;
    const int32_t *where = tile->fragments.where + fragments.begin;
    size_t width = tile->pass->view->width, count = fragments.end - fragments.begin;
    UNROLLED for (Plane plane = 0; plane < PLANE_COUNT; plane++) {
        if (!pass->planes->of[plane])
            continue;
        float4 values[BATCH_SIZE];
        EACH_VECTOR (i, batch) {
            v3 value = plane_value(pass, batch, plane, i);
            store_quads(values + (ptrdiff_t)i * LANES, (vquad){value.x, value.y, value.z, value.z});
        }
        float *corner = tile_corner(tile, pass->planes, plane);
        for (size_t i = 0, channels = plane_channels(plane); i < count; i++) {
            size_t pixel = fragment_pixel(where[i]);
            memcpy(corner + (pixel / TILE_SIZE * width + pixel % TILE_SIZE) * channels, &values[i],
                   channels * sizeof(float));
        }
    }
    return true;
}

void KERNEL(planes_draw_tile)(Tile *tile, void *context) {
    const Planes *planes = ((const PlanesPass *)context)->planes;
    for (Plane plane = 0; plane < PLANE_COUNT; plane++)
        for (size_t y = 0, channels = plane_channels(plane); planes->of[plane] && y < (size_t)tile->height;
             y++)
            memset(tile_corner(tile, planes, plane) + y * tile->pass->view->width * channels, 0,
                   tile->width * channels * sizeof(float));
    if (!tile_is_empty(tile) && tile_draw_opaque(tile, true) && tile_list_surfaces(tile, tile->solid.id))
        fragments_run_shader(tile, &(Shader){needs_for_planes, write_planes, context});
}
