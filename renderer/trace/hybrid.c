#include "renderer/trace/hybrid.h"

bool lighting_add_rays(Lighting *lighting, const Scene *scene, const View *view, const DrawList *draws,
                       const TaskContext *work) {
    bool shadows = false;
    for (uint32_t i = 0; i < lighting->lamp_count; i++)
        shadows |= lamp_casts_by_rays(&lighting->lamps[i]);
    if (!shadows && scene->occlusion.method != OCCLUSION_RAY_TRACED)
        return true;
    lighting->world = world_create(view, draws, lighting, scene->derived, work);
    lighting->shadow_by_rays = KERNEL_FOR(work->isa, shadow_by_rays);
    lighting->shadows |= shadows;
    return lighting->world;
}
