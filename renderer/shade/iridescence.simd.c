// Thin-film interference after Belcour and Barla (2017), as KHR_materials_iridescence has it.
#include "renderer/shade/batch.h"
#include "renderer/shade/brdf.h"

// The Fourier transform of one Gaussian in the fit of the eye's response. `phase` is in metres times 2 pi.
INLINE vfloat response(float height, float frequency, float variance, vfloat phase, vfloat shift) {
    return height * sqrtf(2 * (float)M_PI * variance) / 1.0685e-7f * vcos(frequency * phase + shift) *
           vexp(-variance * square(phase));
}

// The colour of light that interferes with itself after `path` nanometres.
static v3 interference(vfloat path, v3 shift) {
    vfloat phase = (float)(2e-9 * M_PI) * path;
    vfloat x = response(5.4856e-13f, 1.6810e6f, 4.3278e9f, phase, shift.x) +
               response(9.7470e-14f, 2.2399e6f, 4.5282e9f, phase, shift.x);
    vfloat y = response(4.4201e-13f, 1.7953e6f, 9.3046e9f, phase, shift.y);
    vfloat z = response(5.2481e-13f, 2.2084e6f, 6.6121e9f, phase, shift.z);
    return (v3){3.2404542f * x - 1.5371385f * y - 0.4985314f * z,
                -0.9692660f * x + 1.8760108f * y + 0.0415560f * z,
                0.0556434f * x - 0.2040259f * y + 1.0572252f * z};
}

// One channel's series of bounces inside the film.
typedef struct Bounces {
    vfloat steady, first, ratio, shift;
} Bounces;

static Bounces bounces(vfloat base_f0, vfloat film_ior, vfloat outer, vfloat inner_cosine) {
    vfloat root = vsqrt(vclamp(base_f0, 0, 0.9999f)), base_ior = (1 + root) / (1 - root);
    vfloat inner = schlick(square((base_ior - film_ior) / (base_ior + film_ior)), inner_cosine);
    vfloat round_trip = vclamp(outer * inner, 1e-5f, 0.9999f),
           returned = square(1 - outer) * inner / (1 - round_trip);
    return (Bounces){outer + returned, returned - (1 - outer), vsqrt(round_trip),
                     (float)M_PI + keep(base_ior < film_ior, splat((float)M_PI))};
}

static v3 film_fresnel(v3 base_f0, float ior, vfloat thickness, vfloat cosine) {
    vfloat film_ior = lerp(splat(1), splat(ior), smoothstep(thickness / 0.03f));
    vfloat inner_cosine = vsqrt(positive(1 - (1 - square(cosine)) / square(film_ior)));
    vfloat outer = schlick(square((film_ior - 1) / (film_ior + 1)), cosine),
           path = 2 * film_ior * thickness * inner_cosine;
    Bounces r = bounces(base_f0.x, film_ior, outer, inner_cosine),
            g = bounces(base_f0.y, film_ior, outer, inner_cosine),
            b = bounces(base_f0.z, film_ior, outer, inner_cosine);
    v3 sum = {r.steady, g.steady, b.steady}, amplitude = {2 * r.first, 2 * g.first, 2 * b.first};
    for (int order = 1; order <= 2; order++) {
        amplitude = v3_mul(amplitude, (v3){r.ratio, g.ratio, b.ratio});
        sum = v3_add(
            sum, v3_mul(amplitude, interference((float)order * path,
                                                v3_scale((v3){r.shift, g.shift, b.shift}, splat(order)))));
    }
    return sum;
}

void batch_add_iridescence(Batch *batch) {
    const Material *material = batch->material;
    vfloat share[BATCH_VECTORS], thickness[BATCH_VECTORS];
    batch_read_number(batch, MAP_IRIDESCENCE, RED, material->iridescence, share);
    batch_read_number(batch, MAP_IRIDESCENCE_THICKNESS, GREEN,
                      material->iridescence_thickness_max - material->iridescence_thickness_min, thickness);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat cosine = vclamp(s->n_dot_v, 0.01f, 1), weight = schlick_weight(cosine);
        v3 fresnel = film_fresnel(s->f0, material->iridescence_ior,
                                  material->iridescence_thickness_min + thickness[i], cosine);
        // The f0 for which Schlick's approximation gives that.
        v3 f0 = v3_saturate(v3_scale(v3_sub(fresnel, v3_all(weight)), 1 / (1 - weight)));
        s->f0 = v3_lerp(s->f0, f0, share[i]);
        s->metal_f0 = v3_lerp(s->metal_f0, f0, share[i]);
        s->dielectric_f0 = lerp(s->dielectric_f0, v3_peak(f0), share[i]);
    }
}
