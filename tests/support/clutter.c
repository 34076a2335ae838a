#include "tests/support/clutter.h"

#include "renderer/bvh/bvh.h"

Vec3 random_vector(Random *random, double reach) {
    double x = random_between(random, -reach, reach), y = random_between(random, -reach, reach);
    return (Vec3){x, y, random_between(random, -reach, reach)};
}

Affine random_placement(Random *random, double reach) {
    Vec3 factors = vec3_add(random_vector(random, 0.5), (Vec3){1, 1, random_bits(random) % 2 ? 1 : -1});
    Affine turn = affine_rotation(random_vector(random, 180)), scale = affine_scaling(factors),
           move = affine_translation(random_vector(random, reach)), shape = affine_multiply(&turn, &scale);
    return affine_multiply(&move, &shape);
}

const Mesh *random_triangles(const Stage *stage, Random *random, uint32_t count, double size) {
    float *positions = ARENA_ARRAY(stage->work->arena, float, (size_t)9 * count);
    require(positions);
    for (size_t i = 0; i < count; i++) {
        Vec3 centre = random_vector(random, 1);
        for (size_t k = 0; k < 3; k++)
            vec3_store(positions + 9 * i + 3 * k, vec3_add(centre, random_vector(random, size)));
    }
    Mesh *mesh = stage_mesh(stage, MESH_TRIANGLES, positions, 3 * count);
    require(mesh_finish(mesh, stage->work));
    return mesh;
}

Bvh stage_bvh(const Stage *stage, const TaskContext *work) {
    size_t count = stage->scene.instance_count;
    const Instance **instances = ARENA_ARRAY(work->arena, const Instance *, count);
    require(instances);
    for (size_t i = 0; i < count; i++)
        instances[i] = &stage->instances[i];
    Bvh bvh;
    require(bvh_create(&bvh, instances, count, NULL, work));
    return bvh;
}
