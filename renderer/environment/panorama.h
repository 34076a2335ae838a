// The surroundings as an equirectangular image: u = 0.5 + atan2(z, x) / 2 pi, v = acos(y) / pi.
#pragma once

#include "renderer/base/vec.h"
#include "renderer/environment/environment.h"

// In a coarser panorama the narrowest lobes would show single pixels.
enum { PANORAMA_MIN_WIDTH = 256, PANORAMA_MIN_HEIGHT = 128, PANORAMA_MAX_WIDTH = 2048 };

typedef Rgb Radiance(const void *context, Vec3 direction);

// Fills in an image that has only its size. A pixel is the mean of `samples` by `samples` directions.
[[nodiscard]] bool panorama_paint(HdrImage *panorama, int samples, Radiance *radiance, const void *context,
                                  const TaskContext *work);

// The image itself if it is a large enough panorama, else a copy in the work's arena.
[[nodiscard]] bool panorama_from_image(const HdrImage *image, EnvironmentLayout layout,
                                       const TaskContext *work, HdrImage *panorama);

// For each of `count` equal columns, the unit vector in the plane y = 0 through its middle.
[[nodiscard]] Vec3 *panorama_headings(int count, Arena *arena);

typedef struct Parallel {
    double height, radius;
} Parallel;

// The circle through the middle of row `y` of `count`.
static inline Parallel panorama_parallel(int y, int count) {
    double angle = M_PI * (y + 0.5) / count;
    return (Parallel){cos(angle), sin(angle)};
}

static inline Vec3 panorama_direction(Parallel parallel, Vec3 heading) {
    return (Vec3){heading.x * parallel.radius, parallel.height, heading.z * parallel.radius};
}
