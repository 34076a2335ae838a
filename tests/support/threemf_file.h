// The XML of small 3MF model parts, as string literals.
#pragma once

#include "tests/support/models.h"

#define MODEL_START(attributes)                                                                              \
    "<?xml version='1.0'?>\n<model "                                                                         \
    "xmlns='http://schemas.microsoft.com/3dmanufacturing/core/2015/02' " attributes ">"
#define OPEN MODEL_START("") "<resources>"
#define MODEL_BODY(resources, build) "<resources>" resources "</resources><build>" build "</build></model>"
#define MODEL(resources, build) MODEL_START("") MODEL_BODY(resources, build)
#define ROOT_PART "3D/3dmodel.model"

// A right triangle of area 2, with the corners (0, 0), (2, 0) and (0, 2).
#define TRIANGLE_MESH(properties)                                                                            \
    "<mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='2' y='0' z='0'/><vertex z='0' y='2' x='0'/>"      \
    "</vertices><triangles><triangle v1='0' v2='1' v3='2' " properties "/></triangles></mesh>"
#define TRIANGLE(attributes, properties) "<object " attributes ">" TRIANGLE_MESH(properties) "</object>"
#define ITEM "<item objectid='1'/>"

// Group 7 is red and blue; group 8 is green with alpha 0x80, and 0x102030.
#define COLORS                                                                                               \
    "<basematerials id='7'><base name='PLA' displaycolor='#FF000000'/><base displaycolor='#0000ff'/>"        \
    "</basematerials><m:colorgroup id='8'><m:color color='#00FF0080'/><m:color "                             \
    "color='#102030'/></m:colorgroup>"

// Returns whether every directed edge has an opposite one between the same positions, in any part.
bool model_is_closed(const Model *model, Arena *arena);
