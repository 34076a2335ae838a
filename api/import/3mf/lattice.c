// Beams and balls are surfaces of revolution, which overlap where they meet.
#include "api/import/3mf/lattice.h"

// Both keep the angle between adjacent faces below the crease angle of generated normals.
enum { SIDES = 16, BALL_BANDS = 8 };

typedef struct Ring {
    Vec3 centre;
    double radius; // 0 at a pole
    uint32_t entry;
} Ring;

typedef struct Tessellator {
    const Import *import;
    Object *object;
    uint64_t triangle_count;
    bool is_counting;
    double cosines[SIDES], sines[SIDES];
} Tessellator;

static bool add_points(const Tessellator *tessellator, const Ring *ring, Vec3 axis) {
    Vec3 across = vec3_unit(vec3_cross(axis, fabs(axis.z) < 0.9 ? (Vec3){0, 0, 1} : (Vec3){0, 1, 0}));
    Vec3 u = vec3_scale(across, ring->radius), v = vec3_cross(axis, u), points[SIDES];
    for (int i = 0; i < SIDES; i++)
        points[i] = vec3_add(ring->centre, vec3_add(vec3_scale(u, tessellator->cosines[i]),
                                                    vec3_scale(v, tessellator->sines[i])));
    return list_append(&tessellator->object->points, points, ring->radius > 0 ? SIDES : 1, sizeof *points,
                       tessellator->import->scratch);
}

// Adds the triangles between two rings, whose points begin at the indices `first_points`.
static bool add_band(const Tessellator *tessellator, const Ring rings[2], const uint32_t first_points[2],
                     uint32_t group) {
    static const struct {
        int ring, step;
    } HALVES[2][3] = {{{0, 0}, {0, 1}, {1, 1}}, {{1, 1}, {1, 0}, {0, 0}}};
    Object *object = tessellator->object;
    for (int half = 0; half < 2; half++)
        for (int side = 0; side < SIDES && rings[half].radius > 0; side++) {
            uint32_t corners[3];
            TriangleProperties own = {object->corners.count / 3, {.group = group}};
            for (int c = 0; c < 3; c++) {
                int ring = HALVES[half][c].ring;
                corners[c] =
                    first_points[ring] + (rings[ring].radius > 0 ? (side + HALVES[half][c].step) % SIDES : 0);
                own.properties.entries[c] = rings[ring].entry;
            }
            if (!list_append(&object->corners, corners, 3, sizeof *corners, tessellator->import->scratch) ||
                !list_append(&object->triangle_properties, &own, group != NO_INDEX, sizeof own,
                             tessellator->import->scratch))
                return false;
        }
    return true;
}

// `rings` ascend along `axis`, a unit vector.
static bool revolve(Tessellator *tessellator, const Ring *rings, size_t count, Vec3 axis, uint32_t group) {
    uint32_t first_points[2] = {};
    for (size_t i = 0; i < count; i++) {
        first_points[0] = first_points[1], first_points[1] = tessellator->object->points.count;
        if (tessellator->is_counting)
            tessellator->triangle_count +=
                i ? SIDES * ((rings[i - 1].radius > 0) + (rings[i].radius > 0)) : 0;
        else if (!add_points(tessellator, &rings[i], axis) ||
                 (i && !add_band(tessellator, &rings[i - 1], first_points, group)))
            return false;
    }
    return !is_cancelled(tessellator->import->work);
}

static bool add_beam(Tessellator *tessellator, const Beam *beam) {
    const Vec3 *points = tessellator->object->points.items;
    Vec3 from = points[beam->vertices[0]], to = points[beam->vertices[1]];
    const uint32_t *entries = beam->properties.entries;
    const Ring rings[] = {{from, 0, entries[0]},
                          {from, beam->radii[0], entries[0]},
                          {to, beam->radii[1], entries[1]},
                          {to, 0, entries[1]}};
    return revolve(tessellator, rings + !beam->has_butt_cap[0],
                   2 + beam->has_butt_cap[0] + beam->has_butt_cap[1], vec3_unit(vec3_sub(to, from)),
                   beam->properties.group);
}

static bool add_joint(Tessellator *tessellator, const LatticeJoint *joint, Vec3 centre) {
    double radius = MAX(joint->cap_radius, joint->ball_radius);
    const Properties *properties =
        joint->ball_radius > joint->cap_radius ? &joint->ball_properties : &joint->cap_properties;
    Ring rings[BALL_BANDS + 1];
    for (int i = 0; i <= BALL_BANDS; i++) {
        int angle = i * SIDES / (2 * BALL_BANDS);
        rings[i] = (Ring){{centre.x, centre.y, centre.z - radius * tessellator->cosines[angle]},
                          i % BALL_BANDS ? radius * tessellator->sines[angle] : 0,
                          properties->entries[0]};
    }
    return radius == 0 || revolve(tessellator, rings, COUNT_OF(rings), (Vec3){0, 0, 1}, properties->group);
}

static bool revolve_all(Tessellator *tessellator) {
    const Lattice *lattice = tessellator->object->lattice;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < lattice->beams.count; i++)
        succeeded = add_beam(tessellator, (const Beam *)lattice->beams.items + i);
    for (size_t i = 0; succeeded && i < lattice->joint_count; i++)
        succeeded =
            add_joint(tessellator, &lattice->joints[i], ((const Vec3 *)tessellator->object->points.items)[i]);
    return import_continues(tessellator->import);
}

bool lattice_tessellate(const Import *import, Object *object, uint64_t *triangle_count) {
    Tessellator tessellator = {
        .import = import, .object = object, .triangle_count = *triangle_count, .is_counting = true};
    for (int i = 0; i < SIDES; i++)
        tessellator.cosines[i] = cos(2 * M_PI * i / SIDES), tessellator.sines[i] = sin(2 * M_PI * i / SIDES);
    if (!revolve_all(&tessellator) || !primitives_allowed(import, tessellator.triangle_count))
        return false;
    *triangle_count = tessellator.triangle_count;
    tessellator.is_counting = false;
    return revolve_all(&tessellator);
}
