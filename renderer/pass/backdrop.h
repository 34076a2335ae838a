// What lies behind all surfaces: the background, and the ground's shadow on it.
#pragma once

#include "renderer/base/simd_math.h"
#include "renderer/pass/color.h"

// The premultiplied background colour. It is the whole backdrop wherever backdrop_row gives false.
vquad backdrop_plain(const ColorPass *pass) PER_ISA(backdrop_plain);

// Premultiplied, for the `count` vectors of pixels from (x, y) on. False, with nothing written, if it is
// plain there.
bool backdrop_row(const ColorPass *pass, const View *view, int x, int y, int count, vquad *colors)
    PER_ISA(backdrop_row);
