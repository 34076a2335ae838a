// Moves a surface along its normals by a height map, after cutting it as finely as the map needs and no
// finer.
#pragma once

#include "renderer/geometry/facets.h"
#include "renderer/texture/mipmap.h"

typedef struct Displacement {
    double height;              // from black to white, in the mesh's units
    double midlevel;            // the grey that stays in place
    double scale[2], offset[2]; // from the first uvs to the map, which repeats if they then pass its edges
    double tolerance; // how far triangles may be from the heights; NAN to suit the size and the height
} Displacement;

typedef enum Displaced { DISPLACED, DISPLACE_INTERRUPTED, DISPLACE_PAST_LIMIT } Displaced;

// The heights are the red of a TEXEL_RGBA8 map, and every mesh has uvs. Gives up before any step that would
// make more than `limit` triangles, which is at most FACETS_MAX_TRIANGLES.
Displaced displace(Patchwork patchwork, const Mipmap *map, const Displacement *displacement, uint64_t limit,
                   const TaskContext *work, Mesh *results);
