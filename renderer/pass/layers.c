#include "renderer/pass/layers.h"

bool layers_count(LayerCount *count, const View *view, const DrawList *draws, const Tiles *tiles,
                  const TaskContext *work) {
    View centres = view_at_centres(view);
    count->shown.order.backdrop_first = true;
    return pass_run((Pass){.view = &centres,
                           .draws = draws,
                           .rule = plain_role,
                           .kernel = KERNEL_FOR(work->isa, layers_count_tile),
                           .context = count},
                    tiles, work);
}
