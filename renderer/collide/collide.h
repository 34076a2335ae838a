// Which of a scene's objects touch, and which one a moving object touches first. Objects are numbered from 0.
#pragma once

#include "renderer/collide/contact.h"
#include "renderer/collide/volume.h"

typedef struct CollisionWorld {
    const Scene *scene;
    const Body *bodies;
    const Bvh *bvh; // over the scene's instances; needed only to compare meshes
} CollisionWorld;

// In all three, `volumes` has one for each object that takes part, or is NULL to compare the meshes. A mesh
// is only a surface, so one that lies wholly inside another does not touch it. Results are incomplete if the
// work is stopped.

[[nodiscard]] bool world_collide(const CollisionWorld *world, const Volume *volumes, uint32_t a, uint32_t b,
                                 const TaskContext *work);

typedef struct Pairs {
    uint32_t (*objects)[2]; // in order, each with the lesser first; NULL if there are too many
    size_t count;           // then some number above the most that were asked for
} Pairs;

// In the work's arena. False if the work was stopped or memory was refused.
[[nodiscard]] bool world_collide_all(const CollisionWorld *world, const Volume *volumes, size_t most,
                                     const TaskContext *work, Pairs *pairs);

typedef struct Impact {
    Contact contact;
    uint32_t object;
} Impact;

// By meshes, with all other objects standing still.
Impact world_sweep(const CollisionWorld *world, uint32_t object, Vec3 motion, const TaskContext *work);
