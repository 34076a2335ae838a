// Reads a material's factors and maps at each hit, and turns them into the terms of the glTF 2.0 BRDF.
#include "renderer/shade/batch.h"

// What clear glass keeps from the floor, roughly: it reflects some light and bends some aside.
constexpr float GLASS_SHADOW = 0.25f;

static void read_color(Batch *batch, MapSlot slot, Rgb factor, v3 *colors) {
    vquad texels[BATCH_VECTORS];
    bool mapped = batch_sample(batch, slot, TEXTURE_COLOR, texels);
    EACH_VECTOR (i, batch)
        colors[i] = mapped ? v3_mul(v3_rgb(factor), v3_of_quad(texels[i])) : v3_rgb(factor);
}

void batch_read_number(Batch *batch, MapSlot slot, Channel channel, float factor, vfloat *values) {
    vquad texels[BATCH_VECTORS];
    bool mapped = batch_sample(batch, slot, channel == ALPHA ? TEXTURE_ALPHA : TEXTURE_DATA, texels);
    EACH_VECTOR (i, batch)
        values[i] = !mapped ? splat(factor)
                            : factor * (channel == RED     ? texels[i].x
                                        : channel == GREEN ? texels[i].y
                                                           : texels[i].w);
}

static void read_opacity(Batch *batch) {
    const Material *material = batch->material;
    const Texture *separate = material->maps[MAP_OPACITY].texture;
    vfloat of_color[BATCH_VECTORS], of_map[BATCH_VECTORS];
    batch_read_number(batch, MAP_COLOR, ALPHA, material->opacity, of_color);
    batch_read_number(batch, MAP_OPACITY, separate && separate->translucent ? ALPHA : RED, 1, of_map);
    EACH_VECTOR (i, batch) {
        vfloat opacity = of_color[i] * of_map[i];
        batch->surfaces[i].opacity =
            saturate(batch->mesh->colors ? opacity * batch->hits[i].color.w : opacity);
    }
}

void batch_read_color(Batch *batch) {
    vquad texels[BATCH_VECTORS];
    bool mapped = batch->needs.color && batch_sample(batch, MAP_COLOR, TEXTURE_COLOR, texels);
    v3 factor = v3_rgb(batch->material->color);
    EACH_VECTOR (i, batch) {
        v3 albedo = mapped ? v3_mul(factor, v3_of_quad(texels[i])) : factor;
        batch->surfaces[i].albedo =
            batch->mesh->colors ? v3_mul(albedo, v3_of_quad(batch->hits[i].color)) : albedo;
        batch->surfaces[i].opacity = splat(1);
    }
    if (batch->needs.opacity)
        read_opacity(batch);
}

INLINE v3 mapped_normal(const Hit *hit, vquad texel, float scale) {
    v3 normal = v3_scale(hit->normal, 2 * texel.z - 1);
    normal = v3_add_scaled(normal, hit->tangent, (2 * texel.x - 1) * scale);
    return v3_unit(v3_add_scaled(normal, hit->bitangent, (2 * texel.y - 1) * scale));
}

void batch_read_normal(Batch *batch) {
    const Material *material = batch->material;
    vquad normals[BATCH_VECTORS], occlusions[BATCH_VECTORS];
    bool bumpy = batch_sample(batch, MAP_NORMAL, TEXTURE_DATA, normals);
    bool occluded = batch_sample(batch, MAP_OCCLUSION, TEXTURE_DATA, occlusions);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->normal = bumpy ? mapped_normal(&batch->hits[i], normals[i], material->normal_scale)
                          : batch->hits[i].normal;
        s->n_dot_v = v3_dot(s->normal, batch->hits[i].view);
        s->occlusion = occluded ? 1 + material->occlusion_strength * (occlusions[i].x - 1) : splat(1);
    }
    if (material->maps[MAP_BUMP].texture)
        batch_add_bumps(batch);
}

static void read_metallic_roughness(Batch *batch) {
    const Material *material = batch->material;
    vquad texels[BATCH_VECTORS];
    vfloat specular[BATCH_VECTORS];
    v3 tint[BATCH_VECTORS];
    float ratio = (material->ior - 1) / (material->ior + 1);
    bool mapped = batch_sample(batch, MAP_METALLIC_ROUGHNESS, TEXTURE_DATA, texels);
    batch_read_number(batch, MAP_SPECULAR, ALPHA, material->specular, specular);
    read_color(batch, MAP_SPECULAR_COLOR, rgb_scale(material->specular_color, ratio * ratio), tint);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat metallic = mapped ? material->metallic * texels[i].z : splat(material->metallic);
        v3 dielectric = v3_scale(v3_min(tint[i], v3_all(splat(1))), specular[i]);
        s->roughness = mapped ? material->roughness * texels[i].y : splat(material->roughness);
        s->diffuse = v3_scale(s->albedo, 1 - metallic);
        s->f0 = v3_lerp(dielectric, s->albedo, metallic);
        s->metallic = metallic, s->metal_f0 = s->albedo;
        s->f90 = lerp(specular[i], splat(1), metallic);
        s->dielectric_f0 = v3_peak(dielectric);
        s->dielectric_f90 = specular[i];
    }
}

static void read_specular_glossiness(Batch *batch) {
    vfloat glossiness[BATCH_VECTORS];
    v3 f0[BATCH_VECTORS];
    batch_read_number(batch, MAP_SPECULAR_COLOR, ALPHA, 1 - batch->material->roughness, glossiness);
    read_color(batch, MAP_SPECULAR_COLOR, batch->material->specular_color, f0);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->roughness = 1 - glossiness[i];
        s->diffuse = s->albedo;
        s->f0 = s->metal_f0 = v3_saturate(f0[i]);
        s->dielectric_f0 = v3_peak(s->f0);
        s->f90 = s->dielectric_f90 = s->metallic = splat(1);
    }
}

static void read_anisotropy(Batch *batch) {
    const Material *material = batch->material;
    vquad texels[BATCH_VECTORS];
    bool mapped = batch_sample(batch, MAP_ANISOTROPY, TEXTURE_DATA, texels);
    float cosine = cosf(material->anisotropy_rotation), sine = sinf(material->anisotropy_rotation);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat x = mapped ? 2 * texels[i].x - 1 : splat(1), y = mapped ? 2 * texels[i].y - 1 : splat(0);
        v3 grain = v3_add_scaled(v3_scale(batch->hits[i].tangent, cosine * x - sine * y),
                                 batch->hits[i].bitangent, sine * x + cosine * y);
        s->grain = v3_unit(v3_add_scaled(grain, s->normal, -v3_dot(grain, s->normal)));
        s->anisotropy = mapped ? material->anisotropy * texels[i].z : splat(material->anisotropy);
    }
}

static void read_sheen(Batch *batch) {
    v3 color[BATCH_VECTORS];
    vfloat roughness[BATCH_VECTORS];
    read_color(batch, MAP_SHEEN_COLOR, batch->material->sheen_color, color);
    batch_read_number(batch, MAP_SHEEN_ROUGHNESS, ALPHA, batch->material->sheen_roughness, roughness);
    EACH_VECTOR (i, batch)
        batch->surfaces[i].sheen_color = color[i], batch->surfaces[i].sheen_roughness = roughness[i];
}

static void read_coat(Batch *batch) {
    const Material *material = batch->material;
    vfloat coat[BATCH_VECTORS], roughness[BATCH_VECTORS];
    vquad normals[BATCH_VECTORS];
    batch_read_number(batch, MAP_CLEARCOAT, RED, material->clearcoat, coat);
    batch_read_number(batch, MAP_CLEARCOAT_ROUGHNESS, GREEN, material->clearcoat_roughness, roughness);
    bool bumpy = batch_sample(batch, MAP_CLEARCOAT_NORMAL, TEXTURE_DATA, normals);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->coat = coat[i], s->coat_roughness = roughness[i];
        s->coat_normal = bumpy ? mapped_normal(&batch->hits[i], normals[i], material->clearcoat_normal_scale)
                               : batch->hits[i].normal;
    }
}

// Beer's law.
v3 batch_attenuation(const Batch *batch, vfloat thickness) {
    const Material *material = batch->material;
    if (isinf(material->attenuation_distance) || material->thickness == 0)
        return v3_all(splat(1));
    vfloat lengths = thickness * (float)(1 / (view_scale(batch->view) * material->attenuation_distance));
    v3 color = v3_rgb(material->attenuation_color);
    return (v3){vpow(color.x, lengths), vpow(color.y, lengths), vpow(color.z, lengths)};
}

static void read_transmission(Batch *batch) {
    vfloat share[BATCH_VECTORS], thickness[BATCH_VECTORS];
    batch_read_number(batch, MAP_TRANSMISSION, RED, batch->material->transmission, share);
    batch_read_number(batch, MAP_THICKNESS, GREEN, batch->material->thickness * batch->size, thickness);
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        s->thickness = thickness[i];
        s->transmission = share[i] * (1 - s->metallic);
        s->transmitted = v3_mul(v3_scale(s->diffuse, share[i]),
                                batch_attenuation(batch, batch->needs.volume ? thickness[i] : splat(0)));
        s->albedo = v3_add_scaled(s->albedo, s->diffuse, -share[i]);
        s->diffuse = v3_scale(s->diffuse, 1 - share[i]);
    }
}

void batch_read_emission(Batch *batch) {
    v3 color[BATCH_VECTORS];
    read_color(batch, MAP_EMISSIVE, batch->material->emissive, color);
    EACH_VECTOR (i, batch)
        batch->surfaces[i].emitted = color[i];
}

void batch_read_material(Batch *batch) {
    const Material *material = batch->material;

    if (batch->needs.emission)
        batch_read_emission(batch);
    if (material->shading != SHADING_PBR)
        return;
    if (material->specular_glossiness)
        read_specular_glossiness(batch);
    else
        read_metallic_roughness(batch);

    if (material->iridescence > 0)
        batch_add_iridescence(batch);
    if (batch->needs.anisotropy)
        read_anisotropy(batch);
    if (batch->needs.sheen)
        read_sheen(batch);
    if (batch->needs.coat)
        read_coat(batch);
    if (batch->needs.transmission)
        read_transmission(batch);
}

Needs needs_of_material(const Instance *instance, bool lit) {
    const Material *material = instance->material;
    bool pbr = material->shading == SHADING_PBR;
    Needs needs = {.color = true, .lit = lit, .position = lit, .normal = lit};
    for (int slot = 0; slot < MAP_COUNT; slot++)
        needs.uv[material->maps[slot].uv_set] |= material->maps[slot].texture != NULL;
    if (!lit)
        return needs;
    needs.face = !instance->mesh->normals || material->frequency == FREQUENCY_FLAT;
    needs.emission = rgb_peak(material->emissive) > 0;
    needs.sheen = pbr && rgb_peak(material->sheen_color) > 0;
    needs.coat = pbr && material->clearcoat > 0;
    needs.anisotropy = pbr && material->anisotropy > 0;
    needs.transmission = needs.volume = material_transmits(material);
    needs.tangents = material->maps[MAP_NORMAL].texture || material->maps[MAP_BUMP].texture ||
                     needs.anisotropy || material->maps[MAP_CLEARCOAT_NORMAL].texture;
    return needs;
}

Needs needs_of_opacity(const Instance *instance) {
    if (instance->material->alpha_mode == ALPHA_OPAQUE)
        return (Needs){};
    Needs needs = needs_of_material(instance, false);
    needs.color = false, needs.opacity = true;
    return needs;
}

void batch_read_blocking(Batch *batch, bool glass_passes, vfloat *blocking) {
    const Material *material = batch->material;
    float passing = glass_passes && material_transmits(material)
                        ? material->transmission * (1 - GLASS_SHADOW) * MIN(rgb_luminance(material->color), 1)
                        : 0;
    batch_read_color(batch);
    EACH_VECTOR (i, batch) {
        vfloat opacity = batch->surfaces[i].opacity;
        blocking[i] = (material->alpha_mode == ALPHA_MASK ? keep(opacity >= material->alpha_cutoff, splat(1))
                                                          : opacity) *
                      (1 - passing);
    }
}
