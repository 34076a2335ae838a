#include "renderer/trace/hybrid.h"

#include "renderer/trace/lights.h"

enum { RAYS_TO_A_SIZED_LAMP = 32 };

void KERNEL(shadow_by_rays)(const Batch *batch, const Lamp *lamp, Incidence *light) {
    const vfloat *n_dot_l = light->n_dot_l;
    vfloat *lit = light->strength;
    int rays = lamp->radius > 0 ? RAYS_TO_A_SIZED_LAMP : 1;
    vfloat reached[BATCH_VECTORS] = {}, reach[BATCH_VECTORS], visible[BATCH_VECTORS];
    for (int ray = 0; ray < rays; ray++) {
        Pair u[BATCH_VECTORS];
        Incidence in;
        EACH_VECTOR (i, batch) {
            if (rays > 1)
                u[i] = sobol_pair(hash_words((vuint)batch->x[i]) + (vuint)batch->y[i], (vuint)splat_int(ray),
                                  USE_LAMP);
            visible[i] = keep((n_dot_l[i] > 0) & (lit[i] > 0), splat(1));
        }
        batch_sample_lamp(batch, lamp, rays > 1 ? u : NULL, &in, reach);
        batch_trace_shadows(batch->lighting->world, batch, in.toward, reach, true, visible);
        EACH_VECTOR (i, batch)
            reached[i] += visible[i];
    }
    EACH_VECTOR (i, batch)
        lit[i] *= reached[i] / (float)rays;
}
