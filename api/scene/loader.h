// What the files of this folder share while one scene is loaded. Functions that can fail set the problem.
#pragma once

#include "api/scene/load.h"

// The distinct curves and sets of patches so far.
typedef struct Tessellations {
    Memo meshes;              // by digest
    uint64_t primitive_count; // at their fixed level
    bool only_counts;         // no mesh is made
    bool is_total_checked;    // for the whole scene, against --max-triangles
} Tessellations;

typedef struct Loader {
    Reader reader; // its arena is the scratch arena
    Sources sources;
    const TaskContext *work;
    const Limits *limits;
    LoadedScene *loaded;
    double time; // seconds that a frame adds to each animation

    const PlacedModel **next_placed;
    uint64_t object_count, primitive_count; // so far, as the limits count them
    size_t shadowed_light_count;
    const Model *shapes[2 * SHAPE_COUNT]; // as they are drawn, and as cages
    const Material *plain;                // white; then the same blending, for vertex colours; then two-sided
    MaterialSpec blank_material;          // with its defaults, which take longer to set than to copy
    bool warned_of_state, warned_of_uvs;
    Memo poses, material_texts, materials;
    Memo digests, shaped;
    const cJSON *objects; // the scene's list
    Tessellations tessellations;
    struct {
        uint8_t *bytes;
        size_t size, capacity;
    } key; // room in which to spell a key for a memo
} Loader;

// False, so that a caller can return it.
static inline bool loader_interrupted(const Loader *loader) {
    return problem_interrupted(loader->reader.problem);
}

// Refuses an amount past the limit, as in "lights makes 5 lights, but --max-lights allows 4".
[[nodiscard]] bool loader_within(const Loader *loader, const Path *path, uint64_t amount, const char *what,
                                 uint64_t limit, const char *flag);
// Whether --max-triangles allows that many more.
[[nodiscard]] bool loader_has_room(const Loader *loader, const Path *path, uint64_t primitives);

// How many more one step may make, which is also bounded by the 32 bits that number its corners.
uint64_t loader_room(const Loader *loader);
// Refuses more than that.
[[nodiscard]] bool loader_can_make(const Loader *loader, const Path *path, uint64_t primitives);

// Spell a key piece by piece, then look it up, which also clears it. The slot is NULL if memory was refused.
void loader_key_add(Loader *loader, const void *bytes, size_t size);
[[nodiscard]] const void **loader_key_slot(Loader *loader, Memo *memo);
// Or take its digest, which clears it too, as a key for the host's cache.
[[nodiscard]] bool loader_key_digest(Loader *loader, Digest *digest);

[[nodiscard]] static inline const void *loader_cached(const Loader *loader, const Digest *key,
                                                      CacheBuilder *build, void *context) {
    return loader->sources.host->cached(loader->sources.host->self, key, build, context,
                                        loader->reader.problem);
}

// A digest of the model's geometry.
[[nodiscard]] bool model_identify(Loader *loader, const Model *model, Digest *identity);

// The scene's JSON, with the request's options set in it.
[[nodiscard]] cJSON *document_read(Loader *loader);
// Refuses more than there may be shadow maps for.
[[nodiscard]] bool lights_count_shadowed(Loader *loader, size_t more, const Path *path);
[[nodiscard]] bool lights_load(Loader *loader, const cJSON *list, Scene *scene);
// Settles which light the passes that show shadow maps are about.
[[nodiscard]] bool lights_choose_explained(const Loader *loader, const cJSON *output, const OutputSpec *spec,
                                           Scene *scene);
// The first comes before the objects, and the second after the rest. `json` is the output's, or NULL.
[[nodiscard]] bool output_begin(const Loader *loader, const cJSON *json, const OutputSpec *spec);
[[nodiscard]] bool output_finish(const Loader *loader, const cJSON *json, const OutputSpec *spec);
// The scene's camera, and those that output.views lists.
[[nodiscard]] bool cameras_load(const Loader *loader, const cJSON *root, const SceneSpec *spec);
[[nodiscard]] bool objects_load(Loader *loader, const cJSON *objects, const Path *path);
[[nodiscard]] const Mesh *inline_mesh_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin);
[[nodiscard]] const Mesh *curve_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin);
[[nodiscard]] const Mesh *patches_load(Loader *loader, const cJSON *json, const Path *path, Vec3 *origin);
// The model after those of subdivide, displacement, simplify and lod that the object asks for.
[[nodiscard]] const Model *shaping_apply(Loader *loader, const Model *model, const ObjectSpec *spec,
                                         const cJSON *json, const Path *path);
// Finishes what the material's rows have read of its queue and its blend.
[[nodiscard]] bool render_state_settle(const Loader *loader, MaterialSpec *spec, const cJSON *json,
                                       const Path *path);
[[nodiscard]] bool sections_load(const Loader *loader, const cJSON *list, Scene *scene);
// The model's materials, one for each part, with the fields that the JSON names overridden.
[[nodiscard]] const Material **materials_override(Loader *loader, const Model *model, const cJSON *json,
                                                  const Path *path);
