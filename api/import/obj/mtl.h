// Loads and parses the MTL files of an OBJ.
#pragma once

#include "api/import/common/text.h"
#include "renderer/base/memo.h"

typedef enum MtlMapKind {
    MTL_MAP_COLOR,
    MTL_MAP_OPACITY,
    MTL_MAP_EMISSIVE,
    MTL_MAP_NORMAL,
    MTL_MAP_BUMP,
    MTL_MAP_ROUGHNESS,
    MTL_MAP_METALLIC,
    MTL_MAP_COUNT
} MtlMapKind;

typedef struct MtlMap {
    Text path; // empty if the material has no such map
    float scale[2], offset[2], bump_multiplier;
    bool is_clamped;
} MtlMap;

// One material, with the conventions of its exporter resolved. Colours are linear.
typedef struct MtlProperties {
    const NamedFile *file; // map paths are relative to it
    bool has_color;        // else `color` is unset
    bool uses_color_alpha; // the alpha of the colour map is the opacity, and there is no opacity map
    Rgb color, emissive;
    float opacity, specular, metallic, clearcoat, clearcoat_roughness, sheen;
    float roughness, shininess; // NAN if the material does not give them
    MtlMap maps[MTL_MAP_COUNT];
} MtlProperties;

// The materials of all loaded files. Initialize `import`, and zero the rest.
typedef struct MtlLibrary {
    const Import *import;
    Memo definitions, loaded_files;
    size_t definition_count;
    Text first_name;       // of the first definition
    bool has_missing_file; // a warning has named it
} MtlLibrary;

// On failure, each returns false and sets the import's problem.

// Loads the files that the `arguments` of a mtllib statement name. If the upload has none of them, or
// `arguments` is empty, loads the file with the OBJ's name and the extension .mtl, if there is one.
[[nodiscard]] bool mtl_load_files(MtlLibrary *library, Text arguments);
// Sets *properties to the first material with that `name`, in the scratch arena, or to NULL.
[[nodiscard]] bool mtl_find_material(MtlLibrary *library, Text name, const MtlProperties **properties);
