// One model part of a 3MF as its XML states it, in the scratch arena. Parsing resolves no references.
#pragma once

#include "api/import/3mf/list.h"
#include "api/import/common/surface.h"
#include "api/import/common/text.h"

constexpr uint32_t MAX_FILAMENTS = 255;

typedef enum VolumeRole {
    ROLE_SOLID,
    ROLE_NEGATIVE,  // the slicer subtracts it from its siblings
    ROLE_AUXILIARY, // a modifier, a support blocker or enforcer, or an object of type "other"
} VolumeRole;

// What a slicer records about an object, a component or a range of triangles.
typedef struct PrintSettings {
    const char *name;  // in the model's arena; may be NULL
    uint32_t filament; // from 1; 0 inherits the parent's
    VolumeRole role;
} PrintSettings;

// A build item, a component of an object, or a <sliceref>.
typedef struct Reference {
    uint32_t id;
    const char *path; // of the model part that defines `id`; NULL for the referring part
    Affine transform;
    PrintSettings settings;
    uint32_t plate;          // of a build item, from 1; 0 if it is on none
    bool is_unprintable;     // of a build item
    struct Resource *target; // set by package_resolve_build
} Reference;

// The property group of a triangle, and the entry for each of its corners. NO_INDEX where unspecified.
typedef struct Properties {
    uint32_t group, entries[3];
} Properties;

typedef struct TriangleProperties {
    uint32_t triangle;
    Properties properties;
} TriangleProperties;

// The slicer families encode filaments above 16 differently.
typedef enum PaintDialect { PAINT_PRUSA, PAINT_BAMBU } PaintDialect;

// The multi-material painting of one triangle; see segmentation.h.
typedef struct TrianglePaint {
    uint32_t triangle;
    PaintDialect dialect;
    Text code;
} TrianglePaint;

// A range of an object's triangles that the slicer treats as one part.
typedef struct MeshVolume {
    Span triangles;
    PrintSettings settings;
    PartList parts; // built on first use, and shared by all instances
    bool is_built;
} MeshVolume;

typedef struct Object {
    PrintSettings settings;
    Properties properties;
    List points, corners;     // Vec3; three uint32_t per triangle
    List triangle_properties; // TriangleProperties, by ascending triangle
    List triangle_paints;     // TrianglePaint, by ascending triangle
    List components;          // Reference
    List volumes;             // MeshVolume, disjoint and ascending
    bool has_all_volumes;     // they cover all triangles
    struct Lattice *lattice;  // may be NULL; threemf_read_document has added it to the mesh
    uint32_t slice_stack_id;  // or NO_INDEX
    const char *slice_path;   // of the model part with that stack; NULL for the object's own
    bool is_low_resolution, is_support, has_part_settings;

    // Set by package_resolve_build. The counts include all components.
    enum { OBJECT_UNVISITED, OBJECT_VISITING, OBJECT_RESOLVED } state;
    uint64_t triangle_count, instance_count, depth;
} Object;

// An entry of a display properties group.
typedef struct DisplayProperties {
    enum { DISPLAY_METALLIC, DISPLAY_SPECULAR, DISPLAY_TRANSLUCENT } kind;
    float roughness, metallic, ior;
    Color specular_color;
    double attenuation[3]; // per metre
} DisplayProperties;

typedef enum TileStyle { TILE_WRAP, TILE_MIRROR, TILE_CLAMP, TILE_NONE } TileStyle;

constexpr size_t MAX_LAYERS = 8;

typedef enum ResourceKind {
    RESOURCE_NONE,
    RESOURCE_OBJECT,
    RESOURCE_COLORS,    // entries are Color
    RESOURCE_COMPOSITE, // entries are `width` floats: the fractions of entries `members` of group `source_id`
    RESOURCE_TEXTURE,
    RESOURCE_UVS,     // entries are two floats: coordinates in texture `source_id`
    RESOURCE_LAYERS,  // entries are `width` uint32_t: one entry of each of the groups `members`
    RESOURCE_DISPLAY, // entries are DisplayProperties
    RESOURCE_SLICE_STACK,
} ResourceKind;

typedef struct Resource {
    ResourceKind kind;
    uint32_t id, source_id;
    uint32_t display_id; // of a property group's display properties, or NO_INDEX
    const struct Document *document;
    List entries;
    List names; // const char *, one per entry of <basematerials>; each may be NULL
    uint32_t width, members[MAX_LAYERS];
    bool multiplies[MAX_LAYERS]; // the layer's blend method is "multiply" rather than "mix"
    bool is_material;            // base or composite materials

    const char *path; // of a texture
    TileStyle tile_styles[2];
    bool is_nearest_filtered;

    struct SliceStack *slice_stack;
    Object object;
} Resource;

typedef struct Document {
    const NamedFile *file;
    List resources, build;   // Resource in lookup order; Reference
    LengthUnit unit;         // UNIT_UNKNOWN if the attribute is invalid
    double meters_per_unit;  // 0 unless the part has a valid unit attribute
    const char *application; // the Application metadata; may be NULL
} Document;

// Parses `file`, and adds its triangles to `*triangle_count`, the total of the package. On failure, returns
// NULL and sets the import's problem.
[[nodiscard]] Document *threemf_read_document(const Import *import, const NamedFile *file,
                                              uint64_t *triangle_count);

// Returns the part's name for messages.
const char *document_get_name(const Document *document);

// Both return NULL if `id` is undefined. Objects have their own lookup, because some exporters give an object
// and a property group the same id.
Resource *document_find_object(const Document *document, uint32_t id);
const Resource *document_find_resource(const Document *document, uint32_t id);
