// Times building a tree and casting rays beside Embree, on a rippled knot, and fails below 0.7 of its speed.
// Embree has its defaults: medium quality, and a triangle test that is not watertight. Rays go one by one on
// one thread. The two sides take turns, and the best run of each counts. Usage: rays [TRIANGLES...]
#include "renderer/bvh/bvh.h"
#include "server/runtime/fork_join.h"
#include "server/runtime/memory.h"
#include "tests/support/check.h"

#include <embree3/rtcore.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 5, PICTURE_SIDE = 512, RAY_COUNT = PICTURE_SIDE * PICTURE_SIDE };
constexpr double MIN_RATIO = 0.7;

static Vec3 knot_centre(double along) {
    double radius = 2 + cos(3 * along);
    return (Vec3){radius * cos(2 * along), radius * sin(2 * along), sin(3 * along)};
}

static Vec3 knot_point(double along, double around) {
    Vec3 centre = knot_centre(along), ahead = vec3_sub(knot_centre(along + 1e-4), centre);
    Vec3 side = vec3_unit(vec3_cross(ahead, (Vec3){0, 0, 1})), up = vec3_unit(vec3_cross(side, ahead));
    Vec3 outward = vec3_add(vec3_scale(side, cos(around)), vec3_scale(up, sin(around)));
    return vec3_add(centre, vec3_scale(outward, 0.6 + 0.06 * sin(60 * along) * sin(7 * around)));
}

static Mesh knot(size_t triangles, const TaskContext *work) {
    uint32_t around = MAX(3, lround(sqrt(triangles / 16.0))), along = 8 * around, count = around * along;
    Mesh mesh = {.vertex_count = count,
                 .primitive_count = 2 * count,
                 .indices = ARENA_ARRAY(work->arena, uint32_t, (size_t)6 * count),
                 .positions = mesh_attribute_alloc(work->arena, count, 3)};
    require(mesh.indices && mesh.positions);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t ring = i / around, next = ring * around + (i + 1) % around;
        uint32_t quad[6] = {i,    (i + around) % count, next,
                            next, (i + around) % count, (next + around) % count};
        vec3_store(mesh.positions + (size_t)3 * i,
                   knot_point(2 * M_PI * ring / along, 2 * M_PI * i / around));
        for (size_t k = 0; k < 6; k++)
            mesh.indices[(size_t)6 * i + k] = quad[k];
    }
    require(mesh_finish(&mesh, work));
    return mesh;
}

static Vec3 random_point(Random *random, double reach) {
    return (Vec3){random_between(random, -reach, reach), random_between(random, -reach, reach),
                  random_between(random, -reach, reach) / 2};
}

typedef struct Contest {
    Mesh mesh;
    const TaskContext *work;
    unsigned threads;
    RTCDevice device;
    RTCScene scene;
    Arena *arena; // holds the trees
    Bvh bvh;
    Ray *rays;
    RayHit *hits;
    bool any;
} Contest;

// Returns how many rays hit.
typedef size_t Entrant(Contest *contest);

static size_t build_ours(Contest *contest) {
    arena_destroy(contest->arena);
    TaskContext work =
        context_with_arena(contest->work, contest->arena = arena_create_beside(contest->work->arena));
    work.threads = contest->threads > 1 ? work.threads : NULL;
    Instance instance = {&contest->mesh, .to_world = AFFINE_IDENTITY};
    require(bvh_create(&contest->bvh, &(const Instance *){&instance}, 1, NULL, &work));
    return 0;
}

static size_t build_theirs(Contest *contest) {
    const Mesh *mesh = &contest->mesh;
    if (contest->scene)
        rtcReleaseScene(contest->scene);
    contest->scene = rtcNewScene(contest->device);
    RTCGeometry geometry = rtcNewGeometry(contest->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, mesh->positions, 0, 12,
                               mesh->vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, mesh->indices, 0, 12,
                               mesh->primitive_count);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(contest->scene, geometry);
    rtcReleaseGeometry(geometry);
    rtcCommitScene(contest->scene);
    return 0;
}

static size_t cast_ours(Contest *contest) {
    Isa isa = contest->work->isa;
    RayCaster *cast = contest->any ? KERNEL_FOR(isa, bvh_any_hits) : KERNEL_FOR(isa, bvh_closest_hits);
    size_t hits = 0;
    for (size_t first = 0; first < RAY_COUNT; first += PICTURE_SIDE) {
        cast(&contest->bvh, &(RayBatch){contest->rays + first, contest->hits, .count = PICTURE_SIDE});
        for (size_t i = 0; i < PICTURE_SIDE; i++)
            hits += contest->hits[i].instance != RAY_MISSED;
    }
    return hits;
}

static size_t cast_theirs(Contest *contest) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    size_t hits = 0;
    for (const Ray *ray = contest->rays; ray < contest->rays + RAY_COUNT; ray++) {
        Vec3 o = ray->origin, d = ray->direction;
        struct RTCRayHit cast = {.ray = {o.x, o.y, o.z, 0, d.x, d.y, d.z, 0, INFINITY, .mask = ~0u},
                                 .hit.geomID = RTC_INVALID_GEOMETRY_ID};
        if (contest->any)
            rtcOccluded1(contest->scene, &context, &cast.ray);
        else
            rtcIntersect1(contest->scene, &context, &cast);
        hits += cast.ray.tfar < INFINITY;
    }
    return hits;
}

// One thread is timed by the processor's clock, which other programs disturb less.
static size_t run(Entrant *entrant, Contest *contest, double *least_ms) {
    clockid_t clock = contest->threads > 1 ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
    struct timespec start, end;
    clock_gettime(clock, &start);
    size_t hits = entrant(contest);
    clock_gettime(clock, &end);
    *least_ms = fmin(*least_ms, (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) * 1e-6);
    return hits;
}

static bool compare(const char *name, Entrant *ours, Entrant *theirs, Contest *contest) {
    double our_ms = INFINITY, their_ms = INFINITY;
    for (int i = 0; i < RUNS; i++) {
        double our_hits = run(ours, contest, &our_ms), their_hits = run(theirs, contest, &their_ms);
        require(fabs(our_hits - their_hits) <= 1e-4 * RAY_COUNT);
    }
    printf("%9u  %-24s %7u %10.1f %10.1f %6.2f\n", contest->mesh.primitive_count, name, contest->threads,
           their_ms, our_ms, their_ms / our_ms);
    fflush(stdout);
    return their_ms / our_ms >= MIN_RATIO;
}

static bool compare_builds(Contest *contest, unsigned threads) {
    if (contest->device)
        rtcReleaseScene(contest->scene), rtcReleaseDevice(contest->device);
    contest->scene = NULL;
    contest->threads = threads;
    contest->device = rtcNewDevice(arena_printf(contest->work->arena, "threads=%u", threads));
    return compare("build", build_ours, build_theirs, contest);
}

static bool compare_all(size_t triangles, const TaskContext *work) {
    Contest contest = {knot(triangles, work), work, .rays = ARENA_ARRAY(work->arena, Ray, RAY_COUNT),
                       .hits = ARENA_ARRAY(work->arena, RayHit, PICTURE_SIDE)};
    require(contest.rays && contest.hits);
    bool fast = compare_builds(&contest, get_thread_count(work));
    fast &= compare_builds(&contest, 1);
    for (int i = 0; i < RAY_COUNT; i++) {
        Vec3 eye = {3, 4, 9},
             seen = {7.0 * (i % PICTURE_SIDE) / PICTURE_SIDE - 3.5, 7.0 * i / RAY_COUNT - 3.5, 0};
        contest.rays[i] = (Ray){eye, vec3_sub(seen, eye), 0, INFINITY};
    }
    fast &= compare("camera rays, closest", cast_ours, cast_theirs, &contest);
    Random random = {1};
    for (int i = 0; i < RAY_COUNT; i++) {
        Vec3 from = random_point(&random, 3.5);
        contest.rays[i] = (Ray){from, vec3_sub(random_point(&random, 3.5), from), 0, INFINITY};
    }
    fast &= compare("scattered rays, closest", cast_ours, cast_theirs, &contest);
    contest.any = true;
    fast &= compare("scattered rays, any", cast_ours, cast_theirs, &contest);
    rtcReleaseScene(contest.scene), rtcReleaseDevice(contest.device);
    arena_destroy(contest.arena);
    return fast;
}

int main(int count, char **arguments) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    ForkJoin *fork_join = fork_join_create(CPU_COUNT(&cpus), 1);
    require(fork_join);
    fork_join_enlist(fork_join);
    fork_join_set_leaders_at_work(fork_join, 1);
    Threads threads = fork_join_threads(fork_join, &(WorkItemControl){});
    Account account = {.memory = memory_create((size_t)4 << 30)};
    TaskContext work = {account_arena(&account), &threads, isa_best()};
    printf("%d rays\ntriangles  %-24s threads  Embree ms rasterd ms  ratio\n", RAY_COUNT, "");
    bool fast = true;
    for (int i = 1; i < count; i++)
        fast &= compare_all(strtoul(arguments[i], NULL, 10), &work);
    arena_destroy(work.arena);
    memory_destroy(account.memory);
    fork_join_destroy(fork_join);
    return fast ? EXIT_SUCCESS : EXIT_FAILURE;
}
