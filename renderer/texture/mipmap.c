#include "renderer/texture/mipmap.h"

#include "renderer/base/spans.h"
#include "renderer/base/vec.h"

#include <string.h>

enum { TEXELS_PER_TASK = 1 << 15 };

static size_t texel_count(const Mipmap *mipmap) {
    if (mipmap->level_count == 0)
        return 0;
    const MipLevel *last = &mipmap->levels[mipmap->level_count - 1];
    return last->offset + last->stride * ((size_t)last->height + 1);
}

void mipmap_add_level(Mipmap *mipmap, int width, int height) {
    MipLevel level = {.width = width, .height = height, .stride = width + 1, .offset = texel_count(mipmap)};
    mipmap->levels[mipmap->level_count++] = level;
}

bool mipmap_alloc_texels(Mipmap *mipmap, Arena *arena) {
    mipmap->texels = ARENA_ARRAY(arena, uint32_t, texel_count(mipmap));
    if (!mipmap->texels)
        mipmap->level_count = 0;
    return mipmap->texels;
}

bool mipmap_alloc(Mipmap *mipmap, TexelFormat format, int width, int height, Arena *arena) {
    *mipmap = (Mipmap){.format = format};
    if (MIN(width, height) < 1 || MAX(width, height) > MIPMAP_MAX_SIDE)
        return false;
    for (int level = 0; (width | height) >> level; level++)
        mipmap_add_level(mipmap, MAX(width >> level, 1), MAX(height >> level, 1));
    return mipmap_alloc_texels(mipmap, arena);
}

void mipmap_repeat_edges(Mipmap *mipmap, int level) {
    size_t width = mipmap->levels[level].width, height = mipmap->levels[level].height;
    for (size_t y = 0; y < height; y++) {
        uint32_t *row = mipmap_row(mipmap, level, y);
        row[width] = row[0];
    }
    memcpy(mipmap_row(mipmap, level, height), mipmap_row(mipmap, level, 0), (width + 1) * sizeof(uint32_t));
}

typedef struct Reduction {
    MipmapReduce *reduce;
    const Mipmap *mipmap, *alphas;
    int level;
} Reduction;

static void reduce_rows(void *context, Span span) {
    const Reduction *job = context;
    job->reduce(job->mipmap, job->alphas, job->level, span);
}

bool mipmap_finish_by_alpha(Mipmap *mipmap, const Mipmap *alphas, const TaskContext *work) {
    mipmap_repeat_edges(mipmap, 0);
    for (int level = 1; level < mipmap->level_count; level++) {
        const MipLevel *size = &mipmap->levels[level];
        Reduction job = {KERNEL_FOR(work->isa, mipmap_reduce), mipmap, alphas, level};
        if (!for_each_span(work, size->height, chunk_count(TEXELS_PER_TASK, size->width), reduce_rows, &job))
            return false;
        mipmap_repeat_edges(mipmap, level);
    }
    return true;
}

bool mipmap_finish(Mipmap *mipmap, const TaskContext *work) {
    return mipmap_finish_by_alpha(mipmap, NULL, work);
}
