// Writes small GLB files and imports them. JSON is given with ' in the place of ".
#pragma once

#include "api/import/common/reader.h"
#include "api/import/gltf/elements.h"

// The usual ending of a file with one mesh: GLTF_MESH("{'attributes':{'POSITION':0}}").
#define GLTF_MESH(primitive) "'nodes':[{'mesh':0}],'meshes':[{'primitives':[" primitive "]}]"
// An array literal and its size.
#define VALUES(Type, ...) (const Type[]){__VA_ARGS__}, sizeof((const Type[]){__VA_ARGS__})

typedef struct GltfFile {
    const TaskContext *work;
    Limits limits;
    Bytes binary;
    const char *views, *accessors; // JSON, with a comma before each entry
    size_t view_count;

    // The outcome of the last import.
    Model model;
    Warnings warnings;
    Problem problem;
} GltfFile;

GltfFile *gltf_file(const TaskContext *work);

// Views and accessors are numbered in the order in which they are added. `fields` are further members, each
// with a comma before it.
size_t add_view(GltfFile *file, const void *data, size_t size, const char *fields);
void add_accessor_json(GltfFile *file, const char *json);
// Adds a view and an accessor of all of it.
void add_accessor(GltfFile *file, const char *type, Component component, const void *data, size_t size,
                  const char *fields);
#define add_floats(file, type, ...) add_accessor(file, type, COMPONENT_FLOAT, VALUES(float, __VA_ARGS__), "")
// (0, 0, 0), (1, 0, 0), (0, 1, 0).
void add_triangle(GltfFile *file);

Bytes with_double_quotes(Arena *arena, const char *json);
// `members` are those of the root besides its asset, buffers, views and accessors.
Bytes write_glb(const GltfFile *file, const char *members);

// The first file is the model.
bool import_files(GltfFile *file, const NamedFile *files, size_t count);
bool import_bytes(GltfFile *file, Bytes bytes);
// Each fails the test if the outcome is the other one.
const Model *import_glb(GltfFile *file, const char *members);
void assert_refused(GltfFile *file, const char *members, const char *detail);
const Model *pose_model(GltfFile *file, Pose pose);

void assert_floats(const float *actual, const float *expected, size_t size);
void assert_vec3(Vec3 actual, double x, double y, double z);
// In the model's space.
Vec3 part_vertex(const ModelPart *part, size_t vertex);
