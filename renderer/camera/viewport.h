// Where in the picture the camera's view goes, and how much of it is drawn.
#pragma once

#include "renderer/camera/view.h"

static inline Region scene_viewport(const Scene *scene) {
    return scene->viewport.width ? scene->viewport : (Region){0, 0, scene->width, scene->height};
}

static inline Region region_overlap(Region a, Region b) {
    int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    return (Region){x, y, MAX(MIN(a.x + a.width, b.x + b.width) - x, 0),
                    MAX(MIN(a.y + a.height, b.y + b.height) - y, 0)};
}

// Widens a view of the viewport's size to the whole picture.
static inline void view_place_in_picture(View *view, const Scene *scene) {
    Region picture = {0, 0, scene->width, scene->height}, viewport = scene_viewport(scene);
    view->width = scene->width, view->height = scene->height;
    view->centre_x += viewport.x, view->centre_y += viewport.y;
    view->scissored = scene->viewport.width || scene->scissor.width;
    view->scissor =
        region_overlap(region_overlap(picture, viewport), scene->scissor.width ? scene->scissor : picture);
}
