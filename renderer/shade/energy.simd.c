// How a surface shares out the light that falls on it from all around.
#include "renderer/shade/batch.h"
#include "renderer/shade/brdf.h"
#include "renderer/shade/filter.h"

// What a lobe reflects of a white surround: x times f0 plus y times f90 for GGX, and z for sheen.
INLINE v3 lobe_albedo(const Environment *environment, vfloat n_dot_v, vfloat roughness) {
    const Mipmap *table = &environment->albedo;
    return v3_of_quad(
        read_edge_to_edge(TEXEL_RGB10, table, level_for_all(table, 0), vsqrt(vabs(n_dot_v)), roughness));
}

// What a lobe reflects after one bounce among its microfacets.
INLINE vfloat single_scattering(v3 albedo, vfloat f0, vfloat f90) { return f0 * albedo.x + f90 * albedo.y; }

// And after more (Fdez-Aguera 2019). It is not linear in f0, so metal and dielectric each have their own.
INLINE vfloat multiple_scattering(v3 albedo, vfloat f0, vfloat f90) {
    vfloat again = positive(1 - albedo.x - albedo.y) * lerp(f0, f90, splat(1.0f / 21));
    return single_scattering(albedo, f0, f90) * again / (1 - again);
}

static void share_base(Batch *batch, const Environment *environment) {
    v3 albedos[BATCH_VECTORS];
    EACH_VECTOR (i, batch)
        albedos[i] = lobe_albedo(environment, batch->surfaces[i].n_dot_v, batch->surfaces[i].roughness);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        v3 albedo = albedos[i],
           multiple = v3_all(multiple_scattering(albedo, s->dielectric_f0, s->dielectric_f90));
        s->mirrored = v3_add_scaled(v3_all(s->f90 * albedo.y), s->f0, albedo.x);
        s->passing = 1 - single_scattering(albedo, s->dielectric_f0, s->dielectric_f90) - multiple.x;
        if (any(s->metallic > 0)) {
            v3 of_metal = {multiple_scattering(albedo, s->metal_f0.x, splat(1)),
                           multiple_scattering(albedo, s->metal_f0.y, splat(1)),
                           multiple_scattering(albedo, s->metal_f0.z, splat(1))};
            multiple = v3_pick(s->metallic > 0, v3_lerp(multiple, of_metal, s->metallic), multiple);
        }
        s->spread = v3_add_scaled(multiple, s->diffuse, s->passing);
    }
}

static void share_by_table(Batch *batch, const Environment *environment) {
    share_base(batch, environment);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        if (batch->needs.sheen)
            s->sheen_albedo = lobe_albedo(environment, s->n_dot_v, s->sheen_roughness).z;
        if (batch->needs.coat)
            s->coat_albedo = single_scattering(
                lobe_albedo(environment, v3_dot(s->coat_normal, batch->hits[i].view), s->coat_roughness),
                splat(COAT_F0), splat(1));
    }
}

// Only what the outer layers keep from those beneath, as if they were smooth.
static void share_by_fresnel(Batch *batch) {
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->passing = 1 - lerp(s->dielectric_f0, s->dielectric_f90, schlick_weight(vabs(s->n_dot_v)));
        s->sheen_albedo = splat(0);
        if (batch->needs.coat)
            s->coat_albedo = schlick(splat(COAT_F0), vabs(v3_dot(s->coat_normal, batch->hits[i].view)));
    }
}

// What a Phong model mirrors is taken from its diffuse colour, for lamps too.
static void share_classic(Batch *batch) {
    const Material *material = batch->material;
    float share = material_mirrors(material) ? material->reflectivity : 0;
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->spread = s->albedo = v3_scale(s->albedo, splat(1 - share));
        s->mirrored = v3_rgb(rgb_scale(material->specular_color, share));
        s->roughness = splat(0);
    }
}

void batch_share_energy(Batch *batch, const Environment *table) {
    const Needs *needs = &batch->needs;
    if (batch->material->shading != SHADING_PBR) {
        if (table || material_mirrors(batch->material))
            share_classic(batch);
    } else if (table) {
        share_by_table(batch, table);
    } else if (needs->sheen || needs->coat || needs->transmission) {
        share_by_fresnel(batch);
    }
}
