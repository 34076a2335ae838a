// The colours in which the passes that explain a frame show a small number.
#pragma once

#include "renderer/base/simd.h"

// 0 is black, 1 to 7 are blue, cyan, green, yellow, orange, red and magenta, and all from 8 on is white.
INLINE float4 heat_color(int number) {
    static const float4 colors[] = {{0, 0, 0, 1}, {0, 0, 1, 1}, {0, 1, 1, 1},
                                    {0, 1, 0, 1}, {1, 1, 0, 1}, {1, 0.2159f, 0, 1},
                                    {1, 0, 0, 1}, {1, 0, 1, 1}, {1, 1, 1, 1}};
    return colors[number < 8 ? number : 8];
}
