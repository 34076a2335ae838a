#include "renderer/pass/antialias.h"

#include "renderer/post/smoothing.h"

// The rotated grid of MSAA, in an order in which each half is a pattern of its own.
static const SamplePoint ROTATED_GRID[] = {{160, 32}, {96, 224}, {32, 96}, {224, 160}};
// A lattice with one sample in each of 16 rows and columns.
static const SamplePoint ROOKS[] = {{8, 56},    {24, 168},  {40, 24},   {56, 136}, {72, 248},  {88, 104},
                                    {104, 216}, {120, 72},  {136, 184}, {152, 40}, {168, 152}, {184, 8},
                                    {200, 120}, {216, 232}, {232, 88},  {248, 200}};
// The centre and a corner. With its neighbours' corners, a tent gives them a half and four eighths.
static const SamplePoint QUINCUNX[] = {{128, 128}, {0, 0}};
// Halton's sequence in bases 2 and 3, moved so that its mean is the pixel's centre.
static const SamplePoint HALTON[] = {{8, 12},   {136, 97},  {72, 183},  {200, 40}, {40, 126}, {168, 211},
                                     {104, 69}, {232, 154}, {24, 240},  {152, 21}, {88, 107}, {216, 192},
                                     {56, 50},  {184, 135}, {120, 221}, {248, 78}};

const AntialiasMode *antialias_mode(Antialias antialias) {
    static const AntialiasMode modes[ANTIALIAS_COUNT] = {
        [ANTIALIAS_NONE] = {.frames = 1, .samples = 1},
        [ANTIALIAS_MSAA2] = {.frames = 1, .samples = 2},
        [ANTIALIAS_MSAA4] = {.frames = 1, .samples = 4},
        [ANTIALIAS_MSAA8] = {.frames = 1, .samples = 8},
        [ANTIALIAS_SSAA4] = {.frames = 4, .samples = 1, .points = ROTATED_GRID},
        [ANTIALIAS_SSAA16] = {.frames = 16, .samples = 1, .points = ROOKS},
        [ANTIALIAS_CSAA] = {.frames = 1, .samples = 8, .stored = 4},
        [ANTIALIAS_QUINCUNX] = {.frames = 1, .samples = 2, .points = QUINCUNX, .tent = 1},
        [ANTIALIAS_CFAA] = {.frames = 1, .samples = 4, .tent = 1},
        [ANTIALIAS_MFAA] = {.frames = 2, .samples = 2, .points = ROTATED_GRID},
        [ANTIALIAS_TAA] = {.frames = 16, .samples = 1, .points = HALTON, .tent = 0.85f},
        [ANTIALIAS_FXAA] = {.frames = 1, .samples = 1, .post = fxaa_apply},
        [ANTIALIAS_MLAA] = {.frames = 1, .samples = 1, .post = mlaa_apply},
    };
    return &modes[antialias];
}
