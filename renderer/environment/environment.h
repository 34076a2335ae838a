// Light from all directions, prefiltered for the split-sum approximation (Karis 2013).
//
// Maps are octahedral. A direction d, divided by |x| + |y| + |z|, lies at (s, t) = (x, z) if y >= 0, and else
// at ((1 - |z|) sign x, (1 - |x|) sign z). In a level n texels wide, texel (i, j) holds the direction at
// s = 2 i / (n - 1) - 1 and t = 2 j / (n - 1) - 1. Edge texels thus lie on the folds, and there is no seam.
#pragma once

#include "renderer/base/color.h"
#include "renderer/image/image.h"
#include "renderer/texture/mipmap.h"

enum { ENVIRONMENT_LEVELS = 11 };

typedef enum EnvironmentLayout {
    ENVIRONMENT_EQUIRECTANGULAR, // u = 0.5 + atan2(z, x) / 2 pi, v = acos(y) / pi
    ENVIRONMENT_CUBE,            // six faces as a cross or a strip, told apart by the image's proportions
    ENVIRONMENT_SPHERE,          // a mirror ball seen from +Z
} EnvironmentLayout;

// A cube must be 4:3, 3:4, 6:1 or 1:6. Its faces are seen from inside, unmirrored: a strip runs +X, -X, +Y,
// -Y, front, back, and the front, which is the middle of a cross, lies toward -Z.
bool environment_layout_fits(EnvironmentLayout layout, int width, int height);

typedef struct Environment {
    // TEXEL_RGB9E5. Level k is the light convolved with the GGX lobe of roughness k / 10, for n = v = r.
    // So level 0 is the mirror image and the background, and the last level is the irradiance over pi.
    Mipmap radiance;
    // TEXEL_RGB10, one level n wide. Texel (i, j) is for sqrt(n.v) = i / (n - 1) and roughness j / (n - 1).
    // The GGX lobe reflects f0 * red + f90 * green of a white surround, and the sheen lobe blue.
    Mipmap albedo;
    Rgb average; // radiance over the whole sphere
} Environment;

// Both build in the work's arena, and return NULL if the work was stopped or memory was refused. The image
// must fit its layout.
[[nodiscard]] const Environment *environment_create(const HdrImage *image, EnvironmentLayout layout,
                                                    const TaskContext *work);
// Only its albedo table, for a tracer whose scene has no environment.
[[nodiscard]] const Environment *environment_create_dark(const TaskContext *work);
// The built-in studio, arranged for a camera that looks from +Z.
[[nodiscard]] const Environment *environment_create_studio(const TaskContext *work);
