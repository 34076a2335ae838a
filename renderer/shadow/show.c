// A lamp's maps as a grey picture.
#include "renderer/shadow/shadow_map.h"

#include <string.h>

// The farthest caster is this grey, so that it stands out from where there is none.
constexpr float FARTHEST_GREY = 0.2f;

void shadow_map_range(const ShadowMap *map, const TaskContext *work, float *farthest, float *nearest) {
    float low = INFINITY, high = map->empty;
    const float *planes[] = {map->depth, map->veil_depth};
    for (size_t k = 0; k < COUNT_OF(planes) && planes[k]; k++)
        for (int y = 0; y < map->size && !is_cancelled(work); y++)
            for (const float *at = planes[k] + (size_t)y * map->stride, *end = at + map->size; at < end; at++)
                if (*at > map->empty)
                    low = MIN(low, *at), high = MAX(high, *at);
    *farthest = low, *nearest = high;
}

typedef struct Showing {
    const LampShadow *shadow;
    const Image *image;
    int columns, rows;
    float farthest[SHADOW_MAX_MAPS], nearest[SHADOW_MAX_MAPS];
} Showing;

// Grey is in proportion to distance, which in perspective is the reciprocal of depth.
static float grey_of(const Showing *showing, int index, float depth) {
    const ShadowMap *map = &showing->shadow->maps[index];
    float far = showing->farthest[index], near = showing->nearest[index];
    if (depth <= map->empty)
        return 0;
    float t = near > far ? (depth - far) / (near - far) * (map->near > 0 ? near / depth : 1) : 1;
    return FARTHEST_GREY + (1 - FARTHEST_GREY) * t;
}

// At a place in the grid of maps, whose cells are 1 across.
static float grey_at(const Showing *showing, double x, double y) {
    int index = (int)y * showing->columns + (int)x;
    if (!showing->shadow || index >= showing->shadow->count || !showing->shadow->maps[index].depth)
        return 0;
    const ShadowMap *map = &showing->shadow->maps[index];
    size_t at = (size_t)((y - floor(y)) * map->size) * map->stride + (size_t)((x - floor(x)) * map->size);
    float solid = grey_of(showing, index, map->depth[at]);
    if (!map->veil)
        return solid;
    return solid + (grey_of(showing, index, map->veil_depth[at]) - solid) * (1 - map->veil[at]);
}

static void show_row(void *context, size_t y, unsigned) {
    const Showing *showing = context;
    const Image *image = showing->image;
    uint8_t *pixel = image->pixels + y * image->width * image->channels;
    for (int x = 0; x < image->width; x++, pixel += image->channels) {
        float grey = grey_at(showing, (x + 0.5) / image->width * showing->columns,
                             ((double)y + 0.5) / image->height * showing->rows);
        pixel[image->channels - 1] = UINT8_MAX;
        memset(pixel, (int)lrintf(UINT8_MAX * grey), 3);
    }
}

bool shadow_show(const LampShadow *shadow, const Image *image, const TaskContext *work) {
    int count = shadow ? shadow->count : 1, columns = (int)ceil(sqrt(count));
    Showing showing = {
        .shadow = shadow, .image = image, .columns = columns, .rows = chunk_count(count, columns)};
    for (int i = 0; shadow && i < count; i++)
        shadow_map_range(&shadow->maps[i], work, &showing.farthest[i], &showing.nearest[i]);
    return parallel_for(work, image->height, show_row, &showing);
}
