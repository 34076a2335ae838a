// The painter's algorithm, with its order from a BSP tree (Fuchs, Kedem and Naylor 1980) that is walked as it
// is built. A piece of a triangle is kept as its set of samples rather than as a polygon, so a split leaves
// no crack. The first planes are upright ones through the eye, which keep the tree shallow. The rest are the
// triangles' own.
#include "renderer/raster/clip.h"
#include "renderer/raster/rasterize.h"
#include "renderer/transparency/transparency.h"

enum { CELL = 4, CELLS_ACROSS = TILE_SIZE / CELL }; // pixels between the planes through the eye

// One sample of one fragment.
typedef struct Speck {
    uint32_t fragment : 29, sample : 3;
} Speck;

typedef struct Painter {
    const Tile *tile;
    Composite *composite;
} Painter;

// A line or a point has no plane, so it gets one that faces the eye.
static DepthPlane plane_of(const Tile *tile, Speck speck, float depth) {
    int32_t id = tile->fragments.id[speck.fragment];
    const Placement *at = &tile->pass->placements[draw_list_instance_of(tile->pass->draws, id)];
    return at->mesh->mode == MESH_TRIANGLES ? triangle_depth_plane(tile, at, id - at->first_id)
                                            : (DepthPlane){.at_corner = depth};
}

static float speck_depth(const Tile *tile, Speck speck) {
    float depth;
    memcpy(&depth,
           tile->fragments.depth + (tile->fragments.listed_as[speck.fragment] << tile->sample_bits) +
               speck.sample,
           sizeof depth);
    return depth;
}

// 1 in front of the splitting triangle, -1 behind it, and 0 on it. In its plane, the later triangle is in
// front.
static int side_of(const Tile *tile, Speck speck, int32_t splitter, const DepthPlane *plane) {
    int32_t id = tile->fragments.id[speck.fragment];
    if (id == splitter)
        return 0;
    int pixel = fragment_pixel(tile->fragments.where[speck.fragment]), column = pixel % TILE_SIZE,
        row = pixel / TILE_SIZE;
    SamplePoint point = tile->pattern.points[speck.sample];
    float there = plane->at_corner + plane->per_y * (row * SUBPIXELS + point.y) +
                  plane->per_x * (column * SUBPIXELS + point.x);
    float above = speck_depth(tile, speck) - there;
    return (fabsf(above) > 0x1p-21f * fabsf(there) ? above > 0 : id > splitter) ? 1 : -1;
}

// Painting the near side under the far one gives what painting the far one first would.
static void paint(const Painter *painter, Speck *specks, size_t count, int depth_left) {
    const Tile *tile = painter->tile;
    while (count) {
        Speck chosen = specks[count / 2];
        int32_t splitter = tile->fragments.id[chosen.fragment];
        DepthPlane plane = plane_of(tile, chosen, speck_depth(tile, chosen));
        size_t front = 0, back = count;
        for (size_t i = 0; i < back;) {
            Speck speck = specks[i];
            int side = depth_left ? side_of(tile, speck, splitter, &plane) : 0;
            if (side > 0)
                specks[i++] = specks[front], specks[front++] = speck;
            else if (side < 0)
                specks[i] = specks[--back], specks[back] = speck;
            else
                i++;
        }
        paint(painter, specks, front, depth_left - 1);
        for (size_t i = front; i < back; i++)
            composite_add_sample(
                painter->composite, tile->samples,
                (fragment_pixel(tile->fragments.where[specks[i].fragment]) << tile->sample_bits) +
                    specks[i].sample,
                tile->fragments.color[specks[i].fragment]);
        specks += back, count -= back;
    }
}

static int cell_of(int32_t where) {
    return fragment_pixel(where) / TILE_SIZE / CELL * CELLS_ACROSS + fragment_pixel(where) % TILE_SIZE / CELL;
}

bool composite_painter(Tile *tile, Composite *composite) {
    enum { DEEPEST_TREE = 2000 }; // bounds the stack; below it pieces keep the order that they have
    const Fragments *list = &tile->fragments;
    Speck *specks = tile_store(tile, STORE_PAINTING, sizeof(Speck) * MAX_FRAGMENTS * MAX_SAMPLES);
    if (!specks)
        return false;
    uint32_t start[CELLS_ACROSS * CELLS_ACROSS + 2] = {};
    for (uint32_t i = 0; i < list->count; i++)
        start[cell_of(list->where[i]) + 2] += __builtin_popcount(fragment_samples(list->where[i]));
    for (size_t cell = 2; cell < COUNT_OF(start); cell++)
        start[cell] += start[cell - 1];
    for (uint32_t i = 0; i < list->count; i++)
        for (unsigned covered = fragment_samples(list->where[i]); covered;)
            specks[start[cell_of(list->where[i]) + 1]++] = (Speck){i, take_bit(&covered)};
    for (int cell = 0; cell < CELLS_ACROSS * CELLS_ACROSS && !is_cancelled(tile->pass->work); cell++)
        paint(&(Painter){tile, composite}, specks + start[cell], start[cell + 1] - start[cell], DEEPEST_TREE);
    return true;
}
