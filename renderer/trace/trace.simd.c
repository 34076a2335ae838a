// One tile of a traced picture, from its first sample to the film, and from the film to bytes.
#include "renderer/trace/trace.h"

#include "renderer/pass/stages.h"
#include "renderer/raster/rasterize.h"
#include "renderer/shade/fragments.h"
#include "renderer/shade/layers.h"
#include "renderer/shade/tone.h"
#include "renderer/trace/paths.h"
#include "renderer/transparency/transparency.h"
#include "renderer/visibility/opaque.h"

#include <stdatomic.h>

// Adaptive sampling looks at blocks of pixels, since one pixel's estimate of its own error is too noisy.
enum { BLOCK = 8, BLOCKS_ACROSS = TILE_SIZE / BLOCK };

// One pixel's totals.
typedef struct PixelSums {
    Findings sum;
    float4 normal; // and as w the depth
    float squares; // of the luminance
} PixelSums;

typedef struct TileSums {
    Tracer tracer;
    PixelSums pixels[TILE_PIXELS];
    float through[TILE_PIXELS]; // what the layers so far leave of this sample
    int samples[BLOCKS_ACROSS * BLOCKS_ACROSS];
    uint64_t unfinished; // a bit for each block
} TileSums;

static int block_of(int pixel) {
    return pixel / TILE_SIZE / BLOCK * BLOCKS_ACROSS + pixel % TILE_SIZE / BLOCK;
}
static float luminance_of(float4 c) { return rgb_luminance((Rgb){c[0], c[1], c[2]}); }

// Sobol's points, moved so that any power of two of them is centred in the pixel.
static SamplePoint sample_point(uint32_t sample, uint32_t samples) {
    vuint index = (vuint)splat_int((int32_t)sample);
    float half = 0.5f / (float)(samples > 1 ? 2u << (31 - __builtin_clz(samples - 1)) : 1);
    return (SamplePoint){(unit_interval(index)[0] + half) * SUBPIXELS,
                         (unit_interval(pascal(index))[0] + half) * SUBPIXELS};
}

static Needs needs_for_camera(const Instance *instance, const void *) {
    Needs needs = needs_of_tracing(instance);
    needs.opacity = instance->material->alpha_mode == ALPHA_BLEND; // the rasterizer has cut out the masks
    return needs;
}

static bool arrive_from_camera(Batch *batch, Tile *tile, Span fragments, const void *context) {
    TileSums *sums = (TileSums *)context;
    Arrival arrivals[BATCH_VECTORS];
    const int32_t *where = tile->fragments.where + fragments.begin;
    int32_t count = (int32_t)(fragments.end - fragments.begin);
    batch->lighting = sums->tracer.world->lighting;
    vfloat opacity[BATCH_VECTORS];
    float shares[BATCH_SIZE] = {};
    batch_read_blocking(batch, false, opacity);
    for (int32_t n = 0; n < count; n++) {
        float *through = &sums->through[fragment_pixel(where[n])];
        shares[n] = *through * opacity[n / LANES][n % LANES];
        *through -= shares[n];
    }
    if (batch->material->state.masked_channels == ALL_CHANNELS)
        return true; // it only hides what is behind it
    EACH_VECTOR (i, batch) {
        vfloat share = vfloat_load(shares + (ptrdiff_t)i * LANES);
        arrivals[i] = (Arrival){.throughput = v3_all(share),
                                .source = vint_load(where + (ptrdiff_t)i * LANES) & (TILE_PIXELS - 1),
                                .live = share > 0};
    }
    tracer_arrive(&sums->tracer, batch, arrivals);
    for (int32_t n = 0; batch->needs.lit && n < count; n++) {
        const Surface *s = &batch->surfaces[n / LANES];
        PixelSums *pixel = &sums->pixels[fragment_pixel(where[n])];
        int lane = n % LANES;
        pixel->normal += shares[n] * (float4){s->normal.x[lane], s->normal.y[lane], s->normal.z[lane],
                                              -batch->hits[n / LANES].position.z[lane]};
    }
    return !is_cancelled(tile->pass->work);
}

static void drop_finished(Fragments *list, uint64_t unfinished) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        list->where[kept] = list->where[i], list->id[kept] = list->id[i];
        kept += unfinished >> block_of(fragment_pixel(list->where[i])) & 1;
    }
    list->count = kept;
}

// Starts a path at each fragment that the tile has listed, and follows it to its end.
static bool trace_layer(Tile *tile, TileSums *sums) {
    if (sums->unfinished != UINT64_MAX)
        drop_finished(&tile->fragments, sums->unfinished);
    tile->counts.fragments_shaded += tile->fragments.count;
    sums->tracer.step = 0, sums->tracer.waves[0].count = 0;
    sums->tracer.spare_paths = MAX_PATHS - TILE_PIXELS;
    return fragments_run_shader(tile, &(Shader){needs_for_camera, arrive_from_camera, sums}) &&
           tracer_follow(&sums->tracer);
}

static bool trace_layers(Tile *tile, TileSums *sums) {
    for (int i = 0; i < TILE_PIXELS; i++)
        sums->through[i] = 1;
    if (is_cancelled(tile->pass->work) || !tile_draw_opaque(tile, true))
        return false;
    for (int layer = 0; tile_has(tile, LAYER_TRANSLUCENT); layer++) {
        if (!tile_peel(tile, layer, sums->through))
            return false;
        if (tile->fragments.count == 0)
            break;
        if (!trace_layer(tile, sums))
            return false;
    }
    return tile_list_surfaces(tile, tile->solid.id) && trace_layer(tile, sums);
}

static bool take_sample(Tile *tile, TileSums *sums, uint32_t sample) {
    Tracer *tracer = &sums->tracer;
    SamplePoint point = tracer->scene->antialias == ANTIALIAS_NONE
                            ? sample_point(0, 1)
                            : sample_point(sample, tracer->scene->tracing.samples);
    tile_set_samples(tile, &point, 1);
    tracer->sample = sample;
    memset(tracer->findings, 0, sizeof tracer->findings);
    if (!trace_layers(tile, sums))
        return false;
    for (int i = 0; i < TILE_PIXELS; i++) {
        const Findings *found = &tracer->findings[i];
        PixelSums *pixel = &sums->pixels[i];
        pixel->sum.light += found->light, pixel->sum.plain += found->plain, pixel->sum.open += found->open;
        pixel->sum.guide += found->guide;
        pixel->squares += luminance_of(found->light) * luminance_of(found->light);
    }
    for (size_t block = 0; block < COUNT_OF(sums->samples); block++)
        sums->samples[block] += sums->unfinished >> block & 1;
    return true;
}

// Of the mean over the samples that showed something lit.
static float variance_of(const PixelSums *pixel) {
    float count = pixel->sum.light[3], mean = luminance_of(pixel->sum.light) / count;
    return count > 1   ? MAX(pixel->squares / count - mean * mean, 0) / (count - 1)
           : count > 0 ? mean * mean
                       : 0;
}

// The error is taken after a square root, which is near enough to how a display shows light.
static void finish_quiet_blocks(TileSums *sums, float exposure, float target) {
    float errors[BLOCKS_ACROSS * BLOCKS_ACROSS] = {};
    for (int i = 0; i < TILE_PIXELS; i++) {
        const PixelSums *pixel = &sums->pixels[i];
        if (pixel->sum.light[3] > 0)
            errors[block_of(i)] +=
                exposure * variance_of(pixel) /
                (4 * luminance_of(pixel->sum.light) / pixel->sum.light[3] + 0.01f / exposure);
    }
    for (size_t block = 0; block < COUNT_OF(errors); block++)
        sums->unfinished &= ~((uint64_t)(errors[block] < target * target * BLOCK * BLOCK) << block);
}

static void write_film(const Tile *tile, const TileSums *sums, const Film *film) {
    for (int y = 0; y < tile->height; y++)
        for (int x = 0; x < tile->width; x++) {
            const PixelSums *pixel = &sums->pixels[y * TILE_SIZE + x];
            ptrdiff_t at = (tile->y + y) * film->stride + tile->x + x;
            float per_sample = 1.0f / MAX(sums->samples[block_of(y * TILE_SIZE + x)], 1),
                  lit = pixel->sum.light[3];
            float per_lit = lit > 0 ? 1 / lit : 0;
            for (int k = 0; k < 3; k++) {
                film->planes[FILM_LIGHT + k][at] = pixel->sum.light[k] * per_lit;
                film->planes[FILM_OPEN + k][at] = pixel->sum.open[k] * per_lit;
                film->planes[FILM_ALBEDO + k][at] = pixel->sum.guide[k] * per_lit;
            }
            for (int k = 0; k < 4; k++) {
                film->planes[FILM_NORMAL + k][at] = pixel->normal[k] * per_lit;
                film->planes[FILM_PLAIN + k][at] = pixel->sum.plain[k] * per_sample;
            }
            film->planes[FILM_VARIANCE][at] = variance_of(pixel);
            film->planes[FILM_LIT][at] = lit * per_sample;
        }
}

static uint64_t blocks_in_rows(const Tile *tile, Span rows) {
    uint64_t blocks = 0;
    for (size_t row = 0, y = tile->y; row < BLOCKS_ACROSS; row++, y += BLOCK)
        if (y + BLOCK > rows.begin && y < rows.end)
            blocks |= (((uint64_t)1 << BLOCKS_ACROSS) - 1) << row * BLOCKS_ACROSS;
    return blocks;
}

static void advance(TracePass *pass, int samples) {
    if (pass->watcher && samples)
        pass->watcher->advanced(pass->watcher->context,
                                (double)(atomic_fetch_add(&pass->done, samples) + samples) /
                                    (double)pass->total);
}

// Returns how many samples it took.
static int expose_tile(Tile *tile, TracePass *pass, uint64_t blocks) {
    const Scene *scene = pass->color->scene;
    TileSums *sums = tile_is_empty(tile) ? NULL : tile_store(tile, STORE_TRACING, sizeof *sums);
    if (!sums)
        return 0;
    tracer_start(&sums->tracer, pass->world, scene,
                 scene->method == METHOD_RAY_TRACE ? scatter_whitted : scatter_path, tile->pass->work);
    sums->tracer.photons = pass->photons;
    sums->tracer.first_key = (uint32_t)tile->y << 16 | (uint32_t)tile->x;
    memset(sums->pixels, 0, sizeof sums->pixels);
    memset(sums->samples, 0, sizeof sums->samples);
    sums->unfinished = blocks;
    tile->footprint = 1 / sqrtf(scene->tracing.samples);
    int taken = 0;
    while (taken < pass->samples && sums->unfinished && take_sample(tile, sums, taken)) {
        advance(pass, 1);
        if (++taken % SAMPLES_BETWEEN_LOOKS == 0 && scene->tracing.noise > 0)
            finish_quiet_blocks(sums, scene->exposure, scene->tracing.noise);
    }
    write_film(tile, sums, &pass->film);
    return taken;
}

void KERNEL(trace_tile)(Tile *tile, void *context) {
    TracePass *pass = context;
    uint64_t blocks = blocks_in_rows(tile, pass->rows);
    if (blocks)
        advance(pass, pass->samples - expose_tile(tile, pass, blocks));
}

void KERNEL(trace_finish_tile)(Tile *tile, void *context) {
    const TracePass *pass = context;
    Composite *composite = composite_start(tile, false);
    for (int y = 0; composite && y < tile->height; y++)
        for (int x = 0; x < tile->width; x += LANES) {
            vfloat v[FILM_PLANES];
            UNROLLED for (int plane = 0; plane < FILM_PLANES; plane++) v[plane] =
                vfloat_load(pass->film.planes[plane] + (tile->y + y) * pass->film.stride + tile->x + x);
            v3 color =
                tone_map(pass->color->lighting, (v3){v[FILM_LIGHT], v[FILM_LIGHT + 1], v[FILM_LIGHT + 2]});
            vquad lit = let_backdrop_through(
                color, v3_saturate((v3){v[FILM_OPEN], v[FILM_OPEN + 1], v[FILM_OPEN + 2]}), true);
            store_quads(
                &composite->sum[y * TILE_SIZE + x],
                quad_add(quad_scale(lit, v[FILM_LIT]),
                         (vquad){v[FILM_PLAIN], v[FILM_PLAIN + 1], v[FILM_PLAIN + 2], v[FILM_PLAIN + 3]}));
        }
    if (composite)
        tile_finish(tile, pass->color, composite->sum);
}
