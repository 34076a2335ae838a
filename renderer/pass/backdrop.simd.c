#include "renderer/pass/backdrop.h"

#include "renderer/shade/filter.h"
#include "renderer/shade/tone.h"

// The ground's shadow fades out over this share of the picture's shorter side, and is gone a little before
// its border.
constexpr float FADE_WIDTH = 0.12f;
constexpr float FADE_MARGIN = 0.005f;

vquad backdrop_plain(const ColorPass *pass) {
    if (pass->scene->background == BACKGROUND_TRANSPARENT)
        return (vquad){0};
    v3 color = v3_rgb(pass->scene->background_color);
    return (vquad){color.x, color.y, color.z, splat(1)};
}

// The centres of pixels in the view, at distance 1.
INLINE v3 pixel_points(const View *view, int x, int y) {
    return (v3){(to_float(lane_numbers() + x) + (float)(0.5 - view->centre_x)) * (float)view->pixel_width,
                splat(view_point(view, x, y + 0.5).y), splat(-1)};
}

// Parallel lines of sight would all meet one texel, so they look through a lens of about 50 degrees.
static vquad environment_behind(const ColorPass *pass, const View *view, v3 sight) {
    const Lighting *lighting = pass->lighting;
    if (!view->perspective)
        sight.z = splat(-view->pixel_height * view->height);
    v3 light = environment_level(lighting->environment, 0, rows_direction(&lighting->to_environment, sight));
    v3 color = tone_map(lighting, v3_scale(light, splat(lighting->environment_intensity)));
    return (vquad){color.x, color.y, color.z, splat(1)};
}

INLINE vfloat shadow_at(const GroundShadow *shadow, v3 floor, vint on_floor) {
    vfloat x = row_point(shadow->to_texels.m[0], floor), y = row_point(shadow->to_texels.m[1], floor);
    float last = shadow->size - 2;
    vint inside = on_floor & (vmin(x, y) > 0) & (x < last) & (y < last);
    if (!any(inside))
        return splat(0);
    x = keep(inside, x), y = keep(inside, y);
    vint column = to_int(x), row = to_int(y);
    uint32_t index[LANES];
    vint_store(index, dot_pairs(row, splat_int(shadow->size)) + column);
    const uint32_t *texels = (const uint32_t *)shadow->darkness;
    vpair upper = gather_pairs(texels, index), lower = gather_pairs(texels + shadow->size, index);
    vfloat right = x - to_float(column);
    return lerp(lerp((vfloat)upper.first, (vfloat)upper.second, right),
                lerp((vfloat)lower.first, (vfloat)lower.second, right), y - to_float(row));
}

INLINE vfloat border_fade(vfloat position, float size, float shorter) {
    return smoothstep((vmin(position, size - position) - (1 + FADE_MARGIN * shorter)) *
                      (1 / (FADE_WIDTH * shorter)));
}

static vfloat ground_darkness(const Ground *ground, const View *view, int x, int y) {
    v3 floor = pixel_points(view, x, y);
    vint on_floor = splat_int(-1);
    if (view->perspective) {
        vfloat descent = row_direction(ground->plane, floor);
        on_floor = descent < 0;
        floor = v3_scale(floor, -ground->plane[3] / descent);
    } else {
        floor.z -= row_point(ground->plane, floor) / ground->plane[2];
    }
    vfloat darkness = splat(0);
    for (uint32_t i = 0; i < ground->shadow_count; i++)
        darkness += shadow_at(&ground->shadows[i], floor, on_floor);
    if (!any(darkness > 0))
        return darkness;
    Region shown = view_shown(view);
    float shorter = MIN(shown.width, shown.height);
    return darkness * border_fade(to_float(lane_numbers() + (x - shown.x)) + 0.5f, shown.width, shorter) *
           border_fade(splat(y - shown.y + 0.5f), shown.height, shorter);
}

bool backdrop_row(const ColorPass *pass, const View *view, int x, int y, int count, vquad *colors) {
    vfloat darkness[TILE_SIZE / LANES];
    bool environment = pass->scene->background == BACKGROUND_ENVIRONMENT, shadowed = false;
    // On a transparent background glass lets the backdrop itself through, so the ground would count twice.
    if (pass->behind && pass->scene->background == BACKGROUND_TRANSPARENT)
        return false;
    for (int i = 0; i < count && pass->ground->shadow_count; i++) {
        darkness[i] = ground_darkness(pass->ground, view, x + i * LANES, y);
        shadowed |= any(darkness[i] > 0);
    }
    if (!environment && !shadowed)
        return false;
    for (int i = 0; i < count; i++) {
        colors[i] = environment ? environment_behind(pass, view, pixel_points(view, x + i * LANES, y))
                                : backdrop_plain(pass);
        if (shadowed)
            colors[i] = quad_lerp(colors[i], (vquad){.w = splat(1)}, darkness[i]);
    }
    return true;
}
