#include "api/import/image/images.h"

#include "api/import/image/texture_job.h"
#include "renderer/base/vec.h"

#include <stdlib.h>

// Images that share a converter process have at most this many pixels together. Decoding them takes about ten
// times as long as starting the process.
constexpr size_t MAX_BATCH_PIXELS = 4 << 20;

typedef struct PendingTexture {
    TextureJob job;
    Problem problem;
    const char *name;
    size_t index; // in the order of first use
    bool is_converted;
} PendingTexture;

static PendingTexture *add_texture(TextureSet *set, Bytes file, const char *name) {
    const Import *import = set->import;
    PendingTexture *item = ARENA_ARRAY(import->scratch, PendingTexture, 1);
    PendingTexture **items =
        arena_grow(import->scratch, set->items, &set->capacity, set->count + 1, sizeof item);
    if (!item || !items)
        return NULL;
    set->items = items;
    *item = (PendingTexture){.job = {.decoding = {.file = file, .problem = &item->problem},
                                     .texture = ARENA_ZEROED(import->work->arena, Texture, 1)},
                             .name = arena_printf(import->scratch, "%s", name),
                             .index = set->count,
                             .is_converted = image_get_codec(file) != IMAGE_CODEC_NONE};
    if (!item->name || !item->job.texture)
        return NULL;
    return set->items[set->count++] = item;
}

bool texture_set_assign(TextureSet *set, Material *material, MapSlot slot, Bytes file, const char *name) {
    const Import *import = set->import;
    set->by_address.arena = import->scratch;
    const void **entry = memo_slot(&set->by_address, &file, sizeof file);
    bool is_new = entry && !*entry;
    if (is_new)
        *entry = add_texture(set, file, name);
    if (!entry || !*entry)
        return problem_interrupted(import->problem);
    PendingTexture *item = (PendingTexture *)*entry;
    if (is_new && !image_read_header(&item->job.decoding, import->limits, import->work) &&
        item->problem.kind == PROBLEM_INVALID && image_is_too_large(&item->job.decoding, import->limits))
        return problem_set(import->problem, PROBLEM_INVALID, "%s: %s", name, item->problem.detail);
    item->job.uses |= material_texture_uses(material, slot);
    material->maps[slot].texture = item->problem.kind ? NULL : item->job.texture;
    return true;
}

static size_t get_pixel_count(const PendingTexture *item) {
    return (size_t)item->job.decoding.width * item->job.decoding.height;
}

// A byte of the file takes about twice as long as a pixel.
static size_t estimate_cost(const PendingTexture *item) {
    return 2 * item->job.decoding.file.size + get_pixel_count(item);
}

// Converted images come first, so that they are consecutive. Then the cost is descending.
static int compare_decoding_order(const void *first, const void *second) {
    const PendingTexture *a = *(PendingTexture *const *)first, *b = *(PendingTexture *const *)second;
    if (a->is_converted != b->is_converted)
        return a->is_converted ? -1 : 1;
    if (estimate_cost(a) != estimate_cost(b))
        return estimate_cost(a) > estimate_cost(b) ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

typedef struct BatchList {
    const Import *import;
    TextureJob **jobs;
    Span *batches; // of `jobs`
    size_t batch_count;
} BatchList;

// Each image is a batch, except that consecutive converted images share one.
static void split_into_batches(PendingTexture *const *items, size_t count, BatchList *list) {
    size_t pixel_count = 0;
    for (size_t i = 0; i < count; i++) {
        PendingTexture *item = items[i];
        list->jobs[i] = &item->job;
        pixel_count += get_pixel_count(item);
        if (i == 0 || !item->is_converted || pixel_count > MAX_BATCH_PIXELS ||
            i - list->batches[list->batch_count - 1].begin == IMAGE_BATCH_MAX_COUNT) {
            list->batches[list->batch_count++].begin = i;
            pixel_count = get_pixel_count(item);
        }
        list->batches[list->batch_count - 1].end = i + 1;
    }
}

static void decode_batch(void *context, size_t index, unsigned) {
    const BatchList *list = context;
    Span batch = list->batches[index];
    texture_jobs_run(list->jobs + batch.begin, batch.end - batch.begin, list->import->limits,
                     list->import->work);
}

bool texture_set_decode(TextureSet *set) {
    const TextureSet queue = *set;
    const Import *import = set->import;
    *set = (TextureSet){.import = import};
    if (queue.count == 0)
        return true;
    BatchList list = {import, ARENA_ARRAY(import->scratch, TextureJob *, queue.count),
                      ARENA_ARRAY(import->scratch, Span, queue.count), 0};
    PendingTexture **sorted = arena_copy(import->scratch, queue.items, queue.count, sizeof *sorted);
    if (!list.jobs || !list.batches || !sorted)
        return problem_interrupted(import->problem);
    qsort(sorted, queue.count, sizeof *sorted, compare_decoding_order);
    split_into_batches(sorted, queue.count, &list);
    if (!parallel_for(import->work, list.batch_count, decode_batch, &list))
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < queue.count; i++) {
        const PendingTexture *item = queue.items[i];
        // A transient failure must not be cached as part of the model.
        if (item->problem.kind == PROBLEM_INTERRUPTED || item->problem.kind == PROBLEM_UNAVAILABLE)
            return problem_set(import->problem, item->problem.kind, "%s", item->problem.detail);
        if (item->problem.kind)
            warnings_add(import->warnings, "unreadable-texture", "%s: %s; its material is drawn plain",
                         item->name, item->problem.detail);
    }
    return true;
}
