#include "renderer/raster/pass.h"

// Combines two rows that give a view coordinate and w.
static void set_row(float row[4], const double coordinate[4], double scale, const double w[4], double shift) {
    for (int j = 0; j < 4; j++)
        row[j] = coordinate[j] * scale + w[j] * shift;
}

static void set_eye(Placement *placement, const Affine *to_view, double sign) {
    Affine from_view = affine_inverse(to_view);
    Vec3 eye =
        placement->perspective ? affine_column(&from_view, 3) : vec3_unit(affine_column(&from_view, 2));
    vec3_store(placement->eye, vec3_scale(eye, sign));
    placement->eye[3] = placement->perspective * sign;
}

// Enough that no corner stands out by much more than a third of a pixel. The radius is in subpixels.
static int polygon_sides(double radius) {
    double pixels = radius / SUBPIXELS;
    return pixels <= 1.25 ? 4 : pixels <= 4.5 ? 8 : pixels <= 18 ? 16 : MAX_SIDES;
}

// Lines keep to about a pixel in 700. Points grow until a cloud spread over a surface has no gaps, but
// a handful of them stay dots.
static void set_radii(Placement *placement, const View *view, const Affine *to_view,
                      const Material *material) {
    const Mesh *mesh = placement->mesh;
    double side = MIN(view->width, view->height),
           given = mesh->mode == MESH_POINTS ? material->point_size : material->line_width;
    placement->least_radius = placement->greatest_radius =
        SUBPIXELS * (given > 0 ? given / 2 : fmax(0.5, side / 1400));
    placement->sides = polygon_sides(placement->least_radius);
    if (mesh->mode != MESH_POINTS || given > 0)
        return;
    double radius =
        mesh->point_spacing * cbrt(fabs(affine_determinant(to_view))) * SUBPIXELS / view->pixel_height;
    Box seen = box_transform(mesh->bounds, to_view);
    double nearest = view->perspective ? fmax(-seen.max.z, view->near) : 1,
           distance = view->perspective ? fmax(-box_centre(seen).z, view->near) : 1;
    placement->point_radius = radius > 0 ? radius : INFINITY;
    placement->greatest_radius =
        fmax(placement->least_radius,
             fmin(placement->point_radius / nearest, SUBPIXELS * fmax(1, side / (radius > 0 ? 25 : 200))));
    placement->sides = polygon_sides(fmin(placement->point_radius / distance, placement->greatest_radius));
}

static void set_bias(Placement *placement, const View *view, double pixels) {
    double distance = pixels * view->pixel_height;
    placement->depth_scale = view->perspective ? exp(CLAMP(distance, -8, 8)) : 1;
    placement->depth_offset = view->perspective ? 0 : CLAMP(distance / (view->far - view->near), -1e3, 1e3);
}

Placement placement_create(const View *view, const Instance *instance, int32_t first_id, Role role) {
    Affine to_view = affine_multiply(&view->to_view, &instance->to_world);
    Placement placement = {.mesh = instance->mesh,
                           .first_id = first_id,
                           .perspective = view->perspective,
                           .layer = role.layer,
                           .order = role.order};
    const double one[4] = {0, 0, 0, 1}, *z = to_view.m[2], distance[4] = {-z[0], -z[1], -z[2], -z[3]};
    const double *w = view->perspective ? distance : one;
    set_row(placement.x, to_view.m[0], SUBPIXELS / view->pixel_width, w,
            SUBPIXELS * (view->centre_x - view->width / 2.0));
    set_row(placement.y, to_view.m[1], -SUBPIXELS / view->pixel_height, w,
            SUBPIXELS * (view->centre_y - view->height / 2.0));
    if (view->perspective)
        set_row(placement.z, z, 0, one, view->near);
    else
        set_row(placement.z, z, 1 / (view->far - view->near), one, view->far / (view->far - view->near));
    set_row(placement.w, z, 0, w, 1);
    set_bias(&placement, view, instance->material->state.depth_bias);
    if (instance->mesh->mode != MESH_TRIANGLES) {
        set_radii(&placement, view, &to_view, instance->material);
    } else if (role.cull == CULL_NONE) {
        placement.back = affine_determinant(&instance->to_world) < 0 ? -1 : 1;
    } else {
        double sign = role.cull == CULL_BACK ? 1 : -1;
        placement.front = affine_determinant(&instance->to_world) < 0 ? sign : -sign;
        set_eye(&placement, &to_view, sign);
    }
    return placement;
}
