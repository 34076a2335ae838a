// Whitted's method (1980): the rasterizer's own lighting at each hit with exact shadows, and a ray for the
// mirror image and one for what is refracted. Nothing is left to chance, so there is no noise.
#include "renderer/shade/layers.h"
#include "renderer/trace/paths.h"

// From this roughness on a reflection is all the environment's, and no ray is sent.
constexpr float MIRROR_ROUGHNESS = 0.4f;
// A ray that could change its pixel by less than this is not sent.
constexpr float FAINTEST = 1.0f / 512;

typedef struct Branch {
    v3 direction, weight;
} Branch;

// `optional` rays are sent only while they leave room for the others.
static void send_on(Tracer *tracer, const Batch *batch, const Arrival *arrivals, const Branch *branches,
                    int32_t flags, bool optional) {
    EACH_VECTOR (i, batch) {
        Arrival path = arrivals[i];
        path.throughput = v3_mul(path.throughput, branches[i].weight);
        vint going = path.live & (path.history < tracer->scene->tracing.bounces * PATH_BOUNCE) &
                     (v3_peak(path.throughput) > FAINTEST);
        for (unsigned lanes = optional ? mask_bits(going) : 0; lanes;) {
            going[take_bit(&lanes)] = -(tracer->spare_paths > 0);
            tracer->spare_paths -= tracer->spare_paths > 0;
        }
        path.history = (path.history | flags) + PATH_BOUNCE;
        path.density = path.distance = splat(0);
        tracer_send(tracer, leaving_point(batch, i, branches[i].direction), branches[i].direction, &path,
                    going);
    }
}

static void send_rays(Tracer *tracer, Batch *batch, const Arrival *arrivals) {
    Branch mirrored[BATCH_VECTORS], reflected[BATCH_VECTORS], refracted[BATCH_VECTORS];
    bool glass = batch->needs.transmission;
    EACH_VECTOR (i, batch) {
        Surface *s = &batch->surfaces[i];
        vfloat sharp = keep(arrivals[i].history < tracer->scene->tracing.bounces * PATH_BOUNCE,
                            1 - smoothstep(s->roughness / MIRROR_ROUGHNESS));
        mirrored[i] = (Branch){v3_mirror(batch->hits[i].view, s->normal), v3_scale(s->mirrored, sharp)};
        s->mirrored = v3_sub(s->mirrored, mirrored[i].weight);
        if (!glass)
            continue;
        vfloat fresnel;
        v3 through = glass_direction(batch, i, s->normal, &fresnel), weight = glass_weight(batch, i);
        // Where all is reflected, that is the ray which must not be lost.
        vint total = fresnel >= 1;
        fresnel = keep(~total, fresnel);
        reflected[i] = (Branch){mirrored[i].direction, v3_scale(weight, fresnel)};
        refracted[i] =
            (Branch){v3_pick(total, mirrored[i].direction, through), v3_scale(weight, 1 - fresnel)};
    }
    send_on(tracer, batch, arrivals, mirrored, PATH_REFLECTED, glass || batch->needs.opacity);
    if (glass) {
        send_on(tracer, batch, arrivals, refracted, 0, false);
        send_on(tracer, batch, arrivals, reflected, 0, true);
    }
}

void scatter_whitted(Tracer *tracer, Batch *batch, Arrival *arrivals) {
    if (batch->material->shading == SHADING_PBR || material_mirrors(batch->material))
        send_rays(tracer, batch, arrivals);
    batch_light_ambient(batch);
    EACH_VECTOR (i, batch)
        tracer_gather(tracer, &arrivals[i], stack_layers(&batch->needs, &batch->surfaces[i]));
    tracer_gather_lamps(tracer, batch, arrivals, false);
}
