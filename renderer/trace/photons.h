// Photon maps (Jensen 1996): light is followed from its sources, and kept where it lands in k-d trees.
#pragma once

#include "renderer/trace/world.h"

// Glass, and metal up to this roughness, focus light. Photons pass over them to the surfaces that spread it.
constexpr float FOCUSING_ROUGHNESS = 0.35f;

typedef struct Photon {
    float position[3], normal[3];
    Rgb power; // over pi, so that its density times an albedo is a radiance
    int axis;  // that it splits its part of the tree along
} Photon;

typedef struct PhotonList {
    Photon *items;
    size_t count, capacity;
    Arena *arena;
    bool caustic; // keeps only those that reach a spreading surface by way of focusing ones alone
} PhotonList;

// A balanced k-d tree: the middle of each range splits it.
typedef struct PhotonTree {
    Photon *photons;
    size_t count;
    float radius; // the farthest that an estimate looks
} PhotonTree;

typedef struct PhotonMaps {
    PhotonTree caustic;
    PhotonTree global; // some of the photons, each with the irradiance there in place of its power
} PhotonMaps;

// In the work's arena. NULL if the work was stopped or memory was refused.
[[nodiscard]] const PhotonMaps *photon_maps_create(const World *world, const Scene *scene,
                                                   const TaskContext *work);

// The irradiance over pi.
Rgb photons_global(const PhotonMaps *maps, Vec3 position, Vec3 normal);
Rgb photons_caustic(const PhotonMaps *maps, Vec3 position, Vec3 normal);

// The steps of making them.

[[nodiscard]] bool photon_tree_build(PhotonTree *tree, const TaskContext *work);
Rgb photon_tree_estimate(const PhotonTree *tree, Vec3 position, Vec3 normal);

typedef enum SourceKind { SOURCE_LAMP, SOURCE_SKY, SOURCE_AMBIENT, SOURCE_EMITTERS } SourceKind;

// Some photons of one source, aimed at a sphere.
typedef struct Volley {
    SourceKind kind;
    const Lamp *lamp;
    Vec3 centre;
    double radius, distance;           // and from how far off those start that come from infinity
    uint32_t key, first, count, total; // these and all of the source's
    PhotonList landed;
} Volley;

// Lands the volley's photons, with a tracer from `scratch`.
typedef void PhotonShooter(const World *world, const Scene *scene, Volley *volley, Arena *scratch,
                           const TaskContext *work);
KERNEL_ENTRY(PhotonShooter, photons_shoot);
