// The edge-avoiding a-trous wavelet filter (Dammertz et al. 2010), with the luminance test scaled by each
// pixel's own variance (Schied et al. 2017). Light is divided by the albedo while it is mixed, so textures
// stay sharp.
#include "renderer/base/simd_math.h"
#include "renderer/trace/film.h"

// How fast a neighbour's weight falls with each difference.
constexpr float BY_NORMAL = 40;
constexpr float BY_ALBEDO = 30;
constexpr float BY_DEPTH = 60;
constexpr float DEVIATIONS = 6;
constexpr float DARKEST_ALBEDO = 0.08f;

INLINE v3 film_load(const Film *film, FilmPlane plane, ptrdiff_t at) {
    return (v3){vfloat_load(film->planes[plane] + at), vfloat_load(film->planes[plane + 1] + at),
                vfloat_load(film->planes[plane + 2] + at)};
}

INLINE void film_store(const Film *film, FilmPlane plane, ptrdiff_t at, v3 v) {
    vfloat_store(film->planes[plane] + at, v.x), vfloat_store(film->planes[plane + 1] + at, v.y),
        vfloat_store(film->planes[plane + 2] + at, v.z);
}

typedef struct Pixel {
    v3 albedo, normal, light; // the last over the first
    vfloat depth, lit, variance;
} Pixel;

INLINE Pixel pixel_load(const Film *film, ptrdiff_t at) {
    v3 albedo = v3_add(film_load(film, FILM_ALBEDO, at), v3_all(splat(DARKEST_ALBEDO))),
       light = film_load(film, FILM_LIGHT, at);
    return (Pixel){albedo,
                   film_load(film, FILM_NORMAL, at),
                   {light.x / albedo.x, light.y / albedo.y, light.z / albedo.z},
                   vfloat_load(film->planes[FILM_DEPTH] + at),
                   vfloat_load(film->planes[FILM_LIT] + at),
                   vfloat_load(film->planes[FILM_VARIANCE] + at)};
}

// A pixel's own estimate is noisy too.
INLINE vfloat local_variance(const Film *film, ptrdiff_t at) {
    vfloat sum = splat(0);
    for (int y = -1; y <= 1; y++) {
        const float *row = film->planes[FILM_VARIANCE] + at + y * film->stride;
        sum += (y ? 1.0f : 2.0f) * (vfloat_load(row - 1) + 2 * vfloat_load(row) + vfloat_load(row + 1));
    }
    return sum * (1.0f / 16);
}

INLINE vfloat distance2(v3 a, v3 b) { return v3_dot(v3_sub(a, b), v3_sub(a, b)); }

static void filter_vector(const Film *film, const Film *to, int spacing, ptrdiff_t at) {
    static const float spline[5] = {1, 4, 6, 4, 1};
    Pixel centre = pixel_load(film, at);
    v3 light = v3_all(splat(0)), open = light;
    vfloat total = splat(1e-20f), variance = splat(0),
           luminance = v3_luminance(v3_mul(centre.light, centre.albedo));
    vfloat by_light = 1 / (DEVIATIONS * vsqrt(local_variance(film, at)) + 1e-5f);
    for (int tap = 0; tap < 25 && any(centre.lit > 0); tap++) {
        ptrdiff_t from = at + ((tap / 5 - 2) * film->stride + tap % 5 - 2) * spacing;
        Pixel other = pixel_load(film, from);
        vfloat unlike =
            BY_NORMAL * distance2(other.normal, centre.normal) +
            BY_ALBEDO * distance2(other.albedo, centre.albedo) +
            BY_DEPTH / (float)spacing * vabs(other.depth - centre.depth) / (centre.depth + 1e-9f) +
            vabs(v3_luminance(v3_mul(other.light, centre.albedo)) - luminance) * by_light;
        vfloat weight = keep((centre.lit > 0) & (unlike < 20),
                             spline[tap / 5] * spline[tap % 5] * other.lit * vexp(-unlike));
        light = v3_add_scaled(light, other.light, weight);
        open = v3_add_scaled(open, film_load(film, FILM_OPEN, from), weight);
        variance += square(weight) * other.variance;
        total += weight;
    }
    vfloat scale = 1 / total;
    film_store(to, FILM_LIGHT, at, v3_mul(v3_scale(light, scale), centre.albedo));
    film_store(to, FILM_OPEN, at, v3_scale(open, scale));
    vfloat_store(to->planes[FILM_VARIANCE] + at, variance * scale * scale);
}

void KERNEL(film_filter)(const Film *film, const Film *to, int spacing, Span rows) {
    for (size_t y = rows.begin; y < rows.end; y++)
        for (int x = 0; x < film->width; x += LANES)
            filter_vector(film, to, spacing, (ptrdiff_t)y * film->stride + x);
}
