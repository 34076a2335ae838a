#include "renderer/raster/bin.h"
#include "renderer/raster/cull.h"

uint32_t KERNEL(find_groups_in_view)(const View *view, const Placement *placement, uint32_t instance,
                                     Visit *visits) {
    const Mesh *mesh = placement->mesh;
    Region shown = view_shown(view);
    if (shown.width <= 0 || shown.height <= 0)
        return 0;
    Rect picture = {shown.x, shown.y, shown.x + shown.width - 1, shown.y + shown.height - 1};
    uint32_t count = 0;
    for (uint32_t group = 0; group < mesh->group_count; group += LANES) {
        Footprints f = footprints(view, placement, mesh->groups, group, mesh->group_count, picture);
        while (f.seen) {
            int lane = take_bit(&f.seen);
            visits[count++] =
                (Visit){instance, (group + lane) * GROUP_SIZE, footprint_rect(&f, lane), f.nearest[lane]};
        }
    }
    return count;
}
