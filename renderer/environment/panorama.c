#include "renderer/environment/panorama.h"

#include <string.h>

Vec3 *panorama_headings(int count, Arena *arena) {
    Vec3 *headings = ARENA_ARRAY(arena, Vec3, count);
    for (int x = 0; headings && x < count; x++) {
        double angle = 2 * M_PI * ((x + 0.5) / count - 0.5);
        headings[x] = (Vec3){cos(angle), 0, sin(angle)};
    }
    return headings;
}

typedef struct Painting {
    const HdrImage *panorama;
    int samples;
    Radiance *radiance;
    const void *context;
    const Vec3 *headings;
} Painting;

static void paint_row(void *context, size_t y, unsigned) {
    const Painting *job = context;
    int width = job->panorama->width, samples = job->samples;
    Rgb *row = memset((Rgb *)job->panorama->pixels + y * width, 0, width * sizeof(Rgb));
    float weight = 1.0f / (samples * samples);
    for (int j = 0; j < samples; j++) {
        Parallel parallel = panorama_parallel(y * samples + j, job->panorama->height * samples);
        for (int x = 0; x < width; x++)
            for (int i = 0; i < samples; i++) {
                Vec3 direction = panorama_direction(parallel, job->headings[x * samples + i]);
                row[x] = rgb_add(row[x], rgb_scale(job->radiance(job->context, direction), weight));
            }
    }
}

bool panorama_paint(HdrImage *panorama, int samples, Radiance *radiance, const void *context,
                    const TaskContext *work) {
    panorama->pixels = arena_alloc(work->arena, (size_t)panorama->width * panorama->height, sizeof(Rgb));
    Painting job = {panorama, samples, radiance, context,
                    panorama_headings(panorama->width * samples, work->arena)};
    return panorama->pixels && job.headings && parallel_for(work, panorama->height, paint_row, &job);
}

// Reading other layouts

// Part of an image, in pixels.
typedef struct Region {
    int x, y, width, height;
    bool wraps; // from its right edge to its left
} Region;

// Bilinear, with u and v from 0 to 1 across the region.
static Rgb sample_region(const HdrImage *image, Region region, double u, double v) {
    double x = u * region.width + 0.5, y = v * region.height + 0.5;
    int right = x, below = y;
    Rgb sum = {};
    for (int row = below - 1; row <= below; row++)
        for (int column = right - 1; column <= right; column++) {
            size_t at_y = region.y + CLAMP(row, 0, region.height - 1);
            size_t at_x = region.x + (region.wraps ? (column + region.width) % region.width
                                                   : CLAMP(column, 0, region.width - 1));
            float weight = (1 - fabs(x - 1 - column)) * (1 - fabs(y - 1 - row));
            sum = rgb_add(sum, rgb_scale(((const Rgb *)image->pixels)[at_y * image->width + at_x], weight));
        }
    return sum;
}

static Rgb equirectangular_radiance(const void *context, Vec3 d) {
    const HdrImage *image = context;
    return sample_region(image, (Region){0, 0, image->width, image->height, .wraps = true},
                         0.5 + atan2(d.z, d.x) / (2 * M_PI), acos(d.y) / M_PI);
}

static Rgb sphere_radiance(const void *context, Vec3 d) {
    const HdrImage *image = context;
    Vec3 normal = vec3_unit((Vec3){d.x, d.y, d.z + 1});
    // The pixels on the outline are partly what lies around the ball.
    double inside = fmax(1 - 3.0 / MIN(image->width, image->height), 0);
    double radius = sqrt(normal.x * normal.x + normal.y * normal.y);
    double scale = radius > inside ? 0.5 * inside / radius : 0.5;
    return sample_region(image, (Region){0, 0, image->width, image->height, .wraps = false},
                         0.5 + scale * normal.x, 0.5 - scale * normal.y);
}

enum { RIGHT, LEFT, TOP, BOTTOM, FRONT, BACK, FACE_COUNT };

typedef struct CubeNet {
    int columns, rows;
    int places[FACE_COUNT][2];
    bool back_upside_down;
} CubeNet;

static const CubeNet cube_nets[] = {
    {4, 3, {{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {3, 1}}, false},
    {3, 4, {{2, 1}, {0, 1}, {1, 0}, {1, 2}, {1, 1}, {1, 3}}, true},
    {6, 1, {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}, false},
    {1, 6, {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5}}, false},
};

static const CubeNet *cube_net_of(int width, int height) {
    for (const CubeNet *net = cube_nets; net < cube_nets + COUNT_OF(cube_nets); net++)
        if (width % net->columns == 0 && height == width / net->columns * net->rows)
            return net;
    return NULL;
}

bool environment_layout_fits(EnvironmentLayout layout, int width, int height) {
    return layout != ENVIRONMENT_CUBE || cube_net_of(width, height);
}

typedef struct Cube {
    const HdrImage *image;
    const CubeNet *net;
    int side;
} Cube;

static Rgb cube_radiance(const void *context, Vec3 d) {
    // Seen from inside: which way is right and which is down on each face.
    static const Vec3 axes[FACE_COUNT][2] = {
        [RIGHT] = {{0, 0, 1}, {0, -1, 0}}, [LEFT] = {{0, 0, -1}, {0, -1, 0}},
        [TOP] = {{1, 0, 0}, {0, 0, -1}},   [BOTTOM] = {{1, 0, 0}, {0, 0, 1}},
        [FRONT] = {{1, 0, 0}, {0, -1, 0}}, [BACK] = {{-1, 0, 0}, {0, -1, 0}}};
    const Cube *cube = context;
    double x = fabs(d.x), y = fabs(d.y), z = fabs(d.z), major = MAX(x, MAX(y, z));
    int face = x == major ? RIGHT + (d.x < 0) : y == major ? TOP + (d.y < 0) : FRONT + (d.z > 0);
    double scale = (face == BACK && cube->net->back_upside_down ? -0.5 : 0.5) / major;
    const int *place = cube->net->places[face];
    Region region = {place[0] * cube->side, place[1] * cube->side, cube->side, cube->side, .wraps = false};
    return sample_region(cube->image, region, 0.5 + scale * vec3_dot(d, axes[face][0]),
                         0.5 + scale * vec3_dot(d, axes[face][1]));
}

// `around` is how many of the source's pixels would span a great circle. Two samples fall on each, so that a
// sun of one pixel keeps its strength.
static bool resample(int around, Radiance *radiance, const void *context, const TaskContext *work,
                     HdrImage *panorama) {
    int height = CLAMP(around / 2, PANORAMA_MIN_HEIGHT, PANORAMA_MAX_WIDTH / 2);
    *panorama = (HdrImage){.width = 2 * height, .height = height};
    return panorama_paint(panorama, (around + height - 1) / height, radiance, context, work);
}

bool panorama_from_image(const HdrImage *image, EnvironmentLayout layout, const TaskContext *work,
                         HdrImage *panorama) {
    if (layout == ENVIRONMENT_SPHERE)
        return resample(2 * MAX(image->width, image->height), sphere_radiance, image, work, panorama);
    if (layout == ENVIRONMENT_CUBE) {
        const CubeNet *net = cube_net_of(image->width, image->height);
        Cube cube = {image, net, net ? image->width / net->columns : 0};
        return net && resample(4 * cube.side, cube_radiance, &cube, work, panorama);
    }
    if (image->width < PANORAMA_MIN_WIDTH || image->height < PANORAMA_MIN_HEIGHT) {
        *panorama = (HdrImage){.width = MAX(image->width, PANORAMA_MIN_WIDTH),
                               .height = MAX(image->height, PANORAMA_MIN_HEIGHT)};
        return panorama_paint(panorama, 1, equirectangular_radiance, image, work);
    }
    *panorama = *image;
    return true;
}
