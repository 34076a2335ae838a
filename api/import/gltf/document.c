#include "api/import/gltf/document.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *key, *kind, *extension;
} collections[GLTF_COLLECTION_COUNT] = {
    [GLTF_ACCESSORS] = {"accessors", "accessor", NULL},
    [GLTF_ANIMATIONS] = {"animations", "animation", NULL},
    [GLTF_BUFFERS] = {"buffers", "buffer", NULL},
    [GLTF_CAMERAS] = {"cameras", "camera", NULL},
    [GLTF_IMAGES] = {"images", "image", NULL},
    [GLTF_LIGHTS] = {"lights", "light", "KHR_lights_punctual"},
    [GLTF_MATERIALS] = {"materials", "material", NULL},
    [GLTF_MESHES] = {"meshes", "mesh", NULL},
    [GLTF_NODES] = {"nodes", "node", NULL},
    [GLTF_SAMPLERS] = {"samplers", "sampler", NULL},
    [GLTF_SCENES] = {"scenes", "scene", NULL},
    [GLTF_SKINS] = {"skins", "skin", NULL},
    [GLTF_TEXTURES] = {"textures", "texture", NULL},
    [GLTF_VARIANTS] = {"variants", "variant", "KHR_materials_variants"},
    [GLTF_VIEWS] = {"bufferViews", "bufferView", NULL},
};

bool gltf_index_document(Document *document) {
    Item root = gltf_root(document);
    for (Collection c = 0; c < GLTF_COLLECTION_COUNT; c++) {
        const char *extension = collections[c].extension;
        Item array = gltf_array(extension ? gltf_extension(root, extension) : root, collections[c].key);
        size_t count = gltf_length(array);
        Table *table = &document->tables[c];
        table->entries = GLTF_SCRATCH(root, const cJSON *, count);
        table->read = GLTF_SCRATCH(root, void *, count);
        GLTF_EACH (entry, array) {
            table->entries[table->count++] = entry.json;
            if (!cJSON_IsObject(entry.json))
                gltf_fail(gltf_entry(document, c, table->count - 1), "it must be an object");
        }
    }
    return gltf_ok(document);
}

bool gltf_ok(const Document *document) {
    return import_continues(document->import) && document->import->problem->kind == PROBLEM_NONE;
}

bool gltf_fail(Item item, const char *format, ...) {
    if (!gltf_ok(item.document))
        return false;
    char cause[sizeof item.document->import->problem->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return gltf_report_error(item.document->budget.errors, item.kind, item.index, "%s", cause);
}

bool gltf_charge(Item item, double bytes) {
    return budget_take(&item.document->budget, bytes, item.kind, item.index);
}

bool gltf_enqueue(Document *document, Queue *queue, void *job) {
    void **items =
        arena_grow(document->import->scratch, queue->items, &queue->capacity, queue->count + 1, sizeof job);
    if (!items)
        return false;
    queue->items = items;
    items[queue->count++] = job;
    return true;
}

Item gltf_entry(Document *document, Collection collection, size_t index) {
    return (Item){document, document->tables[collection].entries[index], collections[collection].kind, index};
}

// Exporters write null for what they mean to leave out.
static const cJSON *member(Item item, const char *key) {
    if (!key)
        return item.json;
    const cJSON *value = cJSON_IsObject(item.json) ? cJSON_GetObjectItemCaseSensitive(item.json, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

static void wrong_value(Item item, const char *key, const char *expected) {
    if (key)
        gltf_fail(item, "\"%s\" must be %s", key, expected);
    else
        gltf_fail(item, "an entry of a list must be %s", expected);
}

static Item checked(Item item, const char *key, cJSON_bool (*is_right)(const cJSON *), const char *expected) {
    item.json = member(item, key);
    if (item.json && !is_right(item.json)) {
        wrong_value(item, key, expected);
        item.json = NULL;
    }
    return item;
}

static cJSON_bool is_number(const cJSON *json) {
    return cJSON_IsNumber(json) && fabs(json->valuedouble) <= FLT_MAX;
}

static cJSON_bool is_size(const cJSON *json) {
    double value = json->valuedouble;
    return cJSON_IsNumber(json) && value >= 0 && value <= UINT32_MAX && value == (uint32_t)value;
}

bool gltf_has(Item item, const char *key) { return member(item, key) != NULL; }
Item gltf_object(Item item, const char *key) { return checked(item, key, cJSON_IsObject, "an object"); }
Item gltf_array(Item item, const char *key) { return checked(item, key, cJSON_IsArray, "an array"); }
Item gltf_extension(Item item, const char *name) {
    return gltf_object(gltf_object(item, "extensions"), name);
}

bool gltf_flag(Item item, const char *key) {
    return cJSON_IsTrue(checked(item, key, cJSON_IsBool, "true or false").json);
}

const char *gltf_string(Item item, const char *key, const char *fallback) {
    const cJSON *json = checked(item, key, cJSON_IsString, "a string").json;
    return json ? json->valuestring : fallback;
}

double gltf_number(Item item, const char *key, double fallback) {
    const cJSON *json = checked(item, key, is_number, "a finite number").json;
    return json ? json->valuedouble : fallback;
}

bool gltf_numbers(Item item, const char *key, double *values, size_t count) {
    Item array = gltf_array(item, key);
    if (!array.json)
        return false;
    if (gltf_length(array) != count)
        return gltf_fail(item, "\"%s\" must hold %zu numbers, not %zu", key, count, gltf_length(array));
    for (const cJSON *json = array.json->child; json; json = json->next) {
        if (!is_number(json))
            return gltf_fail(item, "\"%s\" must hold finite numbers", key);
        *values++ = json->valuedouble;
    }
    return true;
}

size_t gltf_size(Item item, const char *key, size_t fallback) {
    const cJSON *json = checked(item, key, is_size, "a whole number from 0 to 4294967295").json;
    if (json)
        return (size_t)json->valuedouble;
    if (fallback != GLTF_NONE)
        return fallback;
    gltf_fail(item, "\"%s\" is missing", key);
    return 0;
}

int gltf_choice(Item item, const char *key, const char *const *names, int fallback) {
    const char *name = gltf_string(item, key, NULL);
    if (!name)
        return fallback;
    for (int i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return -1;
}

size_t gltf_index(Item item, const char *key, Collection collection) {
    const cJSON *json = checked(item, key, is_size, "an index").json;
    if (!json)
        return GLTF_NONE;
    size_t index = (size_t)json->valuedouble, count = gltf_count(item.document, collection);
    if (index < count)
        return index;
    gltf_fail(item, "it refers to %s %zu, but the file has %zu", collections[collection].kind, index, count);
    return GLTF_NONE;
}

const char *gltf_name(Item item) {
    const char *name = cJSON_GetStringValue(member(item, "name"));
    return name ? arena_copy(item.document->import->work->arena, name, strlen(name) + 1, 1) : NULL;
}

size_t gltf_length(Item array) { return (size_t)cJSON_GetArraySize(array.json); }

void *gltf_resolve(Item item, const char *key, Collection collection, EntryReader *read) {
    size_t index = gltf_index(item, key, collection);
    if (index == GLTF_NONE || !gltf_ok(item.document))
        return NULL;
    void **result = &item.document->tables[collection].read[index];
    if (!*result)
        *result = read(gltf_entry(item.document, collection, index));
    return gltf_ok(item.document) ? *result : NULL;
}

void *gltf_require(Item item, const char *key, Collection collection, EntryReader *read) {
    if (!gltf_has(item, key))
        gltf_fail(item, "\"%s\" is missing", key);
    return gltf_resolve(item, key, collection, read);
}
