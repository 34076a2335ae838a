// The header of a PLY file: the elements that follow it, and the properties of their rows.
#pragma once

#include "api/import/common/text.h"

typedef enum PlyEncoding { PLY_ASCII, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } PlyEncoding;

// Integer types come first. The 64-bit integers and PLY_F16 are common extensions of the specification.
typedef enum PlyType {
    PLY_I8,
    PLY_U8,
    PLY_I16,
    PLY_U16,
    PLY_I32,
    PLY_U32,
    PLY_I64,
    PLY_U64,
    PLY_F16,
    PLY_F32,
    PLY_F64,
    PLY_NONE
} PlyType;

static inline bool ply_is_integer(PlyType type) { return type < PLY_F16; }

static inline size_t ply_get_type_size(PlyType type) {
    static const uint8_t SIZES[PLY_NONE] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    return SIZES[type];
}

// What a property is used for. Scalars precede ROLE_UNUSED, and lists follow it.
typedef enum PlyRole {
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_NX,
    ROLE_NY,
    ROLE_NZ,
    ROLE_U,
    ROLE_V,
    ROLE_RED,
    ROLE_GREEN,
    ROLE_BLUE,
    ROLE_ALPHA,
    ROLE_PACKED_COLOR, // the bits 0x00RRGGBB, as in the Point Cloud Library
    ROLE_EDGE_START,
    ROLE_EDGE_END,
    ROLE_TEXTURE,  // an index into PlyHeader.textures
    ROLE_MATERIAL, // a row of the material element
    ROLE_UNUSED,
    ROLE_CORNERS,
    ROLE_CORNER_UVS,
    ROLE_COUNT
} PlyRole;

typedef struct PlyProperty {
    PlyType type, length_type; // `length_type` is PLY_NONE unless the property is a list
    PlyRole role;
} PlyProperty;

// Only the first non-empty element of each name has its kind.
typedef enum PlyKind { KIND_VERTEX, KIND_FACE, KIND_EDGE, KIND_MATERIAL, KIND_OTHER } PlyKind;

typedef struct PlyElement {
    Text name;
    PlyKind kind;
    bool has_strips;    // its faces are triangle strips
    bool has_lists;     // some property is a list
    bool has_harmonics; // its colours are the constant terms of Gaussian splats
    size_t row_count;
    PlyProperty *properties;
    size_t property_count, property_capacity;
    size_t row_size;           // in bytes, if the file is binary and the element has no lists
    PlyType types[ROLE_COUNT]; // PLY_NONE for a role that no property has
} PlyElement;

enum { PLY_MAX_ELEMENTS = 64, PLY_MAX_PROPERTIES = 1024, PLY_MAX_TEXTURES = 1024 };

typedef struct PlyHeader {
    PlyEncoding encoding;
    PlyElement elements[PLY_MAX_ELEMENTS];
    size_t element_count;
    const PlyElement *kinds[KIND_OTHER]; // NULL where the file has no such element
    Text textures[PLY_MAX_TEXTURES];
    size_t texture_count;
    Text body;
} PlyHeader;

// Whether `element` has every role from `first` to `last`. False if `element` is NULL.
static inline bool ply_has_roles(const PlyElement *element, PlyRole first, PlyRole last) {
    for (PlyRole role = first; element && role <= last; role++)
        if (element->types[role] == PLY_NONE)
            return false;
    return element;
}

// Returns the header, in the scratch arena. On failure, returns NULL and sets the import's problem.
[[nodiscard]] const PlyHeader *ply_parse_header(const Import *import);
