// Builds the renderer's materials from MTL properties.
#pragma once

#include "api/import/common/paint.h"
#include "api/import/image/images.h"
#include "api/import/obj/mtl.h"
#include "api/import/obj/udim.h"

// Initialize `textures.import`, and zero the rest.
typedef struct MaterialSet {
    TextureSet textures;
    Memo materials_by_key, packed_textures;
    struct PendingMaterial *last_pending;
} MaterialSet;

typedef struct MaterialKey {
    const MtlProperties *properties; // NULL for faces without a defined material
    MeshMode mode;
    UdimTile tile;
    bool has_vertex_colors; // they replace the colour of a material without a colour texture
} MaterialKey;

// Whether a map of `properties` has an image for each UDIM tile.
bool material_is_tiled(const Import *import, const MtlProperties *properties);

// Returns the material for `key`, in the work's arena. Its fields are final only after material_set_finish.
// On failure, returns NULL and sets the import's problem.
[[nodiscard]] const Material *material_set_get(MaterialSet *set, MaterialKey key);
// Decodes the textures, and sets the fields that depend on them. On failure, returns false and sets the
// import's problem.
[[nodiscard]] bool material_set_finish(MaterialSet *set);
