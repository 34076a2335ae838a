// UDIM textures: one image for each unit square of uv space, numbered 1001 + u + 10 v.
#pragma once

#include "api/import/common/parts.h"
#include "api/import/common/text.h"

enum { UDIM_COLUMN_COUNT = 10, UDIM_ROW_COUNT = 100 };

// A tile index is the UDIM number minus 1001.
typedef uint16_t UdimTile;

// Returns the part of `path` that stands for the tile: "<UDIM>" or "<UVTILE>" in any letter case, or a
// "1001" between a '.' or '_' and a '.'. Returns an empty Text if there is none.
Text udim_find_token(Text path);
// Returns `path` with `token`, a part of it, replaced for `tile`; NULL on allocation failure.
[[nodiscard]] char *udim_format_path(Arena *arena, Text path, Text token, UdimTile tile);

// Sets *tiles to the tile of each triangle of `raw`, in the scratch arena. A triangle that crosses tile
// borders is replaced by its pieces. Triangles whose slot is false in `is_slot_tiled` are unchanged, and get
// tile 0. `raw` has uvs and `slot_indices`. On failure, returns false and sets the import's problem.
[[nodiscard]] bool udim_assign_tiles(const Import *import, RawMesh *raw, const bool *is_slot_tiled,
                                     UdimTile **tiles);
