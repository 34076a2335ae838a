// Rivara's longest-edge bisection. It is edges that are chosen for cutting, and every triangle at one is cut,
// so there are no cracks. Points move only at the end, each once for all its faces.
#include "renderer/geometry/displace.h"

#include <string.h>

enum { MAX_STEPS = 2048, MAX_SIDES = 8, MAX_ROUNDS = 64 };
enum { JUDGING_TASKS = 1024 }; // however few faces there are, they cover all texels
constexpr double FAR_OFF = 8;  // tolerances: a triangle with that error is cut in four at once
constexpr uint32_t UNCUT = 0;  // no new point is the first

// What a face asks for. Its edges are numbered as its corners are.
typedef struct Verdict {
    uint8_t known : 1, longest : 2;
    uint8_t cuts : 3; // a bit for each edge
} Verdict;

typedef enum Fit { FIT_GOOD, FIT_POOR, FIT_FAR_OFF } Fit;

// Edges are found once. From then on each round numbers those that it makes.
typedef struct Relief {
    const Mipmap *map;
    const Displacement *displacement;
    bool repeats[2];
    double tolerance, shortest_edge;
    Facets facets, finer;
    Verdict *verdicts, *finer_verdicts; // by face
    uint32_t (*longest_beside)[2];      // by edge: 1 + the corner of the longest on either side, or 0
    uint32_t *middles;                  // the new point of each edge
    uint32_t *chosen;                   // for each new point, a corner on its edge
    uint32_t *first_pieces;             // by face
} Relief;

// In texels from the map's corner.
typedef struct Spot {
    double x, y;
} Spot;

static Spot corner_spot(const Relief *relief, size_t corner) {
    const float *uv = corner_traits(&relief->facets, corner) + relief->facets.layout.uvs[0];
    const Displacement *d = relief->displacement;
    const MipLevel *level = &relief->map->levels[0];
    return (Spot){(uv[0] * d->scale[0] + d->offset[0]) * level->width,
                  (uv[1] * d->scale[1] + d->offset[1]) * level->height};
}

static Spot spot_between(Spot a, Spot b, double t) {
    return (Spot){a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t};
}

// Returns the first of two texels, which a mipmap always has side by side, and the share of the second.
static inline size_t texel_pair(double place, double size, bool repeats, double *share) {
    place -= 0.5;
    if (repeats)
        place -= floor(place / size) * size;
    place = CLAMP(place, 0, repeats ? size : size - 1);
    int first = (int)MIN(place, size - 1);
    *share = place - first;
    return first;
}

static inline double height_at(const Relief *relief, Spot spot) {
    const MipLevel *level = &relief->map->levels[0];
    double across, down;
    size_t x = texel_pair(spot.x, level->width, relief->repeats[0], &across),
           y = texel_pair(spot.y, level->height, relief->repeats[1], &down);
    const uint32_t *above = mipmap_row(relief->map, 0, y) + x, *below = mipmap_row(relief->map, 0, y + 1) + x;
    double grey = ((above[0] & 255) * (1 - across) + (above[1] & 255) * across) * (1 - down) +
                  ((below[0] & 255) * (1 - across) + (below[1] & 255) * across) * down;
    return (grey * (1.0 / 255) - relief->displacement->midlevel) * relief->displacement->height;
}

static double edge_length(const Facets *f, uint32_t corner) {
    return vec3_length(vec3_sub(corner_position(f, corner_next(f, corner)), corner_position(f, corner)));
}

// How many samples an edge needs: one to a texel, unless those are shorter than any edge may be.
static int edge_steps(const Relief *relief, uint32_t corner, double length) {
    Spot a = corner_spot(relief, corner), b = corner_spot(relief, corner_next(&relief->facets, corner));
    double texels = MAX(fabs(b.x - a.x), fabs(b.y - a.y));
    return (int)ceil(fmin(fmin(texels, length / relief->shortest_edge), MAX_STEPS));
}

// Samples in rows along the shortest side, so that a sliver costs no more than its area.
static Fit measure_fit(const Relief *relief, uint32_t face, const double lengths[3]) {
    int steps[3], base = 0;
    for (int k = 0; k < 3; k++) {
        steps[k] = edge_steps(relief, 3 * face + k, lengths[k]);
        base = steps[k] < steps[base] ? k : base;
    }
    int rows = MAX(steps[0], MAX(steps[1], steps[2]));
    if (rows <= 1 || (rows > 32 && is_cancelled(&relief->facets.work)))
        return FIT_GOOD;
    Spot spots[3];
    double heights[3], error = 0;
    for (int k = 0; k < 3; k++) {
        spots[k] = corner_spot(relief, 3 * face + (base + 2 + k) % 3);
        heights[k] = height_at(relief, spots[k]);
    }
    for (int row = 1; row <= rows && error <= FAR_OFF * relief->tolerance; row++) {
        double down = (double)row / rows;
        Spot left = spot_between(spots[0], spots[1], down), right = spot_between(spots[0], spots[2], down);
        for (int column = 0, columns = MAX(1, (steps[base] * row + rows - 1) / rows); column <= columns;
             column++) {
            double across = (double)column / columns;
            double flat = heights[0] + (heights[1] - heights[0] + (heights[2] - heights[1]) * across) * down;
            double off = fabs(height_at(relief, spot_between(left, right, across)) - flat);
            error = MAX(error, off);
        }
    }
    return error <= relief->tolerance                        ? FIT_GOOD
           : error > FAR_OFF * relief->tolerance && rows > 2 ? FIT_FAR_OFF
                                                             : FIT_POOR;
}

static Verdict judge(const Relief *relief, uint32_t face) {
    double lengths[3];
    int longest = 0;
    for (int k = 0; k < 3; k++) {
        lengths[k] = edge_length(&relief->facets, 3 * face + k);
        longest = lengths[k] > lengths[longest] ? k : longest;
    }
    Fit fit = measure_fit(relief, face, lengths);
    unsigned cuts = fit == FIT_GOOD ? 0 : 1u << longest;
    for (int k = 0; fit == FIT_FAR_OFF && k < 3; k++)
        cuts |= (lengths[k] > 0.6 * lengths[longest]) << k;
    return (Verdict){true, longest, cuts};
}

static void judge_faces(void *context, Span faces) {
    const Relief *relief = context;
    for (size_t face = faces.begin; face < faces.end; face++)
        if (!relief->verdicts[face].known)
            relief->verdicts[face] = judge(relief, face);
}

// Only a face whose longest edge is another need be known. Of more than one on a side, the last is.
static void note_longest_edges(const Relief *relief) {
    const Facets *f = &relief->facets;
    for (uint32_t face = 0; face < f->face_count && !facets_stopped_at(f, face); face++)
        for (uint32_t step = 1, longest = relief->verdicts[face].longest; step < 3; step++) {
            uint32_t corner = 3 * face + (longest + step) % 3, next = 3 * face + (longest + step + 1) % 3;
            relief->longest_beside[f->edges.of[corner]][f->point_of[corner] < f->point_of[next]] =
                3 * face + longest + 1;
        }
}

static uint32_t *middle_of(const Relief *relief, size_t corner) {
    return &relief->middles[relief->facets.edges.of[corner]];
}

// The face beyond must be cut at its own longest edge too, which keeps triangles from growing thin.
static void choose_edge(const Relief *relief, uint32_t corner, size_t *point_count) {
    const Facets *f = &relief->facets;
    while (*middle_of(relief, corner) == UNCUT) {
        *middle_of(relief, corner) = (*point_count)++;
        const uint32_t *beside = relief->longest_beside[f->edges.of[corner]];
        relief->chosen[*middle_of(relief, corner) - f->point_count] = corner;
        for (int side = 0; side < 2; side++)
            if (beside[side] && *middle_of(relief, beside[side] - 1) == UNCUT)
                corner = beside[side] - 1;
    }
}

static bool choose_edges(Relief *relief, size_t *point_count, size_t *face_count) {
    const Facets *f = &relief->facets;
    relief->middles = ARENA_ZEROED(f->work.arena, uint32_t, f->edges.count);
    relief->chosen = ARENA_ARRAY(f->work.arena, uint32_t, f->edges.count);
    relief->longest_beside =
        arena_alloc_zeroed(f->work.arena, f->edges.count, sizeof *relief->longest_beside);
    relief->first_pieces = ARENA_ARRAY(f->work.arena, uint32_t, f->face_count);
    if (arena_failed(f->work.arena))
        return false;
    note_longest_edges(relief);
    for (uint32_t face = 0; face < f->face_count && !facets_stopped_at(f, face); face++) {
        Verdict verdict = relief->verdicts[face];
        for (int step = 0; verdict.cuts && step < 3; step++)
            if (verdict.cuts >> (verdict.longest + step) % 3 & 1)
                choose_edge(relief, 3 * face + (verdict.longest + step) % 3, point_count);
    }
    for (uint32_t face = 0; face < f->face_count && !facets_stopped_at(f, face); face++) {
        relief->first_pieces[face] = (*face_count)++;
        for (uint32_t corner = 3 * face; corner < 3 * face + 3; corner++)
            *face_count += *middle_of(relief, corner) != UNCUT;
    }
    return !is_cancelled(&f->work);
}

static void place_points(void *context, Span points) {
    const Relief *relief = context;
    const Facets *f = &relief->facets;
    for (size_t point = points.begin; point < points.end; point++) {
        Vec3 position;
        if (point < f->point_count) {
            position = vec3_load(point_position(f, point));
        } else {
            uint32_t corner = relief->chosen[point - f->point_count];
            position = vec3_scale(
                vec3_add(corner_position(f, corner), corner_position(f, corner_next(f, corner))), 0.5);
        }
        vec3_store(point_position(&relief->finer, point), position);
    }
}

typedef struct Edge {
    uint32_t number, middle;
} Edge;

// Where the pieces of one face go.
typedef struct Cutting {
    const Relief *relief;
    uint32_t mesh;
    size_t piece, inner_edge;
} Cutting;

// The half at the lower point keeps the edge's number.
static Edge half_at(const Facets *f, Edge edge, const Corner *end, const Corner *other_end) {
    return (Edge){
        end->point < other_end->point ? edge.number : f->edges.count + (edge.middle - f->point_count), UNCUT};
}

// Stores the triangle, or if its first edge has a middle, the halves, which start with its other two edges.
static void bisect(Cutting *cutting, const Corner *const corners[3], const Edge edges[3]) {
    const Facets *f = &cutting->relief->facets, *finer = &cutting->relief->finer;
    if (edges[0].middle == UNCUT) {
        for (size_t k = 0; k < 3; k++)
            finer->edges.of[3 * cutting->piece + k] = edges[k].number;
        face_store(finer, cutting->piece++, cutting->mesh, corners, 3);
        return;
    }
    const Corner *a = corners[0], *b = corners[1], *c = corners[2];
    Corner middle = corner_between(f, a, b, edges[0].middle);
    Edge inner = {cutting->inner_edge++, UNCUT};
    bisect(cutting, (const Corner *[]){c, a, &middle}, (Edge[]){edges[2], half_at(f, edges[0], a, b), inner});
    bisect(cutting, (const Corner *[]){b, c, &middle}, (Edge[]){edges[1], inner, half_at(f, edges[0], b, a)});
}

static void cut_face(const Relief *relief, size_t face) {
    const Facets *f = &relief->facets;
    size_t first = relief->verdicts[face].longest, piece = relief->first_pieces[face];
    while (*middle_of(relief, 3 * face + first % 3) == UNCUT)
        first++;
    Corner corners[3];
    Edge edges[3];
    for (size_t k = 0; k < 3; k++) {
        size_t corner = 3 * face + (first + k) % 3;
        corners[k] = corner_load(f, corner);
        edges[k] = (Edge){f->edges.of[corner], *middle_of(relief, corner)};
    }
    // After the old edges come the new halves, and then one for each piece that a face has gained.
    size_t inner_edge = f->edges.count + (relief->finer.point_count - f->point_count) + (piece - face);
    bisect(&(Cutting){relief, f->mesh_of[face], piece, inner_edge},
           (const Corner *[]){&corners[0], &corners[1], &corners[2]}, edges);
}

static void keep_faces(const Relief *relief, Span faces) {
    const Facets *f = &relief->facets, *finer = &relief->finer;
    size_t from = faces.begin, to = relief->first_pieces[from], count = faces.end - from;
    memcpy(relief->finer_verdicts + to, relief->verdicts + from, count * sizeof(Verdict));
    memcpy(finer->mesh_of + to, f->mesh_of + from, count * sizeof(uint32_t));
    memcpy(finer->point_of + 3 * to, f->point_of + 3 * from, 3 * count * sizeof(uint32_t));
    memcpy(finer->edges.of + 3 * to, f->edges.of + 3 * from, 3 * count * sizeof(uint32_t));
    memcpy(corner_traits(finer, 3 * to), corner_traits(f, 3 * from),
           3 * count * f->layout.width * sizeof(float));
}

static bool is_cut(const Relief *relief, size_t face) {
    return *middle_of(relief, 3 * face) != UNCUT || *middle_of(relief, 3 * face + 1) != UNCUT ||
           *middle_of(relief, 3 * face + 2) != UNCUT;
}

static void cut_faces(void *relief, Span faces) {
    for (size_t face = faces.begin; face < faces.end; face++) {
        Span kept = {face, face};
        while (kept.end < faces.end && !is_cut(relief, kept.end))
            face = ++kept.end;
        if (kept.end > kept.begin)
            keep_faces(relief, kept);
        if (face < faces.end)
            cut_face(relief, face);
    }
}

static bool cut(Relief *relief, size_t point_count, size_t face_count) {
    Facets *f = &relief->facets, *finer = &relief->finer;
    bool done = facets_create(finer, &f->work, f->layout, point_count, face_count, 3) &&
                (relief->finer_verdicts = ARENA_ZEROED(finer->work.arena, Verdict, face_count)) &&
                (finer->edges.of = ARENA_ARRAY(finer->work.arena, uint32_t, 3 * face_count)) &&
                facets_run(f, point_count, place_points, relief) &&
                facets_run(f, f->face_count, cut_faces, relief);
    finer->edges.count = f->edges.count + (point_count - f->point_count) + (face_count - f->face_count);
    facets_drop(f);
    *f = *finer, relief->verdicts = relief->finer_verdicts;
    return done;
}

static bool all_fit(const Relief *relief) {
    for (size_t face = 0; face < relief->facets.face_count; face++)
        if (relief->verdicts[face].cuts)
            return false;
    return true;
}

static Displaced tessellate(Relief *relief, uint64_t limit) {
    Facets *f = &relief->facets;
    relief->verdicts = ARENA_ZEROED(f->work.arena, Verdict, f->face_count);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t point_count = f->point_count, face_count = 0;
        if (!relief->verdicts ||
            !for_each_span(&f->work, f->face_count, f->face_count / JUDGING_TASKS + 1, judge_faces, relief))
            return DISPLACE_INTERRUPTED;
        if (all_fit(relief))
            break;
        if ((round == 0 && !facets_find_edges(f)) || !choose_edges(relief, &point_count, &face_count))
            return DISPLACE_INTERRUPTED;
        if (face_count > limit)
            return DISPLACE_PAST_LIMIT;
        if (!cut(relief, point_count, face_count))
            return DISPLACE_INTERRUPTED;
    }
    return DISPLACED;
}

// The corners at a point that face one way.
typedef struct Side {
    Vec3 normal;
    double heights, count;
} Side;

// On a crease the sides pull different ways. Dividing by how much they cancel makes a mitre.
static Vec3 point_offset(const Relief *relief, Span fan) {
    Side sides[MAX_SIDES];
    size_t count = 0;
    for (size_t i = fan.begin; i < fan.end; i++) {
        Vec3 normal = vec3_unit(corner_normal(&relief->facets, relief->facets.fans[i]));
        size_t k = 0;
        while (k < count && vec3_dot(sides[k].normal, normal) < COS_SAME_SIDE)
            k++;
        if (k == MAX_SIDES)
            continue;
        if (k == count)
            sides[count++] = (Side){normal, 0, 0};
        sides[k].heights += height_at(relief, corner_spot(relief, relief->facets.fans[i]));
        sides[k].count++;
    }
    Vec3 offset = {}, direction = {};
    for (size_t k = 0; k < count; k++) {
        offset = vec3_add(offset, vec3_scale(sides[k].normal, sides[k].heights / sides[k].count / count));
        direction = vec3_add(direction, vec3_scale(sides[k].normal, 1.0 / count));
    }
    return vec3_scale(offset, 1 / fmax(vec3_dot(direction, direction), 0.25));
}

static void move_points(void *context, Span points) {
    const Relief *relief = context;
    for (size_t point = points.begin; point < points.end; point++) {
        float *position = point_position(&relief->facets, point);
        vec3_store(position,
                   vec3_add(vec3_load(position), point_offset(relief, point_fan(&relief->facets, point))));
    }
}

// A map laid on once is clamped, or a terrain would have a lip where it blends with its far side.
static void survey(Relief *relief, Patchwork patchwork) {
    const MipLevel *level = &relief->map->levels[0];
    for (size_t corner = 0;
         corner < relief->facets.corner_count && !facets_stopped_at(&relief->facets, corner); corner++) {
        Spot spot = corner_spot(relief, corner);
        relief->repeats[0] |= spot.x < -0.5 || spot.x > level->width + 0.5;
        relief->repeats[1] |= spot.y < -0.5 || spot.y > level->height + 0.5;
    }
    double size = vec3_length(box_size(patchwork_bounds(patchwork))), given = relief->displacement->tolerance;
    double height = fabs(relief->displacement->height);
    // Below the step between two greys, there is only the noise of rounding to follow.
    relief->tolerance = fmax(isnan(given) ? fmin(size / 1500, height / 80) : given, height / 255);
    relief->shortest_edge = fmin(size / 1000, given);
}

Displaced displace(Patchwork patchwork, const Mipmap *map, const Displacement *displacement, uint64_t limit,
                   const TaskContext *work, Mesh *results) {
    Relief relief = {.map = map, .displacement = displacement};
    Facets *f = &relief.facets;
    Displaced outcome = DISPLACE_INTERRUPTED;
    if (facets_gather(f, patchwork, GATHER_WITH_NORMALS, work)) {
        survey(&relief, patchwork);
        outcome = tessellate(&relief, limit);
    }
    if (outcome == DISPLACED &&
        !(facets_find_fans(f) && facets_run(f, f->point_count, move_points, &relief) &&
          facets_to_meshes(f, patchwork, true, work, results)))
        outcome = DISPLACE_INTERRUPTED;
    facets_drop(f);
    return outcome;
}
