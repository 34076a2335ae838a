// The materials of a 3MF, each created on first use and shared by all objects.
#pragma once

#include "api/import/3mf/bake.h"
#include "api/import/3mf/project.h"
#include "api/import/image/images.h"
#include "renderer/base/memo.h"

typedef struct PaletteSlot {
    MaterialSlot slot;
    TextureBake *bake; // whose coordinate range the user of the slot must extend; may be NULL

    // For the caller: the last volume that used this slot, and its index there.
    const MeshVolume *volume;
    uint32_t index_in_volume;
} PaletteSlot;

typedef struct Palette {
    const Import *import;
    const Project *project;
    TextureSet textures;
    Memo slots, materials;
    List bakes; // TextureBake *
    size_t layered_count, upsampled_count;
    PaletteSlot *filaments[MAX_FILAMENTS + 1];
    bool has_colors; // some slot in use has a colour from the file
    ColorTable table;
} Palette;

void palette_initialize(Palette *palette, const Import *import, const Project *project);

void palette_warn_display_omitted(const Palette *palette);

// On failure, each of these returns NULL or false and sets the import's problem.

// Filament 0, and one that the project does not define, give the slot for triangles without a colour of their
// own. Its material is neutral until palette_apply_filament replaces it.
PaletteSlot *palette_get_filament_slot(Palette *palette, uint32_t filament);
// Replaces the material of a part without a colour of its own by that of `filament`; 0 means the first.
[[nodiscard]] bool palette_apply_filament(Palette *palette, uint32_t filament, ModelPart *part);

// Returns whether each entry of `group` needs its own material, for its name or its display properties.
bool palette_has_entry_slots(const Resource *group);
// `color` is the resolved colour of `entry`.
PaletteSlot *palette_get_entry_slot(Palette *palette, const Resource *group, uint32_t entry, Color color);

// `stack` has at least one texture.
PaletteSlot *palette_get_textured_slot(Palette *palette, const LayerStack *stack);

// A `color` of COLOR_WHITE with `has_gradients` is for vertex colours that vary within a triangle.
const Material *palette_get_material(Palette *palette, Color color, bool has_gradients);

// Decodes and bakes the textures of all slots.
[[nodiscard]] bool palette_build_textures(Palette *palette);
