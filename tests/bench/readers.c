// Times the STL, PLY and OBJ readers beside assimp, on a rippled torus held in memory, and fails unless they
// are twice as fast. assimp only reads, with no steps after. Ours are timed without and with what follows:
// making the normals and finishing the mesh.
//
// Usage: readers [TRIANGLES [FORMAT...]]
#include "api/import/import.h"
#include "renderer/geometry/normals.h"
#include "server/runtime/memory.h"
#include "tests/support/check.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 25, MAX_THREADS = 16 };
constexpr double SECONDS_TO_SPEND = 4;
constexpr double MIN_RATIO = 2;

typedef struct Torus {
    size_t side, vertex_count, triangle_count;
} Torus;

static Vec3 torus_normal(const Torus *torus, size_t vertex) {
    size_t row = vertex / torus->side;
    double around = 2 * M_PI * (vertex % torus->side) / torus->side, tube = 2 * M_PI * row / torus->side;
    return (Vec3){cos(tube) * cos(around), cos(tube) * sin(around), sin(tube)};
}

static Vec3 torus_point(const Torus *torus, size_t vertex) {
    double around = 2 * M_PI * (vertex % torus->side) / torus->side;
    Vec3 normal = torus_normal(torus, vertex), centre = {60 * cos(around), 60 * sin(around), 0};
    return vec3_add(centre, vec3_scale(normal, 20 + sin(24 * around) * sin(8 * normal.z)));
}

static uint32_t torus_corner(const Torus *torus, size_t triangle, size_t corner) {
    static const size_t steps[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    const size_t *step = steps[triangle % 2][corner], quad = triangle / 2, side = torus->side;
    return (quad / side + step[1]) % side * side + (quad + step[0]) % side;
}

static void write_floats(FILE *out, Vec3 v) { fwrite((float[]){v.x, v.y, v.z}, sizeof(float), 3, out); }
static void print_point(FILE *out, const char *prefix, Vec3 v) {
    fprintf(out, "%s%.6f %.6f %.6f\n", prefix, v.x, v.y, v.z);
}

static void write_stl(FILE *out, const Torus *torus) {
    fprintf(out, "%80s", "");
    fwrite(&(uint32_t){torus->triangle_count}, sizeof(uint32_t), 1, out);
    for (size_t i = 0; i < torus->triangle_count; i++) {
        write_floats(out, torus_normal(torus, i / 2));
        for (size_t c = 0; c < 3; c++)
            write_floats(out, torus_point(torus, torus_corner(torus, i, c)));
        fwrite("\0", 1, 2, out);
    }
}

static void write_ascii_stl(FILE *out, const Torus *torus) {
    fputs("solid torus\n", out);
    for (size_t i = 0; i < torus->triangle_count; i++) {
        fputs("facet normal 0 0 0\nouter loop\n", out);
        for (size_t c = 0; c < 3; c++)
            print_point(out, "vertex ", torus_point(torus, torus_corner(torus, i, c)));
        fputs("endloop\nendfacet\n", out);
    }
    fputs("endsolid torus\n", out);
}

static void write_ply_header(FILE *out, const Torus *torus, const char *format) {
    fprintf(out,
            "ply\nformat %s 1.0\nelement vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
            "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
            format, torus->vertex_count, torus->triangle_count);
}

static void write_ply(FILE *out, const Torus *torus) {
    write_ply_header(out, torus, "binary_little_endian");
    for (size_t i = 0; i < torus->vertex_count; i++)
        write_floats(out, torus_point(torus, i));
    for (size_t i = 0; i < torus->triangle_count; i++) {
        fputc(3, out);
        for (size_t c = 0; c < 3; c++)
            fwrite(&(uint32_t){torus_corner(torus, i, c)}, sizeof(uint32_t), 1, out);
    }
}

static void write_indexed_text(FILE *out, const Torus *torus, const char *vertex, const char *face,
                               unsigned first) {
    for (size_t i = 0; i < torus->vertex_count; i++)
        print_point(out, vertex, torus_point(torus, i));
    for (size_t i = 0; face && i < torus->triangle_count; i++)
        fprintf(out, "%s %u %u %u\n", face, first + torus_corner(torus, i, 0),
                first + torus_corner(torus, i, 1), first + torus_corner(torus, i, 2));
}

static void write_ascii_ply(FILE *out, const Torus *torus) {
    write_ply_header(out, torus, "ascii");
    write_indexed_text(out, torus, "", "3", 0);
}

static void write_obj(FILE *out, const Torus *torus) { write_indexed_text(out, torus, "v ", "f", 1); }

static void write_full_obj(FILE *out, const Torus *torus) {
    write_indexed_text(out, torus, "v ", NULL, 1);
    for (size_t i = 0; i < torus->vertex_count; i++) {
        fprintf(out, "vt %.6f %.6f\n", (double)(i % torus->side) / torus->side,
                (double)i / torus->vertex_count);
        print_point(out, "vn ", torus_normal(torus, i));
    }
    for (size_t i = 0; i < 3 * torus->triangle_count; i++) {
        unsigned vertex = 1 + torus_corner(torus, i / 3, i % 3);
        fprintf(out, "%s %u/%u/%u%s", i % 3 == 0 ? "f" : "", vertex, vertex, vertex, i % 3 == 2 ? "\n" : "");
    }
}

typedef struct Format {
    const char *name, *extension;
    void (*write)(FILE *out, const Torus *torus);
} Format;

static const Format FORMATS[] = {
    {"stl", "stl", write_stl}, {"stl-ascii", "stl", write_ascii_stl},
    {"ply", "ply", write_ply}, {"ply-ascii", "ply", write_ascii_ply},
    {"obj", "obj", write_obj}, {"obj-uv-normals", "obj", write_full_obj},
};

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

// The linker sends the readers' calls of these two here, so that their time can be told from the reading.
typeof(mesh_add_grouped_normals) real_add_normals __asm__("__real_mesh_add_grouped_normals");
typeof(mesh_add_grouped_normals) timed_add_normals __asm__("__wrap_mesh_add_grouped_normals");
typeof(mesh_finish) real_finish __asm__("__real_mesh_finish");
typeof(mesh_finish) timed_finish __asm__("__wrap_mesh_finish");
static double seconds_after_reading;

bool timed_add_normals(Mesh *mesh, const uint32_t *smoothing_groups, const TaskContext *work) {
    double start = seconds();
    bool done = real_add_normals(mesh, smoothing_groups, work);
    seconds_after_reading += seconds() - start;
    return done;
}

bool timed_finish(Mesh *mesh, const TaskContext *work) {
    double start = seconds();
    bool done = real_finish(mesh, work);
    seconds_after_reading += seconds() - start;
    return done;
}

// Both return how many triangles they found.
typedef size_t Reader(Bytes file, const Format *format);

static size_t read_with_rasterd(Bytes file, const Format *) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    Account account = {.memory =
                           memory_create(SIZE_MAX / 2)}; // the server's allocator, with nothing to recycle
    Arena *arena = account_arena(&account);
    TaskContext work = {arena, threads_for_test(arena, MIN(CPU_COUNT(&cpus), MAX_THREADS)), isa_best()};
    Model model;
    Warnings warnings = {};
    Problem problem = {};
    bool read = model_import(&(Files){.items = &(NamedFile){"", file}, .count = 1}, NULL, &LIMITS_DEFAULT,
                             &work, &model, &warnings, &problem);
    size_t triangles = read && model.parts[0].mesh->normals ? model.parts[0].mesh->primitive_count : 0;
    arena_destroy(arena);
    memory_destroy(account.memory);
    return triangles;
}

static size_t read_with_assimp(Bytes file, const Format *format) {
    const struct aiScene *scene =
        aiImportFileFromMemory((const char *)file.data, file.size, 0, format->extension);
    size_t triangles = scene ? scene->mMeshes[0]->mNumFaces : 0;
    aiReleaseImport(scene);
    return triangles;
}

typedef struct Timing {
    double reading, all; // the least of a few runs, in milliseconds
} Timing;

static Timing measure(Reader *read, Bytes file, const Format *format, size_t triangles) {
    Timing best = {INFINITY, INFINITY};
    double end = seconds() + SECONDS_TO_SPEND;
    for (int run = 0; run < RUNS && seconds() < end; run++) {
        double start = seconds();
        seconds_after_reading = 0;
        if (read(file, format) != triangles) {
            fprintf(stderr, "%s: a reader did not find all %zu triangles\n", format->name, triangles);
            exit(EXIT_FAILURE);
        }
        double all = seconds() - start;
        best = (Timing){fmin(best.reading, 1000 * (all - seconds_after_reading)), fmin(best.all, 1000 * all)};
    }
    return best;
}

static bool compare(const Format *format, size_t triangles) {
    size_t side = MAX(3, lround(sqrt(triangles / 2.0))), size;
    Torus torus = {side, side * side, 2 * side * side};
    char *data;
    FILE *out = open_memstream(&data, &size);
    require(out);
    format->write(out, &torus);
    fclose(out);
    Bytes file = {(const uint8_t *)data, size};
    Timing ours = measure(read_with_rasterd, file, format, torus.triangle_count);
    Timing theirs = measure(read_with_assimp, file, format, torus.triangle_count);
    free(data);
    printf("%-15s %9zu %5.0f %10.1f %10.1f %6.1f %10.1f %6.1f\n", format->name, torus.triangle_count,
           size / 1e6, theirs.all, ours.reading, theirs.all / ours.reading, ours.all, theirs.all / ours.all);
    fflush(stdout);
    return theirs.all >= MIN_RATIO * ours.reading;
}

int main(int argc, char **argv) {
    size_t sizes[] = {argc > 1 ? strtoul(argv[1], NULL, 10) : 500000, 5000000};
    bool ahead = true;
    puts("format          triangles    MB  assimp ms reading ms  ratio  in all ms  ratio");
    for (size_t i = 0; i < (argc > 1 ? 1 : COUNT_OF(sizes)); i++)
        for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
            bool chosen = argc <= 2;
            for (int argument = 2; argument < argc; argument++)
                chosen |= strcmp(argv[argument], format->name) == 0;
            ahead &= !chosen || compare(format, sizes[i]);
        }
    return ahead ? EXIT_SUCCESS : EXIT_FAILURE;
}
