// The scissor rectangle and section planes, as tests on a sample's position and depth.
#include "renderer/raster/tile.h"

// Unless it keeps the whole tile at any depth.
static void add_limit(Tile *tile, double constant, double per_x, double per_y, double per_depth) {
    if (per_depth != 0 || constant + (fmin(per_x, 0) + fmin(per_y, 0)) * (TILE_SIZE * SUBPIXELS - 1) < 0)
        tile->limits[tile->limit_count++] = (Limit){constant, per_x, per_y, per_depth, 0};
}

// In perspective a point is distance * (x, y, -1) and its depth is near / distance, so times the depth the
// plane's equation is linear on the screen.
static void add_section(Tile *tile, const View *view, const Section *section) {
    Affine for_normals = affine_for_normals(&view->to_view);
    Vec3 inward = vec3_unit(affine_direction(&for_normals, vec3_scale(vec3_unit(section->normal), -1)));
    double offset = -vec3_dot(inward, affine_point(&view->to_view, section->position));
    Vec3 corner = view_point(view, tile->x, tile->y);
    double per_x = inward.x * view->pixel_width / SUBPIXELS,
           per_y = -inward.y * view->pixel_height / SUBPIXELS;
    if (view->perspective)
        add_limit(tile, vec3_dot(inward, corner), per_x, per_y, offset / view->near);
    else
        add_limit(tile, vec3_dot(inward, (Vec3){corner.x, corner.y, -view->far}) + offset, per_x, per_y,
                  inward.z * (view->far - view->near));
}

void tile_find_limits(Tile *tile) {
    const View *view = tile->pass->view;
    const DrawList *draws = tile->pass->draws;
    tile->limit_count = 0;
    if (view->scissored) {
        Region r = view->scissor;
        add_limit(tile, (tile->x - r.x) * SUBPIXELS, 1, 0, 0);
        add_limit(tile, (tile->y - r.y) * SUBPIXELS, 0, 1, 0);
        add_limit(tile, (r.x + r.width - tile->x) * SUBPIXELS - 1, -1, 0, 0);
        add_limit(tile, (r.y + r.height - tile->y) * SUBPIXELS - 1, 0, -1, 0);
    }
    Limit *sections = tile->limits + tile->limit_count;
    for (size_t i = 0; i < draws->section_count; i++)
        add_section(tile, view, &draws->sections[i]);
    for (Limit *limit = sections; limit < tile->limits + tile->limit_count; limit++)
        limit->slope = hypotf(limit->per_x, limit->per_y);
}

// A section cuts things where they are, not where a bias puts them. And it cuts a line by its middle, so that
// one which lies in its plane keeps its whole width.
void tile_limits_for(const Tile *tile, const Placement *at, Limit limits[MAX_LIMITS]) {
    float reach = at->mesh->mode == MESH_LINES ? M_SQRT2 * at->greatest_radius : 0;
    for (int i = 0; i < tile->limit_count; i++) {
        limits[i] = tile->limits[i];
        limits[i].per_depth /= at->depth_scale;
        limits[i].constant += reach * limits[i].slope - limits[i].per_depth * at->depth_offset;
    }
}
