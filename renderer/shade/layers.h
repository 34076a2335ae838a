// From the light that each of a surface's layers has gathered to what leaves it.
#pragma once

#include "renderer/shade/batch.h"

// Sheen lies over the base, and the coat over both and over what they emit.
INLINE v3 stack_layers(const Needs *needs, const Surface *s) {
    v3 light = s->light;
    if (needs->sheen)
        light = v3_add_scaled(v3_mul(s->sheen_color, s->sheen_light), light,
                              1 - v3_peak(s->sheen_color) * s->sheen_albedo);
    if (needs->emission)
        light = v3_add(light, s->emitted);
    if (needs->coat)
        light = v3_add_scaled(v3_scale(s->coat_light, s->coat), light, 1 - s->coat * s->coat_albedo);
    return light;
}

// Alpha is one number, so what glass lets through of only some colours is added as if from a white page.
INLINE vquad let_backdrop_through(v3 color, v3 open, bool displayed) {
    vfloat clear = vmin(open.x, vmin(open.y, open.z));
    if (!displayed)
        return (vquad){color.x, color.y, color.z, 1 - clear};
    color = v3_saturate(v3_add(color, v3_sub(open, v3_all(clear))));
    return (vquad){color.x, color.y, color.z, vmax(1 - clear, v3_peak(color))};
}
