// A GLB under construction: its JSON arrays and its binary chunk.
#pragma once

#include "api/json/writer.h"
#include "converter/model/scene.h"

typedef enum GlbArray {
    GLB_ACCESSORS,
    GLB_ANIMATIONS,
    GLB_CAMERAS,
    GLB_IMAGES,
    GLB_LIGHTS,
    GLB_MATERIALS,
    GLB_MESHES,
    GLB_NODES,
    GLB_SAMPLERS,
    GLB_SKINS,
    GLB_TEXTURES,
    GLB_VIEWS,
    GLB_ARRAY_COUNT
} GlbArray;

typedef struct GlbOutput {
    SourceScene *scene;
    Writer arrays[GLB_ARRAY_COUNT]; // the entries of each, without brackets
    size_t counts[GLB_ARRAY_COUNT];
    Memo indices[GLB_ARRAY_COUNT];
    uint8_t *binary;
    size_t binary_size, binary_capacity;

    Memo geometries;       // by SourceMesh
    Memo animated_targets; // the set of SourceChannel.target
} GlbOutput;

void glb_init_output(GlbOutput *output, SourceScene *scene);
// Starts the entry of `array` whose index is output->counts[array] - 1 afterwards. Returns its writer.
Writer *glb_begin_entry(GlbOutput *output, GlbArray array);
// Sets *index to the entry of `array` for the `size` bytes of `key`. Returns false if there is none yet; the
// next entry that the caller begins in `array` is then that one.
bool glb_find_entry(GlbOutput *output, GlbArray array, const void *key, size_t size, size_t *index);

// These append to the binary chunk, and return the index of a new bufferView or accessor.
size_t glb_add_view(GlbOutput *output, const void *data, size_t size);
// `width` is 1 to 4, or 16. Overwrites the values that are not finite with 0.
size_t glb_add_floats(GlbOutput *output, float *values, size_t count, unsigned width);
size_t glb_add_integers(GlbOutput *output, const uint32_t *values, size_t count, unsigned width);

// Writes `before` and then `value`, or 0 if `value` is not a finite float.
void glb_write_number(Writer *writer, const char *before, double value);
// Writes `before` and then a JSON array.
void glb_write_numbers(Writer *writer, const char *before, const double *values, size_t count);
// Writes the opening brace of an object, and its "name", which may be NULL.
void glb_open_object(Writer *writer, const char *name);

// Writes the whole GLB to standard output.
void glb_flush_output(const GlbOutput *output);
