// Light that comes straight from a lamp, under each shading model.
#include "renderer/shade/direct.h"

#include "renderer/shade/brdf.h"

INLINE void find_angles(const Batch *batch, int i, v3 toward, Incidence *in) {
    in->toward[i] = toward;
    in->n_dot_l[i] = v3_dot(batch->surfaces[i].normal, toward);
    in->h2[i] = vmax(2 + 2 * v3_dot(batch->hits[i].view, toward), splat(1e-6f));
}

static void shine_parallel(const Batch *batch, const Lamp *lamp, Incidence *in) {
    v3 toward = v3_splat(lamp->toward);
    EACH_VECTOR (i, batch) {
        find_angles(batch, i, toward, in);
        in->strength[i] = splat(1);
    }
}

// Range and cone fade as in KHR_lights_punctual.
static void shine_from_point(const Batch *batch, const Lamp *lamp, Incidence *in) {
    v3 position = v3_splat(lamp->position);
    vfloat distance2[BATCH_VECTORS], over_distance[BATCH_VECTORS];
    EACH_VECTOR (i, batch) {
        v3 offset = in->toward[i] = v3_sub(position, batch->hits[i].position);
        distance2[i] = v3_dot(offset, offset) + 1e-20f;
        over_distance[i] = 1 / vsqrt(distance2[i]);
    }
    EACH_VECTOR (i, batch) {
        find_angles(batch, i, v3_scale(in->toward[i], over_distance[i]), in);
        in->strength[i] = square(over_distance[i]);
    }
    if (lamp->range < INFINITY)
        EACH_VECTOR (i, batch)
            in->strength[i] *= lamp_fade(lamp, distance2[i]);
    if (lamp->light.type == LIGHT_SPOT)
        EACH_VECTOR (i, batch)
            in->strength[i] *= lamp_cone(lamp, in->toward[i]);
}

INLINE void gather(v3 *light, v3 color, v3 reflected) { *light = v3_add(*light, v3_mul(reflected, color)); }

// (n.h)^shininess or (r.v)^shininess.
static void find_highlights(const Batch *batch, const Incidence *in, vfloat *highlights) {
    bool blinn = batch->material->shading == SHADING_BLINN_PHONG;
    float exponent = blinn ? batch->material->shininess / 2 : batch->material->shininess;
    EACH_VECTOR (i, batch) {
        vfloat n_dot_v = batch->surfaces[i].n_dot_v, n_dot_l = in->n_dot_l[i];
        highlights[i] = saturate(blinn ? square(positive(n_dot_v + n_dot_l)) / in->h2[i]
                                       : 2 * n_dot_l * n_dot_v - (0.5f * in->h2[i] - 1));
    }
    EACH_VECTOR (i, batch)
        highlights[i] = vlog2(highlights[i]) * exponent;
    EACH_VECTOR (i, batch)
        highlights[i] = vexp2(highlights[i]);
}

static void reflect_classic(Batch *batch, const Incidence *in) {
    const Material *material = batch->material;
    v3 color = v3_rgb(in->color), specular = v3_rgb(rgb_scale(material->specular_color, material->specular));
    bool shiny = material->shading != SHADING_LAMBERT && material->specular > 0;
    vfloat highlights[BATCH_VECTORS];
    if (shiny)
        find_highlights(batch, in, highlights);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat strength = keep(in->n_dot_l[i] > 0, in->strength[i]);
        v3 reflected = v3_scale(s->albedo, in->n_dot_l[i] * strength);
        gather(&s->light, color,
               shiny ? v3_add_scaled(reflected, specular, highlights[i] * strength) : reflected);
    }
}

static vfloat lobe_along_grain(const Surface *s, v3 view, v3 toward) {
    v3 across = v3_cross(s->normal, s->grain);
    vfloat alpha = alpha_of(s->roughness);
    return ggx_anisotropic(lerp(alpha, splat(1), square(s->anisotropy)), alpha,
                           (v3){v3_dot(view, s->grain), v3_dot(view, across), s->n_dot_v},
                           (v3){v3_dot(toward, s->grain), v3_dot(toward, across), v3_dot(toward, s->normal)});
}

static void reflect_pbr(Batch *batch, const Incidence *in) {
    vfloat grazing[BATCH_VECTORS], lobe[BATCH_VECTORS];
    EACH_VECTOR (i, batch)
        grazing[i] = schlick_weight(0.5f * vsqrt(in->h2[i]));
    if (batch->needs.anisotropy)
        EACH_VECTOR (i, batch)
            lobe[i] = lobe_along_grain(&batch->surfaces[i], batch->hits[i].view, in->toward[i]);
    else
        EACH_VECTOR (i, batch)
            lobe[i] = ggx(batch->surfaces[i].alpha2, batch->surfaces[i].view_term, batch->surfaces[i].n_dot_v,
                          in->n_dot_l[i], in->h2[i]);
    v3 color = v3_rgb(in->color);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat arriving = positive(in->n_dot_l[i]) * in->strength[i], specular = lobe[i] * arriving,
               at_f90 = specular * grazing[i];
        vfloat diffuse = arriving * (1 - lerp(s->dielectric_f0, s->dielectric_f90, grazing[i]));
        gather(&s->light, color,
               v3_add_scaled(v3_add_scaled(v3_all(s->f90 * at_f90), s->f0, specular - at_f90), s->diffuse,
                             diffuse));
    }
}

static void reflect_sheen(Batch *batch, const Incidence *in) {
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat n_dot_h2 = square(s->n_dot_v + in->n_dot_l[i]) / in->h2[i];
        vfloat lobe = sheen(alpha_of(s->sheen_roughness), vclamp(s->n_dot_v, 1e-4f, 1),
                            vclamp(in->n_dot_l[i], 1e-4f, 1), n_dot_h2);
        gather(&s->sheen_light, v3_rgb(in->color), v3_all(lobe * positive(in->n_dot_l[i]) * in->strength[i]));
    }
}

static void reflect_coat(Batch *batch, const Incidence *in) {
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        v3 view = batch->hits[i].view;
        vfloat alpha2 = square(alpha_of(s->coat_roughness)), n_dot_v = v3_dot(s->coat_normal, view),
               n_dot_l = v3_dot(s->coat_normal, in->toward[i]);
        vfloat lobe = ggx(alpha2, smith_term(alpha2, vabs(n_dot_v)), n_dot_v, n_dot_l, in->h2[i]);
        gather(&s->coat_light, v3_rgb(in->color),
               v3_all(lobe * schlick(splat(COAT_F0), vabs(n_dot_v)) * positive(n_dot_l) * in->strength[i]));
    }
}

typedef struct Extent {
    float low[3], high[3];
} Extent;

static Extent batch_extent(const Batch *batch) {
    v3 low = batch->hits[0].position, high = low;
    for (int i = 1; i < batch->count; i++)
        low = v3_min(low, batch->hits[i].position), high = v3_max(high, batch->hits[i].position);
    return (Extent){{lanes_min(low.x), lanes_min(low.y), lanes_min(low.z)},
                    {lanes_max(high.x), lanes_max(high.y), lanes_max(high.z)}};
}

static bool lamp_reaches(const Lamp *lamp, const Extent *extent) {
    float distance2 = 0;
    for (int k = 0; k < 3; k++) {
        float gap = lamp->position[k] - CLAMP(lamp->position[k], extent->low[k], extent->high[k]);
        distance2 += gap * gap;
    }
    return !(distance2 > 1.001f * lamp->range * lamp->range);
}

void batch_ready_lobes(Batch *batch) {
    if (batch->material->shading == SHADING_PBR)
        EACH_VECTOR (i, batch) {
            Surface *s = &batch->surfaces[i];
            s->alpha2 = square(alpha_of(s->roughness));
            s->view_term = smith_term(s->alpha2, vabs(s->n_dot_v));
        }
}

void batch_shine(const Batch *batch, const Lamp *lamp, Incidence *in) {
    in->color = lamp->color;
    (lamp->light.type == LIGHT_DIRECTIONAL ? shine_parallel : shine_from_point)(batch, lamp, in);
}

void batch_aim(const Batch *batch, Incidence *in) {
    EACH_VECTOR (i, batch)
        find_angles(batch, i, in->toward[i], in);
}

void batch_reflect(Batch *batch, const Incidence *in) {
    (batch->material->shading == SHADING_PBR ? reflect_pbr : reflect_classic)(batch, in);
    if (batch->needs.sheen)
        reflect_sheen(batch, in);
    if (batch->needs.coat)
        reflect_coat(batch, in);
}

void batch_light_direct(Batch *batch) {
    bool measured = false;
    if (batch->lamp_count)
        batch_ready_lobes(batch);
    Extent extent = {};
    for (uint32_t n = 0; n < batch->lamp_count; n++) {
        const Lamp *lamp = &batch->lighting->lamps[batch->lamps[n]];
        if (lamp->range < INFINITY) {
            if (!measured)
                extent = batch_extent(batch), measured = true;
            if (!lamp_reaches(lamp, &extent))
                continue;
        }
        Incidence in;
        batch_shine(batch, lamp, &in);
        if (lamp->shadow && batch->needs.shadows)
            batch_shadow(batch, lamp, in.n_dot_l, in.strength);
        else if (batch->needs.shadows && lamp_casts_by_rays(lamp))
            batch->lighting->shadow_by_rays(batch, lamp, &in);
        batch_reflect(batch, &in);
    }
    const Lamp *explained = batch->lighting->explained;
    if (explained && explained->shadow)
        batch_tint_by_map(batch, explained);
}
