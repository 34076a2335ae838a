// Simple solids around a body. Each holds all its vertices, those of lines and points too.
#pragma once

#include "renderer/collide/body.h"

typedef enum VolumeKind {
    VOLUME_AABB,
    VOLUME_SPHERE,
    VOLUME_OBB,
    VOLUME_K_DOP,
    VOLUME_CAPSULE,
    VOLUME_KIND_COUNT
} VolumeKind;

// The 26-DOP has a pair of planes across each axis, face diagonal and long diagonal of a cube.
enum { DOP_SLABS = 13 };
extern const Vec3 DOP_DIRECTIONS[DOP_SLABS]; // their parts are -1, 0 or 1

typedef struct Slab {
    double low, high; // dot products with the direction
} Slab;

typedef struct OrientedBox {
    Vec3 centre, axes[3]; // the axes have length 1 and are right-handed
    double half[3];
} OrientedBox;

// A sphere is one whose ends are the same.
typedef struct Capsule {
    Vec3 ends[2];
    double radius;
} Capsule;

typedef struct Volume {
    VolumeKind kind;
    Box box;      // around the volume, and for an AABB that itself; empty if the body is
    double slack; // how far rounding may have left a vertex outside
    union {
        Slab slabs[DOP_SLABS];
        struct {
            OrientedBox oriented; // a capsule has one too
            Capsule capsule;
        };
    };
} Volume;

// The AABB and the k-DOP are the least there are; the others are near it. False if the work was stopped.
[[nodiscard]] bool volume_fit(Volume *volume, VolumeKind kind, const Body *body, const TaskContext *work);
// One of the same kind as a known volume, which is moved into place if this body is a copy of that one.
[[nodiscard]] bool volume_fit_like(Volume *volume, const Body *body, const Volume *known,
                                   const Body *known_body, const TaskContext *work);

// Two of one kind. They are solid, and touching counts.
bool volumes_overlap(const Volume *a, const Volume *b);

// The volume's box with its slack.
Box volume_reach(const Volume *volume);
