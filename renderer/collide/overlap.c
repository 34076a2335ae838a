#include "renderer/collide/volume.h"

static bool slabs_overlap(const Slab *a, const Slab *b, double slack) {
    for (int i = 0; i < DOP_SLABS; i++)
        if (a[i].low > b[i].high + slack || b[i].low > a[i].high + slack)
            return false;
    return true;
}

static double half_shadow(const OrientedBox *box, Vec3 axis) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += box->half[i] * fabs(vec3_dot(box->axes[i], axis));
    return sum;
}

// If two boxes are apart, it shows across a face of either, or across an edge of each.
static bool oriented_overlap(const OrientedBox *a, const OrientedBox *b, double slack) {
    for (int i = 0; i < 15; i++) {
        Vec3 axis = i < 3   ? a->axes[i]
                    : i < 6 ? b->axes[i - 3]
                            : vec3_cross(a->axes[i / 3 - 2], b->axes[i % 3]);
        if (fabs(vec3_dot(vec3_sub(a->centre, b->centre), axis)) >
            half_shadow(a, axis) + half_shadow(b, axis) + slack)
            return false;
    }
    return true;
}

static Vec3 point_along(const Vec3 ends[2], double numerator, double denominator) {
    double share = denominator > 0 ? CLAMP(numerator / denominator, 0, 1) : 0;
    return vec3_add(ends[0], vec3_scale(vec3_sub(ends[1], ends[0]), share));
}

static Vec3 nearest_on_segment(const Vec3 ends[2], Vec3 point) {
    Vec3 along = vec3_sub(ends[1], ends[0]);
    return point_along(ends, vec3_dot(vec3_sub(point, ends[0]), along), vec3_dot(along, along));
}

// From where the first is nearest to the second's line, to the second and back.
static double segment_distance(const Vec3 a[2], const Vec3 b[2]) {
    Vec3 along_b = vec3_sub(b[1], b[0]), across = vec3_cross(vec3_sub(a[1], a[0]), along_b);
    Vec3 start =
        point_along(a, vec3_dot(vec3_cross(vec3_sub(b[0], a[0]), along_b), across), vec3_dot(across, across));
    Vec3 on_b = nearest_on_segment(b, start);
    return vec3_length(vec3_sub(nearest_on_segment(a, on_b), on_b));
}

bool volumes_overlap(const Volume *a, const Volume *b) {
    if (box_is_empty(box_overlap(volume_reach(a), volume_reach(b))))
        return false;
    double slack = 2 * (a->slack + b->slack);
    switch (a->kind) {
    case VOLUME_OBB:
        return oriented_overlap(&a->oriented, &b->oriented, slack);
    case VOLUME_K_DOP:
        return slabs_overlap(a->slabs, b->slabs, slack);
    case VOLUME_SPHERE:
    case VOLUME_CAPSULE:
        return segment_distance(a->capsule.ends, b->capsule.ends) <=
               a->capsule.radius + b->capsule.radius + slack;
    default:
        return true;
    }
}
