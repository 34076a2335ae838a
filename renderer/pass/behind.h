// The picture that glass looks through: the scene without the glass's near side, as a mipmap.
#pragma once

#include "renderer/pass/color.h"

// `pass` is the camera's own, less its image. The result is in the work's arena; NULL if the work was stopped
// or memory was refused.
[[nodiscard]] const Behind *behind_draw(ColorPass pass, const View *view, const DrawList *draws,
                                        const Tiles *tiles, const TaskContext *work);
