// The beam lattice extension: conical frustums between an object's vertices, and spheres on them.
#pragma once

#include "api/import/3mf/document.h"

typedef struct Beam {
    uint32_t vertices[2];
    double radii[2];
    bool has_butt_cap[2];  // the end is flat; any other end is closed by its joint
    Properties properties; // one entry for each end
} Beam;

// The spheres on a vertex. Only the larger is tessellated.
typedef struct LatticeJoint {
    double cap_radius, ball_radius; // 0 if absent
    Properties cap_properties, ball_properties;
} LatticeJoint;

typedef struct Lattice {
    List beams;
    LatticeJoint *joints;
    size_t joint_count;

    // Defaults for the beams and balls.
    double radius, ball_radius, min_length;
    bool has_butt_caps, has_all_balls;
    Properties properties;
} Lattice;

// Appends `object->lattice` to the object's mesh, and adds the new triangles to `*triangle_count`. On
// failure, returns false and sets the import's problem.
[[nodiscard]] bool lattice_tessellate(const Import *import, Object *object, uint64_t *triangle_count);
