// A scene's material is read over a copy of the one that it overrides. A Material is large, so objects whose
// JSON is alike share the result.
#include "api/scene/loader.h"

// Enough to show a highlight, and little enough that white does not clip over a wide area.
constexpr float PHONG_SPECULAR = 0.25f;

// No valid material is deeper, so anything below is left out of the key, and the reader refuses it.
enum { DEEPEST_VALUE = 4 };

static void spell(Loader *loader, const cJSON *json, int depth) {
    loader_key_add(loader, &(char){(char)json->type}, 1);
    if (cJSON_IsNumber(json))
        loader_key_add(loader, &json->valuedouble, sizeof json->valuedouble);
    else if (cJSON_IsString(json))
        loader_key_add(loader, json->valuestring, strlen(json->valuestring) + 1);
    for (const cJSON *item = json->child; item && depth < DEEPEST_VALUE; item = item->next) {
        spell(loader, item, depth + 1);
        if (item->string)
            loader_key_add(loader, item->string, strlen(item->string) + 1);
    }
    loader_key_add(loader, "", 1);
}

// The first material of the scene that has the same keys and values, in the same order.
static const cJSON *first_alike(Loader *loader, const cJSON *json) {
    spell(loader, json, 0);
    const void **slot = loader_key_slot(loader, &loader->material_texts);
    if (slot && !*slot)
        *slot = json;
    return slot ? *slot : NULL;
}

static bool load_map(Loader *loader, const MapSpec *spec, MapSlot slot, const Path *path,
                     Material *material) {
    // Whether the material blends is not known until its colour texture has been seen.
    unsigned uses = material_texture_uses(material, slot) | (slot == MAP_COLOR ? TEXTURE_ALPHA : 0);
    const Source *source = source_find(&loader->sources, spec->source);
    material->maps[slot] = (TextureMap){
        .texture = source ? source_texture(&loader->sources, source, uses) : NULL,
        .filter = spec->filter,
        .wrap_u = spec->wrap_u ? (Wrap)(spec->wrap_u - 1) : spec->wrap,
        .wrap_v = spec->wrap_v ? (Wrap)(spec->wrap_v - 1) : spec->wrap,
        .uv_set = spec->uv_set,
        .transform = {{spec->scale[0], 0, spec->offset[0]}, {0, spec->scale[1], spec->offset[1]}},
    };
    return material->maps[slot].texture || path_blame(PATH_KEY(path, "source"), loader->reader.problem);
}

static void raise_factors(const Loader *loader, Words factors, const cJSON *json, MaterialSpec *spec) {
    for (; factors && *factors; factors++) {
        const Field *factor = table_find(&material_table, *factors);
        void *member = (char *)spec + factor->offset;
        const void *initial = (const char *)&loader->blank_material + factor->offset;
        if (!json_has(json, *factors) && memcmp(member, initial, factor->size) == 0)
            field_fill(factor, member, 1);
    }
}

static bool load_maps(Loader *loader, const cJSON *json, const Path *path, MaterialSpec *spec) {
    for (const Field *field = material_table.fields; field < material_table.fields + material_table.count;
         field++) {
        if (field->offset < offsetof(MaterialSpec, maps))
            continue;
        MapSlot slot = (field->offset - offsetof(MaterialSpec, maps)) / sizeof(MapSpec);
        if (!spec->maps[slot].source)
            continue;
        if (!load_map(loader, &spec->maps[slot], slot, PATH_KEY(path, field->name), &spec->material))
            return false;
        raise_factors(loader, field->raises, json, spec);
    }
    return true;
}

static bool is_phong(Shading shading) { return shading == SHADING_BLINN_PHONG || shading == SHADING_PHONG; }

// Clears what the base holds but does not use, and that an override would bring to life.
static Material ready_for_override(const Material *base, const cJSON *json) {
    Material material = *base;
    if (base->alpha_mode == ALPHA_OPAQUE) {
        material.opacity = 1;
        material.maps[MAP_OPACITY].texture = NULL;
    }
    if (base->specular_glossiness && (json_has(json, "metallic") || json_has(json, "shading"))) {
        material.specular_glossiness = false;
        material.metallic = 0;
        material.specular_color = rgb_grey(1);
        material.maps[MAP_SPECULAR_COLOR].texture = NULL;
    }
    return material;
}

static AlphaMode alpha_mode_of(const MaterialSpec *spec, const cJSON *json) {
    const Material *material = &spec->material;
    const Texture *color = spec->maps[MAP_COLOR].source ? material->maps[MAP_COLOR].texture : NULL;
    if (json_has(json, "alpha_cutoff"))
        return ALPHA_MASK;
    bool see_through = (material->opacity < 1 && json_has(json, "opacity")) ||
                       spec->maps[MAP_OPACITY].source || (color && color->translucent);
    return see_through ? ALPHA_BLEND : material->alpha_mode;
}

static const Material * override(Loader *loader, const Material *base, const cJSON *json, const Path *path) {
    MaterialSpec spec = loader->blank_material;
    spec.material = ready_for_override(base, json);
    if (!read_object(&loader->reader, &material_table, json, path, &spec) ||
        !load_maps(loader, json, path, &spec) || !render_state_settle(loader, &spec, json, path))
        return NULL;
    if (loader->loaded->scene.method != METHOD_RASTER && state_is_ordered(&spec.material.state) &&
        !loader->warned_of_state) {
        loader->warned_of_state = true;
        warnings_add(loader->sources.warnings, "raster-only",
                     "a tracer ignores queues, depth tests, blends and stencils, and leaves out masks, glows "
                     "and overlays");
    }
    if (is_phong(spec.material.shading) && !is_phong(base->shading) && !json_has(json, "specular"))
        spec.material.specular = PHONG_SPECULAR;
    spec.material.alpha_mode = alpha_mode_of(&spec, json);
    const Material *material = arena_copy(loader->work->arena, &spec.material, 1, sizeof(Material));
    if (!material)
        loader_interrupted(loader);
    return material;
}

// Only for the first such object, or a crowd of them would leave no room for other warnings.
static void warn_of_missing_uvs(Loader *loader, const ModelPart *part, const Material *material,
                                const Path *path) {
    for (int slot = 0; slot < MAP_COUNT && !loader->warned_of_uvs; slot++) {
        const TextureMap *map = &material->maps[slot];
        if (!map->texture || map->texture == part->material->maps[slot].texture ||
            part->mesh->uvs[map->uv_set])
            continue;
        warnings_add(
            loader->sources.warnings, "missing-uvs",
            "%s has a texture, but its geometry has no texture coordinates to lay it by; give it uvs",
            path_name(path).text);
        loader->warned_of_uvs = true;
    }
}

const Material **materials_override(Loader *loader, const Model *model, const cJSON *json, const Path *path) {
    const Material **materials = ARENA_ARRAY(loader->reader.arena, const Material *, model->part_count);
    json = first_alike(loader, json);
    if (!materials || !json) {
        loader_interrupted(loader);
        return NULL;
    }
    if (model->part_count == 0 && !override(loader, loader->plain, json, path))
        return NULL; // a fault in the JSON is one even where there is nothing to paint
    for (size_t i = 0; i < model->part_count; i++) {
        const ModelPart *part = &model->parts[i];
        const void *key[] = {json, part->material};
        const void **slot =
            is_cancelled(loader->work) ? NULL : memo_slot(&loader->materials, key, sizeof key);
        if (slot && !*slot)
            *slot = override(loader, part->material, json, path);
        if (!slot || !*slot) {
            loader_interrupted(loader);
            return NULL;
        }
        materials[i] = *slot;

        warn_of_missing_uvs(loader, part, materials[i], path);
    }
    return materials;
}
