// The view-angle outline: a surface is inked where it turns away from the eye. A fixed angle would give broad
// bands on gentle curves and none on tight ones, so it follows the curvature (Kindlmann and others 2003).
#include "renderer/camera/projection.h"
#include "renderer/geometry/corners.h"
#include "renderer/shade/batch.h"

// A surface that faces the eye more than this is no rim, however tightly it curves.
constexpr float MAX_FACING = 0.7f;

// The triangle's two edges in view space, and how the unit normal changes along them.
typedef struct Patch {
    v3 edges[2], turns[2];
} Patch;

static Patch patch_at(const Batch *batch, const Hit *hit) {
    const uint32_t *corners = &hit->corners[0][0];
    v3 points[3], normals[3];
    for (int k = 0; k < 3; k++) {
        points[k] = gather_v3(batch->mesh->positions, corners + k, 3);
        normals[k] =
            v3_unit(rows_direction(&batch->normal_to_view, gather_v3(batch->mesh->normals, corners + k, 3)));
    }
    return (Patch){{rows_direction(&batch->to_view, v3_sub(points[1], points[0])),
                    rows_direction(&batch->to_view, v3_sub(points[2], points[0]))},
                   {v3_sub(normals[1], normals[0]), v3_sub(normals[2], normals[0])}};
}

// Of the surface, along the line of sight as it falls on the triangle.
INLINE vfloat curvature_along(const Patch *p, v3 view) {
    vfloat aa = v3_dot(p->edges[0], p->edges[0]), ab = v3_dot(p->edges[0], p->edges[1]),
           bb = v3_dot(p->edges[1], p->edges[1]);
    vfloat a = v3_dot(p->edges[0], view), b = v3_dot(p->edges[1], view);
    return ((a * bb - b * ab) * v3_dot(p->turns[0], view) + (b * aa - a * ab) * v3_dot(p->turns[1], view)) /
           (aa * bb - ab * ab);
}

void batch_ink_rim(const Batch *batch, vquad *colors) {
    const OutlineStyle *style = batch->lighting->rim;
    vquad ink = {splat(style->color.r), splat(style->color.g), splat(style->color.b), splat(1)};
    Patch patch = {};
    EACH_VECTOR (i, batch) {
        const Hit *hit = &batch->hits[i];
        if (!batch->repeats[i])
            patch = patch_at(batch, hit);
        vfloat facing = v3_dot(hit->normal, hit->view),
               curvature = vflip(curvature_along(&patch, hit->view), hit->facing);
        // Inside a circle's outline by d, the square of the cosine is 2 d over the radius.
        vfloat pixels = square(facing) / (2 * curvature * pixel_size_at(batch->view, -hit->position.z));
        colors[i] =
            quad_lerp(colors[i], ink,
                      keep((curvature > 0) & (facing < MAX_FACING), saturate(style->width + 0.5f - pixels)));
    }
}
