// The JSON of a glTF file, read through checks. A value of the wrong type sets the import's problem and reads
// as absent, so a reader takes what it needs and asks gltf_ok once, before it acts on any of it.
#pragma once

#include "api/import/gltf/budget.h"
#include "api/import/image/images.h"
#include "api/json/json.h"

// The arrays whose entries refer to each other by index.
typedef enum Collection {
    GLTF_ACCESSORS,
    GLTF_ANIMATIONS,
    GLTF_BUFFERS,
    GLTF_CAMERAS,
    GLTF_IMAGES,
    GLTF_LIGHTS,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_VARIANTS,
    GLTF_VIEWS,
    GLTF_COLLECTION_COUNT
} Collection;

typedef struct Table {
    const cJSON **entries;
    void **read; // what gltf_resolve has made of each
    size_t count;
} Table;

// A growing array of pointers, in the scratch arena.
typedef struct Queue {
    void **items;
    size_t count, capacity;
} Queue;

typedef struct Document {
    const Import *import;
    const cJSON *root;
    bool is_converted;  // the converter wrote it, with the "extras" of converter/model/glb/glb.h
    Bytes binary_chunk; // its data is NULL if there is none
    Table tables[GLTF_COLLECTION_COUNT];
    Budget budget;
    const void *default_materials[2]; // for other primitives, and for unlit lines and points

    // The heavy work, put off until the whole file is checked and then done in parallel.
    Queue packed_views, draco_meshes, conversions, primitives;
    TextureSet textures;
} Document;

// A JSON value, and the entry of a collection that a message about it names.
typedef struct Item {
    Document *document;
    const cJSON *json; // NULL if absent, and then so are all its members
    const char *kind;  // NULL outside the collections
    size_t index;
} Item;

constexpr size_t GLTF_NONE = SIZE_MAX;

// Fills in the tables from the root.
bool gltf_index_document(Document *document);
// False once there is a problem, memory was refused or the work was stopped.
bool gltf_ok(const Document *document);
// Returns false.
[[gnu::format(printf, 2, 3)]]
bool gltf_fail(Item item, const char *format, ...);
bool gltf_charge(Item item, double bytes);
bool gltf_enqueue(Document *document, Queue *queue, void *job);

// Zeroed, and NULL if memory was refused. What is kept lasts as long as the model.
#define GLTF_KEPT(item, Type, count) ARENA_ZEROED((item).document->import->work->arena, Type, count)
#define GLTF_SCRATCH(item, Type, count) ARENA_ZEROED((item).document->import->scratch, Type, count)

static inline Item gltf_root(Document *document) { return (Item){document, document->root, NULL, 0}; }
static inline size_t gltf_count(const Document *document, Collection c) { return document->tables[c].count; }
Item gltf_entry(Document *document, Collection collection, size_t index);

// Members. In the functions that give a plain value, a NULL key means the item itself.
bool gltf_has(Item item, const char *key);
Item gltf_object(Item item, const char *key);
Item gltf_array(Item item, const char *key);
Item gltf_extension(Item item, const char *name);
bool gltf_flag(Item item, const char *key);
const char *gltf_string(Item item, const char *key, const char *fallback);
// Within the range of a float.
double gltf_number(Item item, const char *key, double fallback);
// Exactly `count` numbers. False, with `values` untouched, if absent.
bool gltf_numbers(Item item, const char *key, double *values, size_t count);
// A whole number that fits 32 bits. With a fallback of GLTF_NONE it must be there, and reads as 0 if not.
size_t gltf_size(Item item, const char *key, size_t fallback);
// The place of a string in a list that ends with NULL; `fallback` if absent, and -1 if it is another.
int gltf_choice(Item item, const char *key, const char *const *names, int fallback);
// An index into a collection, or GLTF_NONE.
size_t gltf_index(Item item, const char *key, Collection collection);
// A copy that lasts as long as the model, or NULL.
const char *gltf_name(Item item);

size_t gltf_length(Item array);
static inline Item gltf_first(Item array) {
    array.json = array.json ? array.json->child : NULL;
    return array;
}
#define GLTF_EACH(element, array)                                                                            \
    for (Item element = gltf_first(array); (element).json && gltf_ok((element).document);                    \
         (element).json = (element).json->next)

// What `read` makes of the entry that a member refers to. Each entry is read once, and only if something
// refers to it. NULL if the member is absent or there is a problem.
typedef void *EntryReader(Item entry);
void *gltf_resolve(Item item, const char *key, Collection collection, EntryReader *read);
// The same, where an absent member is a problem.
void *gltf_require(Item item, const char *key, Collection collection, EntryReader *read);
