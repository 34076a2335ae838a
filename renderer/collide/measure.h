// The area and the volume of a body.
#pragma once

#include "renderer/collide/body.h"

typedef struct Measures {
    uint64_t triangles;
    double area;
    bool watertight;        // it has triangles, and each edge is met as often one way as the other
    double volume;          // NAN unless it is watertight
    double volume_estimate; // `volume`, or else the volume with each hole capped; 0 without triangles
} Measures;

// The result is incomplete if the work was cancelled, or if an allocation failed, which fails its arena.
Measures body_measure(const Body *body, const TaskContext *work);
