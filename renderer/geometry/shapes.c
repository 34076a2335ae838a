// Every shape is a few rectangular patches. The round ones are profiles turned about the Y axis.
#include "renderer/geometry/shapes.h"

#include "renderer/geometry/levels.h"

// Around the axis, at each level. Multiples of 4, so that every level has the same box. At the usual level an
// outline 2000 pixels across is within a third of a pixel of the circle.
static const int SEGMENTS[] = {4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768};
enum { USUAL_LEVEL = 10, MAX_STATIONS = 768 + 1, MAX_PROFILES = 3, BOX_SIDES = 6 };
enum { CAGE_LEVEL = 7, CAGE_RINGS = 4 };

constexpr double TORUS_TUBE = 0.15;
constexpr double CAPSULE_RADIUS = 0.25;

// A point of a profile, with its normal in the same plane.
typedef struct Station {
    double radius, y;
    double outward, upward;
} Station;

// Runs from the top of the texture to its bottom, with the outside on its left.
typedef struct Profile {
    Station stations[MAX_STATIONS];
    size_t count;
    bool disc; // the texture lies flat on it, instead of being wrapped around
} Profile;

// A round shape at one level.
typedef struct Lathe {
    int segments;
    double error;
    Profile profiles[MAX_PROFILES];
    size_t count;
} Lathe;

// A face of the box: the ways that u and v grow, seen from outside.
static const Vec3 BOX_FACES[BOX_SIDES][2] = {
    {{1, 0, 0}, {0, 0, 1}},  {{1, 0, 0}, {0, 0, -1}},  {{1, 0, 0}, {0, -1, 0}},
    {{0, 0, 1}, {0, -1, 0}}, {{-1, 0, 0}, {0, -1, 0}}, {{0, 0, -1}, {0, -1, 0}},
};

// Exact at the quarters, so that seams and poles close.
static double sine(int step, int steps) {
    step %= steps;
    return 2 * step % steps == 0 ? 0 : sin(2 * M_PI * step / steps);
}

static double cosine(int step, int steps) { return sine(step + steps / 4, steps); }

static void add_vertex(Mesh *mesh, Vec3 position, Vec3 normal, double u, double v) {
    size_t i = mesh->vertex_count++;
    vec3_store(mesh->positions + 3 * i, vec3_add(position, (Vec3){})); // turns -0 into 0
    vec3_store(mesh->normals + 3 * i, normal);
    mesh->uvs[0][2 * i] = u, mesh->uvs[0][2 * i + 1] = v;
}

static void add_triangle(Mesh *mesh, uint32_t a, uint32_t b, uint32_t c, bool same_polygon) {
    mesh->same_polygon[mesh->primitive_count] = same_polygon;
    uint32_t *corners = mesh->indices + (size_t)3 * mesh->primitive_count++;
    corners[0] = a, corners[1] = b, corners[2] = c;
}

static bool make_room(Mesh *mesh, size_t vertices, size_t triangles, Arena *arena) {
    return mesh_alloc(mesh, MESH_TRIANGLES, vertices, triangles, arena) &&
           (mesh->same_polygon = ARENA_ARRAY(arena, bool, triangles));
}

// The first `count` faces of a box, each `distance` from the origin.
static const Mesh *squares(size_t count, double distance, const TaskContext *work) {
    Mesh *mesh = ARENA_ARRAY(work->arena, Mesh, 1);
    if (!mesh || !make_room(mesh, 4 * count, 2 * count, work->arena))
        return NULL;
    for (uint32_t face = 0; face < count; face++) {
        Vec3 right = BOX_FACES[face][0], down = BOX_FACES[face][1], normal = vec3_cross(down, right);
        for (int v = 0; v < 2; v++)
            for (int u = 0; u < 2; u++) {
                Vec3 across = vec3_add(vec3_scale(right, u - 0.5), vec3_scale(down, v - 0.5));
                add_vertex(mesh, vec3_add(vec3_scale(normal, distance), across), normal, u, v);
            }
        add_triangle(mesh, 4 * face, 4 * face + 2, 4 * face + 1, false);
        add_triangle(mesh, 4 * face + 1, 4 * face + 2, 4 * face + 3, true);
    }
    return mesh_finish(mesh, work) ? mesh : NULL;
}

static double step_length(const Station *from) {
    return hypot(from[1].radius - from[0].radius, from[1].y - from[0].y);
}

// The seam is at the back, so that the middle of the texture faces +Z.
static void add_ring(Mesh *mesh, const Vec3 *around, int segments, Station station, double v, bool disc) {
    for (int step = 0; step <= segments; step++) {
        double x = around[step].x, z = around[step].z;
        Vec3 position = {x * station.radius, station.y, z * station.radius};
        Vec3 normal = {x * station.outward, station.upward, z * station.outward};
        if (disc)
            add_vertex(mesh, position, normal, 0.5 + position.x, 0.5 + position.z * station.upward);
        else
            add_vertex(mesh, position, normal, (double)step / segments, v);
    }
}

static void add_turned(Mesh *mesh, const Profile *profile, uint32_t segments) {
    enum { STRIP = 8 };
    const Station *stations = profile->stations;
    uint32_t first = mesh->vertex_count, ring = segments + 1;
    Vec3 around[MAX_STATIONS];
    for (int step = 0; step < (int)ring; step++)
        around[step] = (Vec3){-sine(step, (int)segments), 0, -cosine(step, (int)segments)};
    double length = 0, covered = 0;
    for (size_t i = 0; i + 1 < profile->count; i++)
        length += step_length(&stations[i]);
    for (size_t i = 0; i < profile->count; i++) {
        covered += i > 0 ? step_length(&stations[i - 1]) : 0;
        add_ring(mesh, around, (int)segments, stations[i], covered / length, profile->disc);
    }
    // In narrow strips, so that a run of triangles is a compact patch that can be culled as one.
    for (uint32_t strip = 0; strip < segments; strip += STRIP)
        for (uint32_t row = 0; row + 1 < profile->count; row++)
            for (uint32_t step = strip; step < MIN(strip + STRIP, segments); step++) {
                uint32_t above = first + row * ring + step, below = above + ring;
                if (stations[row].radius > 0)
                    add_triangle(mesh, above, below, above + 1, false);
                if (stations[row + 1].radius > 0)
                    add_triangle(mesh, above + 1, below, below + 1, stations[row].radius > 0);
            }
}

// Quarters of a circle about (centre, y), from its top, where a whole one has `steps`.
static void add_arc(Profile *profile, double centre, double y, double radius, int from, int to, int steps) {
    for (int step = from * steps / 4; step <= to * steps / 4; step++) {
        double outward = sine(step, steps), upward = cosine(step, steps);
        profile->stations[profile->count++] =
            (Station){centre + radius * outward, y + radius * upward, outward, upward};
    }
}

// How far the side of a regular polygon is from its circle.
static double sagitta(double radius, int sides) { return radius * (1 - cos(M_PI / sides)); }

static Profile *add_profile(Lathe *lathe, bool disc) {
    Profile *profile = &lathe->profiles[lathe->count++];
    profile->count = 0, profile->disc = disc;
    return profile;
}

static void add_straight(Lathe *lathe, Station from, Station to, int rows, bool disc) {
    Profile *profile = add_profile(lathe, disc);
    for (int row = 0; row <= rows; row++)
        profile->stations[profile->count++] =
            (Station){from.radius + (to.radius - from.radius) * row / rows,
                      from.y + (to.y - from.y) * row / rows, from.outward, from.upward};
}

// A disc has `rings`, and a cylinder's side twice as many less one.
static void lathe_set_up(Lathe *lathe, Shape shape, unsigned level, int rings) {
    int segments = lathe->segments = SEGMENTS[level], fewer = (segments + 7) / 8 * 4;
    lathe->count = 0;
    lathe->error = sagitta(0.5, segments);
    if (shape == SHAPE_CYLINDER) {
        add_straight(lathe, (Station){0, 0.5, 0, 1}, (Station){0.5, 0.5, 0, 1}, rings, true);
        add_straight(lathe, (Station){0.5, 0.5, 1, 0}, (Station){0.5, -0.5, 1, 0}, 2 * rings - 1, false);
    } else if (shape == SHAPE_CONE) {
        // Rows keep the texture and the highlight from zigzagging along the tapering segments.
        add_straight(lathe, (Station){0, 0.5, 2 / sqrt(5), 1 / sqrt(5)}, (Station){0.5, -0.5, 0, 0},
                     fewer / 4, false);
    } else if (shape == SHAPE_TORUS) {
        add_arc(add_profile(lathe, false), 0.5 - TORUS_TUBE, 0, TORUS_TUBE, 3, 7, fewer);
        lathe->error += sagitta(TORUS_TUBE, fewer);
    } else if (shape == SHAPE_CAPSULE) {
        Profile *side = add_profile(lathe, false);
        add_arc(side, 0, 0.5 - CAPSULE_RADIUS, CAPSULE_RADIUS, 0, 1, segments);
        add_arc(side, 0, CAPSULE_RADIUS - 0.5, CAPSULE_RADIUS, 1, 2, segments);
    } else {
        add_arc(add_profile(lathe, false), 0, 0, 0.5, 0, 2, segments);
        lathe->error *= 2;
    }
    if (shape == SHAPE_CYLINDER || shape == SHAPE_CONE)
        add_straight(lathe, (Station){0.5, -0.5, 0, -1}, (Station){0, -0.5, 0, -1}, rings, true);
}

static size_t lathe_triangles(const Lathe *lathe) {
    size_t to_a_segment = 0;
    for (const Profile *profile = lathe->profiles; profile < lathe->profiles + lathe->count; profile++)
        for (size_t row = 0; row + 1 < profile->count; row++)
            to_a_segment += (profile->stations[row].radius > 0) + (profile->stations[row + 1].radius > 0);
    return to_a_segment * lathe->segments;
}

static bool lathe_turn(const Lathe *lathe, Arena *arena, Mesh *mesh) {
    size_t stations = 0;
    for (size_t i = 0; i < lathe->count; i++)
        stations += lathe->profiles[i].count;
    if (!make_room(mesh, stations * (lathe->segments + 1), lathe_triangles(lathe), arena))
        return false;
    for (size_t i = 0; i < lathe->count; i++)
        add_turned(mesh, &lathe->profiles[i], lathe->segments);
    return true;
}

static bool turn(const void *shape, unsigned level, const TaskContext *work, Mesh *mesh) {
    Lathe lathe;
    lathe_set_up(&lathe, *(const Shape *)shape, level, 1);
    return lathe_turn(&lathe, work->arena, mesh);
}

const Mesh *shape_create(Shape shape, const TaskContext *work) {
    if (shape == SHAPE_BOX || shape == SHAPE_PLANE)
        return shape == SHAPE_BOX ? squares(BOX_SIDES, 0.5, work) : squares(1, 0, work);
    Level levels[COUNT_OF(SEGMENTS)];
    for (unsigned i = 0; i < COUNT_OF(levels); i++) {
        Lathe lathe;
        lathe_set_up(&lathe, shape, i, 1);
        levels[i] = (Level){NULL, lathe.error, lathe_triangles(&lathe)};
    }
    bool straight = shape == SHAPE_CYLINDER || shape == SHAPE_CONE;
    Detail detail = {.levels = levels,
                     .level_count = COUNT_OF(levels),
                     .radius = straight ? M_SQRT1_2 : 0.5,
                     .exact_along_y = straight,
                     .tessellate = turn,
                     .form = arena_copy(work->arena, &shape, 1, sizeof shape)};
    return detail.form ? levels_tessellate(&detail, USUAL_LEVEL, work) : NULL;
}

// Subdivision ripples for two rings around a fan of triangles. Within a disc it cannot leave the plane.
const Mesh *shape_create_cage(Shape shape, const TaskContext *work) {
    if (shape != SHAPE_CYLINDER && shape != SHAPE_CONE)
        return shape_create(shape, work);
    Lathe lathe;
    lathe_set_up(&lathe, shape, CAGE_LEVEL, CAGE_RINGS);
    Mesh *mesh = ARENA_ZEROED(work->arena, Mesh, 1);
    return mesh && lathe_turn(&lathe, work->arena, mesh) && mesh_finish(mesh, work) ? mesh : NULL;
}
