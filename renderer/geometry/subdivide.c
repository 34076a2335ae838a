// Each level has the points of the level before, then one for each edge, then (Catmull-Clark) one for each
// face.
#include "renderer/geometry/subdivide.h"

typedef struct Refinement {
    Scheme scheme;
    const Facets *from;
    Facets *to;
} Refinement;

// The far ends of the edges at a point. An edge is sharp unless just two faces meet at it.
typedef struct Ring {
    Vec3 centre, sum, sharp_sum;
    unsigned count, sharp_count;
    Span fan;
} Ring;

static Vec3 mix(Vec3 a, double a_weight, Vec3 b, double b_weight) {
    return vec3_add(vec3_scale(a, a_weight), vec3_scale(b, b_weight));
}

static void ring_add(Ring *ring, const Facets *f, uint32_t edge_corner, uint32_t far_corner) {
    if (f->edges.first[f->edges.of[edge_corner]] != edge_corner)
        return;
    ring->sum = vec3_add(ring->sum, corner_position(f, far_corner));
    ring->count++;
    if (f->mates[edge_corner] == NO_MATE) {
        ring->sharp_sum = vec3_add(ring->sharp_sum, corner_position(f, far_corner));
        ring->sharp_count++;
    }
}

static Ring ring_of(const Facets *f, size_t point) {
    Ring ring = {.centre = vec3_load(point_position(f, point)), .fan = point_fan(f, point)};
    for (size_t i = ring.fan.begin; i < ring.fan.end; i++) {
        uint32_t corner = f->fans[i], previous = corner_previous(f, corner);
        ring_add(&ring, f, corner, corner_next(f, corner));
        ring_add(&ring, f, previous, previous);
    }
    return ring;
}

static bool is_smooth(const Ring *ring) { return ring->count > 0 && ring->sharp_count == 0; }

// For a point that is not smooth. Along a boundary each neighbour gets `weight`.
static Vec3 sharp_rule(const Ring *ring, double weight) {
    bool on_curve = ring->sharp_count == 2 && ring->fan.end - ring->fan.begin > 1;
    return on_curve ? mix(ring->centre, 1 - 2 * weight, ring->sharp_sum, weight) : ring->centre;
}

static double loop_weight(unsigned n) {
    double term = n == 6 ? 0.5 : 0.375 + cos(2 * M_PI / n) / 4;
    return (0.625 - term * term) / n;
}

static uint32_t edge_point(const Facets *from, size_t corner) {
    return from->point_count + from->edges.of[corner];
}
static uint32_t face_point(const Facets *from, size_t face) {
    return from->point_count + from->edges.count + face;
}

static Vec3 face_centre(const Refinement *r, uint32_t corner) {
    return vec3_load(point_position(r->to, face_point(r->from, corner_face(r->from, corner))));
}

static void split_into_quadrilaterals(void *context, Span faces) {
    const Refinement *r = context;
    const Facets *from = r->from;
    for (size_t face = faces.begin; face < faces.end; face++) {
        Span corners = face_corners(from, face);
        double share = 1.0 / (corners.end - corners.begin);
        Corner centre = {face_point(from, face), {0}};
        Vec3 position = {};
        for (size_t corner = corners.begin; corner < corners.end; corner++) {
            position = mix(position, 1, corner_position(from, corner), share);
            for (size_t i = 0; i < from->layout.width; i++)
                centre.traits[i] += corner_traits(from, corner)[i] * share;
        }
        vec3_store(point_position(r->to, centre.point), position);

        Corner own = corner_load(from, corners.begin), last = corner_load(from, corners.end - 1);
        Corner before = corner_between(from, &last, &own, edge_point(from, corners.end - 1));
        for (size_t corner = corners.begin; corner < corners.end; corner++) {
            Corner next = corner_load(from, corner_next(from, corner));
            Corner after = corner_between(from, &own, &next, edge_point(from, corner));
            face_store(r->to, corner, from->mesh_of[face], (const Corner *[]){&own, &after, &centre, &before},
                       4);
            own = next, before = after;
        }
    }
}

static void split_into_triangles(void *context, Span faces) {
    const Refinement *r = context;
    const Facets *from = r->from;
    for (size_t face = faces.begin; face < faces.end; face++) {
        Corner own[3], middle[3];
        for (size_t k = 0; k < 3; k++)
            own[k] = corner_load(from, 3 * face + k);
        for (size_t k = 0; k < 3; k++)
            middle[k] = corner_between(from, &own[k], &own[(k + 1) % 3], edge_point(from, 3 * face + k));
        for (size_t k = 0; k < 3; k++)
            face_store(r->to, 4 * face + k, from->mesh_of[face],
                       (const Corner *[]){&own[k], &middle[k], &middle[(k + 2) % 3]}, 3);
        face_store(r->to, 4 * face + 3, from->mesh_of[face],
                   (const Corner *[]){&middle[0], &middle[1], &middle[2]}, 3);
    }
}

static void place_edge_points(void *context, Span edges) {
    const Refinement *r = context;
    const Facets *from = r->from;
    for (size_t edge = edges.begin; edge < edges.end; edge++) {
        uint32_t corner = from->edges.first[edge], mate = from->mates[corner];
        Vec3 ends = vec3_add(corner_position(from, corner), corner_position(from, corner_next(from, corner)));
        Vec3 position = vec3_scale(ends, 0.5);
        if (mate != NO_MATE && r->scheme == SCHEME_LOOP)
            position = mix(ends, 0.375,
                           vec3_add(corner_position(from, corner_previous(from, corner)),
                                    corner_position(from, corner_previous(from, mate))),
                           0.125);
        else if (mate != NO_MATE)
            position = mix(ends, 0.25, vec3_add(face_centre(r, corner), face_centre(r, mate)), 0.25);
        vec3_store(point_position(r->to, edge_point(from, corner)), position);
    }
}

static Vec3 moved_point(const Refinement *r, const Ring *ring) {
    double n = ring->count;
    if (!is_smooth(ring))
        return sharp_rule(ring, 0.125);
    if (r->scheme == SCHEME_LOOP) {
        double weight = loop_weight(ring->count);
        return mix(ring->centre, 1 - n * weight, ring->sum, weight);
    }
    Vec3 around = ring->sum;
    for (size_t i = ring->fan.begin; i < ring->fan.end; i++)
        around = vec3_add(around, face_centre(r, r->from->fans[i]));
    return mix(ring->centre, (n - 2) / n, around, 1 / (n * n));
}

static Vec3 limit_point(const Refinement *r, const Ring *ring) {
    const Facets *f = r->from;
    double n = ring->count;
    if (!is_smooth(ring))
        return sharp_rule(ring, 1.0 / 6);
    if (r->scheme == SCHEME_LOOP) {
        double weight = 1 / (n + 3 / (8 * loop_weight(ring->count)));
        return mix(ring->centre, 1 - n * weight, ring->sum, weight);
    }
    Vec3 around = vec3_scale(ring->sum, 4);
    for (size_t i = ring->fan.begin; i < ring->fan.end; i++)
        around = vec3_add(around, corner_position(f, corner_next(f, corner_next(f, f->fans[i]))));
    return mix(ring->centre, n / (n + 5), around, 1 / (n * (n + 5)));
}

static void move_points(void *context, Span points) {
    const Refinement *r = context;
    for (size_t point = points.begin; point < points.end; point++) {
        Ring ring = ring_of(r->from, point);
        vec3_store(point_position(r->to, point), moved_point(r, &ring));
    }
}

static void find_limit_points(void *context, Span points) {
    const Refinement *r = context;
    for (size_t point = points.begin; point < points.end; point++) {
        Ring ring = ring_of(r->from, point);
        vec3_store(point_position(r->to, point), limit_point(r, &ring));
    }
}

static bool refine(Facets *f, Scheme scheme) {
    bool loop = scheme == SCHEME_LOOP;
    Facets finer = {};
    Refinement r = {scheme, f, &finer};
    bool done = facets_find_edges(f) &&
                facets_create(&finer, &f->work, f->layout, face_point(f, loop ? 0 : f->face_count),
                              loop ? (size_t)4 * f->face_count : f->corner_count, loop ? 3 : 4) &&
                facets_run(f, f->face_count, loop ? split_into_triangles : split_into_quadrilaterals, &r) &&
                facets_run(f, f->edges.count, place_edge_points, &r) &&
                facets_run(f, f->point_count, move_points, &r);
    facets_drop(f);
    *f = finer;
    return done;
}

static bool move_to_limit(Facets *f, Scheme scheme) {
    Facets limit = {.positions = ARENA_ARRAY(f->work.arena, float, (size_t)3 * f->point_count)};
    bool done = facets_find_edges(f) &&
                facets_run(f, f->point_count, find_limit_points, &(Refinement){scheme, f, &limit});
    f->positions = limit.positions;
    return done;
}

uint64_t subdivided_count(const Mesh *mesh, Subdivision subdivision) {
    uint64_t triangles = mesh->primitive_count, polygons = triangles;
    if (subdivision.scheme == SCHEME_LOOP)
        return triangles << 2 * subdivision.levels;
    for (size_t i = 1; mesh->same_polygon && i < triangles; i++)
        polygons -= mesh->same_polygon[i];
    return 2 * (triangles + 2 * polygons) << 2 * (subdivision.levels - 1);
}

bool subdivide(Patchwork patchwork, Subdivision subdivision, const TaskContext *work, Mesh *results) {
    Facets f;
    bool going = facets_gather(&f, patchwork,
                               subdivision.scheme == SCHEME_LOOP ? GATHER_TRIANGLES : GATHER_POLYGONS, work);
    for (int level = 0; going && level < subdivision.levels; level++)
        going = f.face_count <= FACETS_MAX_TRIANGLES / 4 && refine(&f, subdivision.scheme);
    going = going && move_to_limit(&f, subdivision.scheme) &&
            facets_to_meshes(&f, patchwork, true, work, results);
    facets_drop(&f);
    return going;
}
