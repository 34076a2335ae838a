// Volumes are sampled by a grid of vertical rays. Along a ray, each pair of hits on a solid is an interval
// inside it.
#include "api/import/overlap.h"

#include <stdlib.h>

// The fraction of a solid's volume that must be shared. A screw in an undersized hole shares less than a
// third.
constexpr double MIN_SHARED_FRACTION = 1.0 / 3;
// The same if are_aligned, which is further evidence. Two hollow boxes on one plane share only their floors.
constexpr double MIN_SHARED_FRACTION_IF_ALIGNED = 0.02;
constexpr double ALIGNMENT_TOLERANCE = 1e-4; // relative to a solid's longest side

enum { MIN_GRID_SIDE = 4, MAX_GRID_SIDE = 96 };
// The grid is sized for this many rays times solids.
constexpr double SAMPLE_COUNT = 1 << 17;
// Beyond these, the remaining solids are not sampled and count as not overlapping.
constexpr size_t MAX_TEST_COUNT = 1 << 27;
constexpr size_t MAX_HIT_COUNT = 1 << 22;

typedef struct Hit {
    uint32_t ray, solid;
    double z;
} Hit;

typedef struct Sampler {
    Arena *arena;
    double coordinates[2][MAX_GRID_SIDE]; // of the rays, in X and in Y; ascending
    size_t side, test_count;
    Hit *hits;
    size_t hit_count, hit_capacity;
} Sampler;

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

// Each solid contributes equally many coordinates, so small ones are sampled as well as large ones.
// Irrational steps keep the rays off the edges of regular meshes.
static void choose_rays(Sampler *sampler, const Solid *solids, size_t count) {
    size_t side = (size_t)sqrt(SAMPLE_COUNT / (double)count);
    sampler->side = CLAMP(side, MIN_GRID_SIDE, MAX_GRID_SIDE);
    for (size_t i = 0; i < sampler->side; i++) {
        Box bounds = solids[i * count / sampler->side].bounds;
        sampler->coordinates[0][i] =
            bounds.min.x + fmod((double)(i + 1) * 0.6180339887498949, 1) * box_size(bounds).x;
        sampler->coordinates[1][i] =
            bounds.min.y + fmod((double)(i + 1) * (M_SQRT2 - 1), 1) * box_size(bounds).y;
    }
    for (int axis = 0; axis < 2; axis++)
        qsort(sampler->coordinates[axis], sampler->side, sizeof(double), compare_doubles);
}

// Returns the indices of the rays whose coordinate on `axis` lies between the least and greatest of a, b and
// c.
static Span find_rays(const Sampler *sampler, int axis, double a, double b, double c) {
    const double *coordinates = sampler->coordinates[axis];
    double min = MIN(a, MIN(b, c)), max = MAX(a, MAX(b, c));
    size_t begin = 0;
    for (size_t step = 64; step > 0; step /= 2)
        begin += begin + step <= sampler->side && coordinates[begin + step - 1] < min ? step : 0;
    size_t end = begin;
    while (end < sampler->side && coordinates[end] <= max)
        end++;
    return (Span){begin, end};
}

static bool is_over_budget(const Sampler *sampler) {
    return sampler->test_count > MAX_TEST_COUNT || sampler->hit_count > MAX_HIT_COUNT;
}

static bool sample_triangle(Sampler *sampler, uint32_t solid, Vec3 a, Vec3 b, Vec3 c) {
    Span columns = find_rays(sampler, 0, a.x, b.x, c.x);
    Span rows = columns.begin < columns.end ? find_rays(sampler, 1, a.y, b.y, c.y) : (Span){};
    sampler->test_count += (columns.end - columns.begin) * (rows.end - rows.begin);
    Vec3 u = vec3_sub(b, a), v = vec3_sub(c, a);
    double area = u.x * v.y - u.y * v.x;
    for (size_t row = rows.begin; row < rows.end && area != 0; row++)
        for (size_t column = columns.begin; column < columns.end; column++) {
            double x = sampler->coordinates[0][column] - a.x, y = sampler->coordinates[1][row] - a.y;
            double s = (x * v.y - y * v.x) / area, t = (u.x * y - u.y * x) / area;
            if (!(s >= 0 && t >= 0 && s + t <= 1))
                continue;
            sampler->hits = arena_grow(sampler->arena, sampler->hits, &sampler->hit_capacity,
                                       sampler->hit_count + 1, sizeof(Hit));
            if (!sampler->hits)
                return false;
            sampler->hits[sampler->hit_count++] =
                (Hit){row * sampler->side + column, solid, a.z + s * u.z + t * v.z};
        }
    return true;
}

static bool sample_part(Sampler *sampler, uint32_t solid, const ModelPart *part) {
    const Mesh *mesh = part->mesh;
    for (size_t i = 0; i < mesh->primitive_count && !is_over_budget(sampler); i++) {
        Vec3 corners[3];
        for (size_t k = 0; k < 3; k++)
            corners[k] = affine_point(&part->to_model,
                                      vec3_load(mesh->positions + (size_t)3 * mesh->indices[3 * i + k]));
        if (!sample_triangle(sampler, solid, corners[0], corners[1], corners[2]))
            return false;
    }
    return true;
}

static int compare_hits(const void *first, const void *second) {
    const Hit *a = first, *b = second;
    return a->ray != b->ray ? (a->ray > b->ray ? 1 : -1) : compare_doubles(&a->z, &b->z);
}

typedef struct SolidSamples {
    double length, shared_length; // of its intervals, and of their parts within other solids
    // The state along one ray.
    size_t remaining_hit_count;
    bool is_inside;
    double entry_z, entry_shared_length;
} SolidSamples;

// Adds the `count` hits of one ray, which are ascending, to `solids`.
static void measure_ray(const Hit *hits, size_t count, SolidSamples *solids) {
    for (size_t i = 0; i < count; i++)
        solids[hits[i].solid].remaining_hit_count++;
    double shared_length = 0; // of the ray so far, within two solids or more
    for (size_t i = 0, inside_count = 0; i < count; i++) {
        SolidSamples *solid = &solids[hits[i].solid];
        shared_length += inside_count > 1 ? hits[i].z - hits[i - 1].z : 0;
        solid->remaining_hit_count--;
        if (solid->is_inside) {
            solid->length += hits[i].z - solid->entry_z;
            solid->shared_length += shared_length - solid->entry_shared_length;
            solid->is_inside = false, inside_count--;
        } else if (solid->remaining_hit_count > 0) { // the last hit on an open surface starts no interval
            solid->entry_z = hits[i].z, solid->entry_shared_length = shared_length;
            solid->is_inside = true, inside_count++;
        }
    }
}

// Returns whether all solids stand on one plane, as for printing, or all reach the origin, as CAD parts do in
// their own coordinates.
static bool are_aligned(const Solid *solids, size_t count) {
    bool are_on_plane = true, are_at_origin = true;
    for (const Solid *solid = solids; solid < solids + count; solid++) {
        double tolerance = ALIGNMENT_TOLERANCE * box_longest_side(solid->bounds);
        are_on_plane &= fabs(solid->bounds.min.z - solids[0].bounds.min.z) <= tolerance;
        are_at_origin &= !box_is_empty(box_overlap(box_grown(solid->bounds, tolerance), (Box){}));
    }
    return are_on_plane || are_at_origin;
}

bool solids_detect_overlap(const Solid *solids, size_t count, const TaskContext *work, bool *is_overlapping) {
    SolidSamples *samples = ARENA_ZEROED(work->arena, SolidSamples, count);
    if (!samples)
        return false;
    Sampler sampler = {.arena = work->arena};
    choose_rays(&sampler, solids, count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < solids[i].part_count; k++)
            if (is_cancelled(work) || !sample_part(&sampler, i, &solids[i].parts[k]))
                return false;
    if (sampler.hit_count > 0)
        qsort(sampler.hits, sampler.hit_count, sizeof(Hit), compare_hits);
    for (size_t begin = 0, end = 0; begin < sampler.hit_count; begin = end) {
        while (end < sampler.hit_count && sampler.hits[end].ray == sampler.hits[begin].ray)
            end++;
        measure_ray(sampler.hits + begin, end - begin, samples);
    }
    double min_fraction = are_aligned(solids, count) ? MIN_SHARED_FRACTION_IF_ALIGNED : MIN_SHARED_FRACTION;
    size_t overlapping_count = 0;
    for (size_t i = 0; i < count; i++)
        overlapping_count += samples[i].shared_length > min_fraction * samples[i].length;
    *is_overlapping = 2 * overlapping_count >= count;
    return true;
}
