#include "renderer/trace/lights.h"

#include "renderer/shade/filter.h"

// The point of the octahedron at a place on its map. Its length cubed is the map's area for a unit of solid
// angle.
INLINE v3 octahedron_point(vfloat s, vfloat t) {
    vfloat x = 2 * s - 1, z = 2 * t - 1, y = 1 - vabs(x) - vabs(z), fold = positive(-y);
    return (v3){x - vflip(fold, x), y, z - vflip(fold, z)};
}

INLINE vfloat length_cubed(v3 v) { return v3_dot(v, v) * vsqrt(v3_dot(v, v)); }

// The first blurred level is wide enough that a sun cannot fall between the four points taken in a cell.
void KERNEL(sky_weigh)(const Lighting *lighting, Sky *sky) {
    float least = 0.05f * rgb_luminance(lighting->environment->average);
    for (int row = 0; row < SKY_CELLS; row++)
        for (int column = 0; column < SKY_CELLS; column += LANES) {
            vfloat weight = splat(0);
            for (int k = 0; k < 4; k++) {
                v3 p = octahedron_point((to_float(lane_numbers() + column) + (k & 1 ? 0.75f : 0.25f)) /
                                            SKY_CELLS,
                                        splat((row + (k & 2 ? 0.75f : 0.25f)) / SKY_CELLS));
                weight +=
                    (v3_luminance(environment_level(lighting->environment, 1, p)) + least) / length_cubed(p);
            }
            vfloat_store(sky->columns[row].sums + column, weight);
        }
}

v3 sky_radiance(const Lighting *lighting, v3 direction) {
    v3 light =
        environment_level(lighting->environment, 0, rows_direction(&lighting->to_environment, direction));
    return v3_scale(light, splat(lighting->environment_intensity));
}

v3 sky_sample(const World *world, Pair u) {
    float s[LANES], t[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        float down = u.a[lane], across = u.b[lane];
        uint32_t row = distribution_pick(world->sky->rows, &down),
                 column = distribution_pick(world->sky->columns[row], &across);
        s[lane] = (column + across) / SKY_CELLS, t[lane] = (row + down) / SKY_CELLS;
    }
    v3 p = v3_unit(octahedron_point(vfloat_load(s), vfloat_load(t)));
    const float (*m)[4] = world->lighting->to_environment.m;
    return from_basis(&(Basis){v3_splat(m[0]), v3_splat(m[1]), v3_splat(m[2])}, p);
}

vfloat sky_density(const World *world, v3 direction) {
    vfloat s, t;
    octahedral(rows_direction(&world->lighting->to_environment, direction), &s, &t);
    vint columns = to_int(vclamp(s * SKY_CELLS, 0, SKY_CELLS - 1)),
         rows = to_int(vclamp(t * SKY_CELLS, 0, SKY_CELLS - 1));
    float chance[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const float *row = world->sky->rows.sums + rows[lane],
                    *cell = world->sky->columns[rows[lane]].sums + columns[lane];
        chance[lane] = (row[1] - row[0]) * (cell[1] - cell[0]);
    }
    return vfloat_load(chance) * length_cubed(octahedron_point(s, t)) *
           (float)(M_PI * SKY_CELLS * SKY_CELLS / 4);
}

static Needs needs_of_glow(const Instance *instance) {
    Needs needs = needs_of_opacity(instance);
    needs.position = needs.face = true;
    needs.uv[instance->material->maps[MAP_EMISSIVE].uv_set] |=
        instance->material->maps[MAP_EMISSIVE].texture != NULL;
    return needs;
}

typedef struct Glowing {
    const World *world;
    Glows *glows;
} Glowing;

static void read_glows(Batch *batch, const Members *members, void *context) {
    const Glowing *glowing = context;
    Glows *glows = glowing->glows;
    vfloat present[BATCH_VECTORS];
    batch_read_blocking(batch, false, present);
    batch_read_emission(batch);
    EACH_VECTOR (i, batch) {
        for (size_t k = 0; k < glowing->world->draws->section_count; k++)
            present[i] =
                keep(row_point(glowing->world->sections[k], batch->hits[i].position) >= 0, present[i]);
        batch->surfaces[i].emitted = v3_scale(batch->surfaces[i].emitted, present[i]);
    }
    float chance = emitter_brightness(batch->instance) / glowing->world->emitters.power;
    for (uint32_t n = 0; n < members->count; n++) {
        uint32_t i = members->rays[n] / LANES, lane = members->rays[n] % LANES;
        set_lane(&glows->position[i], lane, lane_vec3(&batch->hits[n / LANES].position, n % LANES));
        set_lane(&glows->normal[i], lane, lane_vec3(&batch->hits[n / LANES].face, n % LANES));
        set_lane(&glows->emitted[i], lane, lane_vec3(&batch->surfaces[n / LANES].emitted, n % LANES));
        glows->two_sided[i][lane] = batch->material->double_sided, glows->chance[i][lane] = chance;
    }
}

void emitters_sample(const World *world, const Pair *u, int vectors, Glows *glows) {
    static const Ray unused[BATCH_SIZE];
    RayHit points[BATCH_SIZE];
    uint64_t keys[2 * BATCH_SIZE];
    int count = 0;
    do {
        float a = u[count / LANES].a[count % LANES], b = u[count / LANES].b[count % LANES];
        Emitter emitter = world->emitters.triangles[distribution_pick(world->emitters.choice, &a)];
        float root = sqrtf(a);
        points[count] = (RayHit){
            .instance = emitter.instance, .primitive = emitter.primitive, .u = root * (1 - b), .v = root * b};
    } while (++count < vectors * LANES);
    world_shade_hits(world, unused, points, count, keys,
                     &(HitShader){needs_of_glow, read_glows, &(Glowing){world, glows}});
}

// A lamp with a size is a disc that faces whoever looks at it.
void batch_sample_lamp(const Batch *batch, const Lamp *lamp, const Pair *u, Incidence *in, vfloat *reach) {
    bool parallel = lamp->light.type == LIGHT_DIRECTIONAL;
    batch_shine(batch, lamp, in);
    EACH_VECTOR (i, batch)
        reach[i] = parallel
                       ? splat(FAR_AWAY)
                       : v3_dot(v3_sub(v3_splat(lamp->position), batch->hits[i].position), in->toward[i]);
    if (!u || !(lamp->radius > 0))
        return;
    EACH_VECTOR (i, batch) {
        Basis basis = basis_around(in->toward[i]);
        v3 aside = v3_scale(on_disc(u[i]), parallel ? splat(lamp->radius) : lamp->radius / reach[i]);
        in->toward[i] = v3_unit(v3_add(in->toward[i], from_basis(&basis, aside)));
    }
    batch_aim(batch, in);
}
