#include "renderer/raster/clip.h"

enum { PLANES = 5, MAX_CORNERS = 3 + PLANES };

typedef struct Corner {
    double x, y, z, w;
} Corner;

typedef struct Polygon {
    Corner corners[MAX_CORNERS];
    int count;
} Polygon;

typedef struct Snapped {
    int32_t x, y; // subpixels from the tile's corner
} Snapped;

// Not negative on the inside.
static double plane_distance(int plane, Corner c) {
    return plane == 0 ? c.w - c.z : GUARD_BAND * c.w + (plane & 1 ? 1 : -1) * (plane <= 2 ? c.x : c.y);
}

// Always from the inside out, so that both triangles of an edge get the same point.
static Corner crossing(int plane, Corner inside, Corner outside) {
    double near = plane_distance(plane, inside), t = near / (near - plane_distance(plane, outside));
    return (Corner){inside.x + t * (outside.x - inside.x), inside.y + t * (outside.y - inside.y),
                    inside.z + t * (outside.z - inside.z), inside.w + t * (outside.w - inside.w)};
}

// Sutherland and Hodgman 1974.
static void polygon_clip(Polygon *polygon, int plane) {
    bool is_inside[MAX_CORNERS];
    int inside_count = 0;
    for (int i = 0; i < polygon->count; i++)
        inside_count += is_inside[i] = plane_distance(plane, polygon->corners[i]) >= 0;
    if (inside_count == polygon->count)
        return;
    Polygon whole = *polygon;
    polygon->count = 0;
    for (int i = 0; i < whole.count; i++) {
        int j = i + 1 < whole.count ? i + 1 : 0;
        if (is_inside[i] && polygon->count < MAX_CORNERS)
            polygon->corners[polygon->count++] = whole.corners[i];
        if (is_inside[i] != is_inside[j] && polygon->count < MAX_CORNERS)
            polygon->corners[polygon->count++] =
                crossing(plane, whole.corners[is_inside[i] ? i : j], whole.corners[is_inside[i] ? j : i]);
    }
}

// In floats and step by step as the kernels do it, since their triangles share vertices with these.
static int32_t snap(float coordinate, float w) {
    float position = CLAMP(coordinate * (1 / w), -GUARD_BAND - 1, GUARD_BAND + 1);
    return (int32_t)((position + 0x1.8p52) - 0x1.8p52); // rounds to the nearest, ties to even
}

// Solves depth = per_x * x + per_y * y + at_centre, which times w is linear in clip space. Sets `bias` to
// what was subtracted from the plane for a back face.
static DepthPlane depth_plane(const Tile *tile, const Placement *at, Corner c[3], float *bias) {
    for (int k = 0; k < 3; k++)
        c[k].z = c[k].z * at->depth_scale + c[k].w * at->depth_offset;
    Vec3 p0 = {c[0].x, c[0].y, c[0].w}, p1 = {c[1].x, c[1].y, c[1].w}, p2 = {c[2].x, c[2].y, c[2].w};
    Vec3 edge1 = vec3_sub(p1, p0), edge2 = vec3_sub(p2, p0), normal = vec3_cross(edge1, edge2);
    Vec3 sum =
        vec3_add(vec3_scale(normal, c[0].z), vec3_add(vec3_scale(vec3_cross(edge2, p0), c[1].z - c[0].z),
                                                      vec3_scale(vec3_cross(p0, edge1), c[2].z - c[0].z)));
    double orientation = vec3_dot(p0, normal);
    Vec3 plane = vec3_scale(sum, 1 / orientation);
    double at_corner = plane.z + plane.x * tile->origin_x + plane.y * tile->origin_y;
    const DepthTolerance *limits = &tile->pass->view->tolerance;
    double slope = fabs(plane.x) + fabs(plane.y), min_w = MIN(c[0].w, MIN(c[1].w, c[2].w));
    // Two upper bounds on the depth: of the plane within the tile, and of the triangle.
    double depth = MIN(fabs(at_corner) + slope * TILE_SIZE * SUBPIXELS, min_w > c[0].z ? c[0].z / min_w : 1);
    double flat = limits->constant + limits->per_depth * depth;
    float tolerance = MIN(flat + limits->per_slope * slope, MAX_SLOPE_FACTOR * flat);
    *bias = orientation * at->back > 0 ? BACK_FACE_BIAS * tolerance : 0;
    return (DepthPlane){.at_corner = at_corner - *bias,
                        .per_x = plane.x,
                        .per_y = plane.y,
                        .farthest = INFINITY,
                        .nearest = -INFINITY,
                        .tolerance = tolerance};
}

static float row_times(const float row[4], const float *p) {
    return row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
}

DepthPlane triangle_depth_plane(const Tile *tile, const Placement *at, uint32_t triangle) {
    Corner corners[3];
    for (int k = 0; k < 3; k++) {
        const float *p = at->mesh->positions + (size_t)3 * at->mesh->indices[(size_t)3 * triangle + k];
        corners[k] =
            (Corner){row_times(at->x, p), row_times(at->y, p), row_times(at->z, p), row_times(at->w, p)};
    }
    return depth_plane(tile, at, corners, &(float){});
}

static bool set_edges(const Tile *tile, const Snapped v[3], float front, LargeTriangle *triangle) {
    int64_t area =
        (int64_t)(v[1].x - v[0].x) * (v[2].y - v[0].y) - (int64_t)(v[1].y - v[0].y) * (v[2].x - v[0].x);
    int32_t x0 = MIN(v[0].x, MIN(v[1].x, v[2].x)) >> SUBPIXEL_BITS,
            x1 = MAX(v[0].x, MAX(v[1].x, v[2].x)) >> SUBPIXEL_BITS;
    int32_t y0 = MIN(v[0].y, MIN(v[1].y, v[2].y)) >> SUBPIXEL_BITS,
            y1 = MAX(v[0].y, MAX(v[1].y, v[2].y)) >> SUBPIXEL_BITS;
    if (area == 0 || (float)area * front < 0 || x1 < 0 || y1 < 0 || x0 >= tile->width || y0 >= tile->height)
        return false;
    triangle->rect = (Rect){MAX(x0, 0), MAX(y0, 0), MIN(x1, tile->width - 1), MIN(y1, tile->height - 1)};
    int sign = area > 0 ? 1 : -1;
    for (int k = 0; k < 3; k++) {
        Snapped from = v[k], to = v[(k + 1) % 3];
        int64_t a = sign * (from.y - to.y), b = sign * (to.x - from.x);
        int64_t c = -a * from.x - b * from.y - !(a > 0 || (a == 0 && b > 0));
        if (c + (MAX(a, 0) + MAX(b, 0)) * TILE_SIZE * SUBPIXELS < 0)
            return false;
        triangle->edges[k].a = a;
        triangle->edges[k].b = b;
        // Whole pixels move the function by multiples of 256, so its low bits never decide the sign. Nor can
        // one tile take it from 2^30 to 0.
        for (int s = 0; s < tile->samples; s++) {
            int64_t at_sample =
                (c + a * tile->pattern.points[s].x + b * tile->pattern.points[s].y) >> SUBPIXEL_BITS;
            triangle->edges[k].c[s] = CLAMP(at_sample, -(1 << 30), 1 << 30);
        }
    }
    return true;
}

int triangle_clip(const Tile *tile, const Placement *at, const ClipVertex vertices[3],
                  LargeTriangle out[MAX_CLIPPED_TRIANGLES]) {
    Corner given[3];
    Polygon polygon;
    polygon.count = 3;
    for (int k = 0; k < 3; k++) {
        polygon.corners[k] = given[k] = (Corner){vertices[k].x, vertices[k].y, vertices[k].z, vertices[k].w};
        if (!isfinite(given[k].x + given[k].y + given[k].z + given[k].w))
            return 0;
    }
    for (int plane = 0; plane < PLANES; plane++)
        polygon_clip(&polygon, plane);

    Snapped snapped[MAX_CORNERS];
    for (int i = 0; i < polygon.count; i++) {
        Corner c = polygon.corners[i];
        snapped[i] = (Snapped){snap(c.x, c.w) - tile->origin_x, snap(c.y, c.w) - tile->origin_y};
    }
    int count = 0;
    for (int i = 2; i < polygon.count; i++)
        count += set_edges(tile, (Snapped[]){snapped[0], snapped[i - 1], snapped[i]}, at->front, &out[count]);
    if (count == 0)
        return 0;

    float bias;
    DepthPlane depth = depth_plane(tile, at, given, &bias);
    for (int i = 0; i < polygon.count; i++) {
        double unbiased = polygon.corners[i].z / polygon.corners[i].w;
        float z = CLAMP(unbiased * at->depth_scale + at->depth_offset - bias, -1, NEAREST_DEPTH);
        depth.farthest = MIN(depth.farthest, z);
        depth.nearest = MAX(depth.nearest, z);
    }
    for (int i = 0; i < count; i++)
        out[i].depth = depth;
    return count;
}
