// The corners at each position of a mesh, and the rules by which their normals are blended (see normals.c).
#pragma once

#include "renderer/geometry/mesh.h"

constexpr double COS_CREASE = 0.8746;  // 29 degrees, so that a chamfer of 30 is sharp
constexpr double COS_TANGENT = 0.9613; // 16 degrees: a fillet's first facet turns by half a step
constexpr double COPLANAR = 7.6e-7;    // the squared distance of unit normals 0.05 degrees apart
constexpr double DOMINANT_SHARE = 0.8;
constexpr uint32_t NO_CORNER = UINT32_MAX;

typedef struct Fans {
    const Mesh *mesh;
    uint32_t *last, *previous; // lists of corners: the head of each position's, and the link of each corner
    float *normals;            // by vertex; 0 until one of its corners claims it
} Fans;

// How far the other two corners of a triangle are from a corner, by its place in the triangle.
static const int8_t TO_NEXT_CORNER[3] = {1, 1, -2}, TO_PREVIOUS_CORNER[3] = {2, -1, -1};

// Gives their normals to the short fans with no crease and no dominant plane: in a large mesh, nearly all.
// Moves the other positions to the front and counts them. Sets *curved if a fan was not flat.
typedef size_t PlainFanSmoother(const Fans *fans, uint32_t *positions, size_t count, bool *curved);
KERNEL_ENTRY(PlainFanSmoother, smooth_plain_fans);
