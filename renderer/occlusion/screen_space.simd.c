// Screen-space ambient occlusion by points in a hemisphere (Mittring 2007), and by horizons (Bavoil, Sainz
// and Dimitrov 2008). In both, what lies beyond the radius hides nothing, so an object casts no dark halo on
// what is far behind it.
#include "renderer/camera/plane_reads.h"
#include "renderer/camera/projection.h"
#include "renderer/occlusion/occlusion.h"

static_assert(LANES <= PATTERN_ROW && LANES % PATTERN_SIDE == 0, "a vector starts where the pattern does");

// The sine of the angle below which a neighbour is taken for a facet of the same smooth surface.
constexpr float LOWEST_HORIZON = 0.12f;

typedef struct Site {
    vfloat x, y; // pixels
    v3 point, normal;
    vfloat radius;
} Site;

// The step to the next pixel on the same surface: the side whose two depths lead back to this one best. It
// is 0 on a sliver that has no such neighbour, which is then left unoccluded.
INLINE v3 surface_step(const Occlusion *o, const Site *site, int x, int y, int dx, int dy) {
    const View *view = &o->view;
    vfloat own = -site->point.z, depths[2], errors[2];
    UNROLLED for (int i = 0; i < 2; i++) {
        int sign = 2 * i - 1;
        depths[i] = plane_load(view, o->depth, x + sign * dx, y + sign * dy);
        vfloat beyond = plane_load(view, o->depth, x + 2 * sign * dx, y + 2 * sign * dy);
        errors[i] = pick(depths[i] > 0, vabs(2 * depths[i] - beyond - own), splat(INFINITY));
    }
    vint forward = errors[1] < errors[0];
    vfloat sign = pick(forward, splat(1), splat(-1)), depth = pick(forward, depths[1], depths[0]);
    vint found = vmin(errors[0], errors[1]) < pixel_size_at(view, own) + 0.7f * vabs(depth - own);
    v3 next = point_at_pixel(view, site->x + sign * (float)dx, site->y + sign * (float)dy, depth);
    return v3_scale(v3_unit(v3_sub(next, site->point)), keep(found, sign));
}

// The normal is that of the depths, since a smoothed or mapped one would put a flat surface above its own
// horizon.
INLINE Site site_at(const Occlusion *o, int x, int y, vfloat depth) {
    Site site = {.x = to_float(x + lane_numbers()), .y = splat(y)};
    site.point = point_at_pixel(&o->view, site.x, site.y, depth);
    site.normal = v3_unit(v3_cross(surface_step(o, &site, x, y, 0, 1), surface_step(o, &site, x, y, 1, 0)));
    site.radius = vmin(o->most_pixels * pixel_size_at(&o->view, depth), splat(o->radius));
    return site;
}

// The surface in another pixel, as a site sees it.
typedef struct Neighbour {
    vfloat sine, distance; // of its angle above the site's plane, 0 if there is none; in radii
} Neighbour;

INLINE Neighbour neighbour_at(const Occlusion *o, const Site *site, vpair pixel, vfloat depth) {
    v3 to =
        v3_sub(point_at_pixel(&o->view, to_float(pixel.first), to_float(pixel.second), depth), site->point);
    vfloat length2 = v3_dot(to, to), inverse = inverse_sqrt(length2);
    return (Neighbour){keep(depth > 0, v3_dot(to, site->normal) * inverse), length2 * inverse / site->radius};
}

static vfloat hidden_points(const Occlusion *o, const Site *site, const Tap *taps) {
    v3 n = site->normal, tangent = v3_unit((v3){n.z, splat(0), -n.x}), bitangent = v3_cross(n, tangent);
    vpair pixels[PATTERN_TAPS];
    vfloat distances[PATTERN_TAPS], depths[PATTERN_TAPS], hidden = splat(0);
    for (int i = 0; i < PATTERN_TAPS; i++) {
        v3 offset =
            v3_add_scaled(v3_scale(tangent, vfloat_load(taps[i].x)), bitangent, vfloat_load(taps[i].y));
        v3 point = v3_add_scaled(site->point, v3_add_scaled(offset, n, vfloat_load(taps[i].z)), site->radius);
        pixels[i] = pixel_of_point(&o->view, point), distances[i] = -point.z;
    }
    for (int i = 0; i < PATTERN_TAPS; i++)
        depths[i] = plane_gather(&o->view, o->depth, pixels[i].first, pixels[i].second);
    for (int i = 0; i < PATTERN_TAPS; i++) {
        Neighbour other = neighbour_at(o, site, pixels[i], depths[i]);
        hidden += keep((depths[i] < distances[i]) & (other.sine > LOWEST_HORIZON),
                       saturate(3 - 2 * other.distance));
    }
    return hidden * (1.0f / PATTERN_TAPS);
}

// Each rise of the horizon hides a further band of the sky, and counts for less the farther off it is.
static vfloat hidden_by_horizons(const Occlusion *o, const Site *site, const Tap *taps) {
    vfloat reach = site->radius / pixel_size_at(&o->view, -site->point.z);
    vpair pixels[PATTERN_TAPS];
    vfloat depths[PATTERN_TAPS], hidden = splat(0), horizon = hidden;
    for (int i = 0; i < PATTERN_TAPS; i++) {
        vfloat length = 1 + reach * vfloat_load(taps[i].z);
        pixels[i] = (vpair){nearest_pixel(site->x + length * vfloat_load(taps[i].x)),
                            nearest_pixel(site->y + length * vfloat_load(taps[i].y))};
        depths[i] = plane_gather(&o->view, o->depth, pixels[i].first, pixels[i].second);
    }
    for (int i = 0; i < PATTERN_TAPS; i++) {
        Neighbour other = neighbour_at(o, site, pixels[i], depths[i]);
        if (i % HORIZON_STEPS == 0)
            horizon = splat(LOWEST_HORIZON);
        vfloat rise = keep(other.distance < 1, positive(other.sine - horizon));
        hidden += rise * positive(1 - square(square(other.distance)));
        horizon += rise;
    }
    // A wall is seen with a mean sine of 2 / pi over the directions that face it, yet hides all of that half.
    return hidden * ((float)M_PI_2 * HORIZON_STEPS / PATTERN_TAPS / (1 - LOWEST_HORIZON));
}

void KERNEL(occlusion_estimate)(void *context, Span rows) {
    const Occlusion *o = context;
    EACH_VECTOR_OF_ROWS (x, y, &o->view, rows) {
        vfloat depth = plane_load(&o->view, o->depth, x, y), hidden = splat(0);
        if (any(depth > 0)) {
            Site site = site_at(o, x, y, pick(depth > 0, depth, splat(1)));
            const Tap *taps = o->taps[y % PATTERN_SIDE];
            hidden = o->style.method == OCCLUSION_SSAO ? hidden_points(o, &site, taps)
                                                       : hidden_by_horizons(o, &site, taps);
        }
        plane_store(&o->view, o->open, x, y, 1 - keep(depth > 0, saturate(hidden)));
    }
}

// A tent that weighs each place of the pattern alike, over the pixels of the same surface only. Taps that are
// spaced out must keep closer to its plane, and count only in pairs, or they would echo an edge.
INLINE vfloat blurred(const Occlusion *o, const float *from, int x, int y, int dx, int dy) {
    const View *view = &o->view;
    vfloat own = plane_load(view, o->depth, x, y);
    if (!any(own > 0))
        return splat(1);
    bool spaced = o->spacing > 1;
    vfloat before = own - plane_load(view, o->depth, x - dx, y - dy),
           after = plane_load(view, o->depth, x + dx, y + dy) - own;
    vfloat size = pixel_size_at(view, own), slope = pick(vabs(before) < vabs(after), before, after);
    slope = keep(vabs(slope) < 16 * size, slope);
    vfloat tolerance = (spaced ? 0.25f : 2.0f) * (size + vabs(slope));
    vfloat weights = splat(PATTERN_SIDE), sum = weights * plane_load(view, from, x, y);
    UNROLLED for (int i = 1; i < PATTERN_SIDE; i++) {
        int away = i * o->spacing, across = away * dx, down = away * dy;
        vfloat rise = (float)away * slope, most = (float)away * tolerance, weight = splat(PATTERN_SIDE - i);
        vint behind = vabs(plane_load(view, o->depth, x - across, y - down) - own + rise) < most;
        vint ahead = vabs(plane_load(view, o->depth, x + across, y + down) - own - rise) < most;
        if (spaced)
            behind = ahead = behind & ahead;
        sum += keep(behind, weight * plane_load(view, from, x - across, y - down)) +
               keep(ahead, weight * plane_load(view, from, x + across, y + down));
        weights += keep(behind, weight) + keep(ahead, weight);
    }
    return pick(own > 0, sum / weights, splat(1));
}

void KERNEL(occlusion_blur_across)(void *context, Span rows) {
    const Occlusion *o = context;
    EACH_VECTOR_OF_ROWS (x, y, &o->view, rows)
        plane_store(&o->view, o->spare, x, y, blurred(o, o->open, x, y, 1, 0));
}

void KERNEL(occlusion_blur_down)(void *context, Span rows) {
    const Occlusion *o = context;
    EACH_VECTOR_OF_ROWS (x, y, &o->view, rows)
        plane_store(&o->view, o->open, x, y, blurred(o, o->spare, x, y, 0, 1));
}
