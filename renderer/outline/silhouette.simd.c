#include "renderer/outline/silhouette.h"

#include "renderer/camera/projection.h"
#include "renderer/geometry/corners.h"

static_assert(LANES <= EDGE_PADDING, "the last vector of edges must be readable");

// A hull's corner is mitred, but stands out by no more than this many widths.
constexpr float LONGEST_MITRE = 2;

// Outlines never leave the range of floats, whatever the mesh.
INLINE void store_point(float *to, v3 p, int lane) {
    const float far = 1e18f;
    for (int axis = 0; axis < 3; axis++)
        to[axis] = vclamp(axis == 0 ? p.x : axis == 1 ? p.y : p.z, -far, far)[lane];
}

INLINE v3 direction_between(const Drafting *t, v3 from, v3 to) {
    return v3_unit(rows_direction(&t->to_view, v3_sub(to, from)));
}

INLINE v3 moved_by_pixels(const Drafting *t, v3 point, v3 direction, float pixels) {
    return v3_add_scaled(point, direction, pixels * pixel_size_at(t->view, positive(-point.z)));
}

// The surface turns back at an edge if both wings lie on one side of the plane through it and the eye, which
// holds however the triangles are wound. A smooth surface would hide the inner half of a line there, so that
// line is moved outwards.
uint32_t KERNEL(silhouette_select)(const Drafting *t, const MeshEdge *edges, Span span, float crease_cosine,
                                   float *ends) {
    uint32_t count = 0;
    for (size_t i = span.begin; i < span.end; i += LANES) {
        const float *positions = t->mesh->positions;
        const uint32_t *corners = (const uint32_t *)&edges[i];
        v3 a = gather_v3(positions, corners, 4), b = gather_v3(positions, corners + 1, 4);
        v3 along = direction_between(t, a, b), wings[2], start = rows_point(&t->to_view, a);
        UNROLLED for (int k = 0; k < 2; k++) wings[k] =
            v3_unit(v3_cross(along, direction_between(t, a, gather_v3(positions, corners + 2 + k, 4))));
        v3 eye = toward_eye(t->view, start);
        vfloat first = v3_dot(wings[0], eye), second = v3_dot(wings[1], eye),
               bend = -v3_dot(wings[0], wings[1]);
        vint has_area = (v3_dot(wings[0], wings[0]) > 0.5f) & (v3_dot(wings[1], wings[1]) > 0.5f);
        vint creased = bend < crease_cosine, turns = (first > 0) == (second >= 0);
        unsigned drawn = mask_bits((creased | turns) & has_area & (lane_numbers() < (int32_t)(span.end - i)));
        if (!ends || !drawn) {
            count += bit_count(drawn);
            continue;
        }
        v3 outward = v3_scale(v3_unit(v3_cross(along, eye)), keep(~creased, vflip(splat(1), first + second)));
        float shift = fmaxf(0.5f * t->width - 0.5f, 0);
        v3 from = moved_by_pixels(t, start, outward, shift),
           to = moved_by_pixels(t, rows_point(&t->to_view, b), outward, shift);
        for (; drawn; count++) {
            int lane = take_bit(&drawn);
            store_point(ends + (size_t)6 * count, from, lane);
            store_point(ends + (size_t)6 * count + 3, to, lane);
        }
    }
    return count;
}

// Abramowitz and Stegun 4.4.45.
INLINE vfloat angle_of_cosine(vfloat cosine) {
    vfloat x = saturate(vabs(cosine));
    vfloat acute = vsqrt(1 - x) * (1.5707288f + x * (-0.2121144f + x * (0.074261f - 0.0187293f * x)));
    return pick(cosine < 0, (float)M_PI - acute, acute);
}

void KERNEL(hull_sum_normals)(const Drafting *t, const uint32_t *welded, Span triangles, float (*sums)[4]) {
    for (size_t i = triangles.begin; i < triangles.end; i += LANES) {
        v3 p[3], sides[3];
        corner_positions(t->mesh, i, 3, p);
        UNROLLED for (int k = 0; k < 3; k++) sides[k] = direction_between(t, p[k], p[(k + 1) % 3]);
        v3 normal = v3_unit(v3_cross(sides[0], sides[1]));
        float4 shares[3][LANES];
        UNROLLED for (int k = 0; k < 3; k++)
            store_quads(shares[k], quad_scale((vquad){normal.x, normal.y, normal.z, v3_dot(normal, normal)},
                                              angle_of_cosine(-v3_dot(sides[k], sides[(k + 2) % 3]))));
        for (size_t lane = 0; lane < MIN(LANES, triangles.end - i); lane++)
            for (int k = 0; k < 3; k++) {
                float *sum = sums[welded[t->mesh->indices[3 * (i + lane) + k]]];
                float4_store(sum, float4_load(sum) + shares[k][lane]);
            }
    }
}

// The mean normal is as short as the cosine between it and the faces, so dividing by its square moves each
// face out by one width.
void KERNEL(hull_move_vertices)(const Drafting *t, const uint32_t *welded, Span vertices, const float *sums,
                                float *positions) {
    for (size_t i = vertices.begin; i < vertices.end; i += LANES) {
        uint32_t index[LANES];
        for (size_t lane = 0; lane < LANES; lane++)
            index[lane] = welded[MIN(i + lane, vertices.end - 1)];
        vquad sum = gather_quads(sums, 4, index, 1);
        v3 normal = v3_of_quad(sum), point = rows_point(&t->to_view, gather_v3(t->mesh->positions, index, 1));
        vfloat inverse = inverse_sqrt(v3_dot(normal, normal));
        v3 moved = moved_by_pixels(
            t, point, v3_scale(normal, inverse * vmin(sum.w * inverse, splat(LONGEST_MITRE))), t->width);
        // The far plane is fitted to the scene without its hulls.
        moved.z = vmax(moved.z, vmin(point.z, splat(-0.9999 * t->view->far)));
        for (size_t lane = 0; lane < MIN(LANES, vertices.end - i); lane++)
            store_point(positions + 3 * (i + lane), moved, (int)lane);
    }
}
