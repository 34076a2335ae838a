#include "renderer/outline/image_space.h"

#include "renderer/post/smoothing.h"

static bool draw_ink(Breaks *breaks, const DrawList *draws, const Tiles *tiles, const TaskContext *work) {
    const View *view = breaks->view;
    size_t pixels = (size_t)view->width * view->height;
    if (!planes_draw(&breaks->planes, view, draws, tiles, work))
        return false;
    breaks->found = ARENA_ARRAY(work->arena, float, pixels);
    breaks->spread = breaks->planes.of[PLANE_DEPTH]; // both have been read by then
    breaks->ink = (Image){view->width, view->height, 4, breaks->planes.of[PLANE_ID]};
    return breaks->found && for_each_band(work, view->height, KERNEL_FOR(work->isa, breaks_find), breaks) &&
           for_each_band(work, view->height, KERNEL_FOR(work->isa, breaks_spread_across), breaks) &&
           for_each_band(work, view->height, KERNEL_FOR(work->isa, breaks_spread_down), breaks) &&
           mlaa_apply(&breaks->ink, work) &&
           for_each_band(work, view->height, KERNEL_FOR(work->isa, breaks_blend), breaks);
}

bool outline_image(Image *image, const OutlineStyle *style, const View *view, const DrawList *draws,
                   const Tiles *tiles, const TaskContext *work) {
    int width = MAX((int)lrintf(style->width), 1);
    Breaks breaks = {
        .view = view,
        .style = style,
        .planes = {.wanted = 1 << PLANE_DEPTH | 1 << PLANE_NORMAL | 1 << PLANE_ID | 1 << PLANE_PART,
                   .in_view_space = true,
                   .surfaces_only = true},
        .crease_cosine = cos(radians(style->crease_angle)),
        .core = 2 - width % 2,
        .reach = (width - 1) / 2,
        .image = image};
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    return scratch.arena && draw_ink(&breaks, draws, tiles, &scratch);
}
