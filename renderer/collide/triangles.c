// Separating axes with motion: two convex shapes touch while their shadows overlap on every axis that could
// part them. That is one stretch of time, worked out rather than stepped through, so nothing can tunnel.
#include "renderer/collide/body.h"
#include "renderer/collide/contact.h"

typedef struct Encounter {
    Vec3 corners[2][3], motion; // the first triangle moves
    double from, until;
    Vec3 last_axis; // the one on which the shadows are the last to meet
} Encounter;

// Narrows the stretch of time. False once nothing is left of it.
static inline bool shadows_meet(Encounter *encounter, Vec3 axis) {
    double low[2], high[2];
    for (int i = 0; i < 2; i++) {
        const Vec3 *corners = encounter->corners[i];
        double a = vec3_dot(corners[0], axis), b = vec3_dot(corners[1], axis), c = vec3_dot(corners[2], axis);
        low[i] = MIN(MIN(a, b), c), high[i] = MAX(MAX(a, b), c);
    }
    double speed = vec3_dot(encounter->motion, axis), ahead = low[1] - high[0], behind = high[1] - low[0];
    if (speed == 0)
        return ahead <= 0 && behind >= 0;
    double from = (speed > 0 ? ahead : behind) / speed, until = (speed > 0 ? behind : ahead) / speed;
    if (from > encounter->from)
        encounter->from = from, encounter->last_axis = vec3_scale(axis, speed > 0 ? -1 : 1);
    encounter->until = MIN(encounter->until, until);
    return encounter->from <= encounter->until;
}

static Vec3 edge(const Vec3 corners[3], int i) { return vec3_sub(corners[(i + 1) % 3], corners[i]); }

bool triangles_meet(const Vec3 moving[3], const Vec3 still[3], Vec3 motion, Contact *first) {
    Encounter encounter = {.motion = motion, .until = MIN(first->time, 1)};
    for (int i = 0; i < 3; i++) {
        encounter.corners[0][i] = vec3_sub(moving[i], still[0]);
        encounter.corners[1][i] = vec3_sub(still[i], still[0]);
    }
    const Vec3 normals[2] = {triangle_normal(still), triangle_normal(moving)};
    for (int i = 0; i < 2; i++)
        if (!shadows_meet(&encounter, normals[i]) || vec3_dot(normals[i], normals[i]) == 0)
            return false;
    for (int i = 0; i < 9; i++)
        if (!shadows_meet(&encounter, vec3_cross(edge(moving, i / 3), edge(still, i % 3))))
            return false;
    // For triangles in one plane.
    for (int i = 0; i < 6; i++)
        if (!shadows_meet(&encounter, vec3_cross(normals[i / 3], edge(i / 3 ? moving : still, i % 3))))
            return false;
    if (encounter.from >= first->time)
        return false;
    *first = (Contact){encounter.from, vec3_unit(encounter.last_axis)};
    return true;
}
