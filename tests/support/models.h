// Imports model files that a test has written, and measures what came of them.
#pragma once

#include "api/import/common/reader.h"
#include "tests/support/check.h"

typedef struct Imported {
    bool read;
    Model model;
    Warnings warnings;
    Problem problem;
} Imported;

// A file that grows as it is written, in an arena.
typedef struct Draft {
    Arena *arena;
    uint8_t *data;
    size_t size, capacity;
} Draft;

void draft_add(Draft *draft, const void *data, size_t size);
[[gnu::format(printf, 2, 3)]]
void draft_print(Draft *draft, const char *format, ...);
static inline Bytes draft_bytes(const Draft *draft) { return (Bytes){draft->data, draft->size}; }

static inline NamedFile text_file(const char *name, const char *text) {
    return (NamedFile){name, bytes_of(text)};
}

// A PNG of one row, from RGBA bytes.
NamedFile png_file(const TaskContext *work, const char *name, const uint8_t *rgba, int width);

// The model is picked among the files. Whatever is read is checked against what Mesh promises.
const Imported *load_files(const TaskContext *work, const NamedFile *files, size_t count);
const Imported *load_bytes(const TaskContext *work, Bytes file);
const Imported *load_text(const TaskContext *work, const char *text);
#define LOAD_FILES(work, ...)                                                                                \
    load_files(work, (NamedFile[]){__VA_ARGS__}, sizeof((NamedFile[]){__VA_ARGS__}) / sizeof(NamedFile))

// Fails the test, with the problem's text, unless the import succeeded.
const Model *model_of(const Imported *imported);
void assert_problem(const Imported *imported, ProblemKind kind, const char *words);
void assert_warned(const Imported *imported, const char *code, const char *words);

typedef struct Extent {
    size_t primitives[3]; // by MeshMode
    Box bounds;
    double area, volume; // the volume is negative if the triangles face inwards
} Extent;

Extent model_extent(const Model *model);
// In the model's space.
Vec3 part_corner(const ModelPart *part, size_t corner);
// The vertex's colour times the material's, as sRGB in 0xRRGGBB.
uint32_t part_color(const ModelPart *part, size_t corner);

// Reads every cut-off form of a file and many damaged ones. Each must give a sound model or a clear refusal.
void assert_survives_damage(const TaskContext *work, Bytes file);
// Reads the file with each allocation refused in turn, and stopped at each point in turn.
void assert_survives_scarcity(const TaskContext *work, const NamedFile *files, size_t count);
// With 1, 2 and 7 threads and each instruction set, the vertices and indices are the same bytes.
void assert_same_everywhere(const TaskContext *work, Bytes file);
