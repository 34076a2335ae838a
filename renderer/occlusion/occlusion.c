#include "renderer/occlusion/occlusion.h"

#include "renderer/pass/planes.h"

// Left to itself, the radius is this share of the scene's diagonal, but no more than that of the picture.
constexpr double SCENE_SHARE = 0.12;
constexpr double PICTURE_SHARE = 0.25;

enum { PATTERN_PIXELS = PATTERN_SIDE * PATTERN_SIDE };

// Bayer's order, in which any few neighbours are far apart.
static const int RANKS[PATTERN_SIDE][PATTERN_SIDE] = {
    {0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};

static double fraction(double x) { return x - floor(x); }

// Directions are as dense as the cosine, so that counting them weighs them as a matte surface does.
static Vec3 hemisphere_tap(int rank, int tap) {
    int i = tap * PATTERN_PIXELS + rank;
    double sine2 = (i + 0.5) / (PATTERN_PIXELS * PATTERN_TAPS), sine = sqrt(sine2);
    double angle = 2 * M_PI * (tap * 0.381966 + (double)rank / PATTERN_PIXELS);
    double length = 0.1 + 0.9 * pow(fraction(tap * M_SQRT2 + rank * 0.618034), 1.5);
    return vec3_scale((Vec3){sine * cos(angle), sine * sin(angle), sqrt(1 - sine2)}, length);
}

// Steps lengthen outwards, since what is near hides most.
static Vec3 horizon_tap(int rank, int tap) {
    int direction = tap / HORIZON_STEPS, directions = PATTERN_TAPS / HORIZON_STEPS;
    double angle = 2 * M_PI * (direction + (rank + 0.5) / PATTERN_PIXELS) / directions;
    double jitter = fraction(0.3 + rank * 0.618034 + (double)direction / directions);
    double length = pow((tap % HORIZON_STEPS + jitter) / HORIZON_STEPS, 2);
    return (Vec3){cos(angle), sin(angle), length};
}

static void lay_out_taps(Occlusion *occlusion) {
    for (int y = 0; y < PATTERN_SIDE; y++)
        for (int x = 0; x < PATTERN_ROW; x++)
            for (int i = 0; i < PATTERN_TAPS; i++) {
                int rank = RANKS[y][x % PATTERN_SIDE];
                Vec3 at = occlusion->style.method == OCCLUSION_HBAO ? horizon_tap(rank, i)
                                                                    : hemisphere_tap(rank, i);
                Tap *tap = &occlusion->taps[y][i];
                tap->x[x] = at.x, tap->y[x] = at.y, tap->z[x] = at.z;
            }
}

static bool blur(Occlusion *occlusion, int spacing, const TaskContext *work) {
    occlusion->spacing = spacing;
    return for_each_band(work, occlusion->view.height, KERNEL_FOR(work->isa, occlusion_blur_across),
                         occlusion) &&
           for_each_band(work, occlusion->view.height, KERNEL_FOR(work->isa, occlusion_blur_down), occlusion);
}

// Over a long radius the taps lie far enough apart to leave ripples, which a wider blur evens out.
static int ripple_spacing(const Occlusion *occlusion, const DrawList *draws) {
    const View *view = &occlusion->view;
    double distance = view->perspective
                          ? fmax(-affine_point(&view->to_view, box_centre(draws->subject_box)).z, view->near)
                          : 1;
    double pixels = fmin(occlusion->radius / (view->pixel_height * distance), occlusion->most_pixels);
    return (int)fmin(pixels / 24, 2 * PATTERN_SIDE);
}

const OcclusionMap *occlusion_draw(const OcclusionStyle *style, const View *view, const DrawList *draws,
                                   const struct World *world, const Tiles *tiles, const TaskContext *work) {
    size_t pixels = (size_t)view->width * view->height;
    bool by_rays = style->method == OCCLUSION_RAY_TRACED;
    Planes planes = {
        .wanted = 1 << PLANE_DEPTH | by_rays << PLANE_NORMAL, .in_view_space = true, .opaque_only = true};
    Occlusion *occlusion = ARENA_ARRAY(work->arena, Occlusion, 1);
    OcclusionMap *map = ARENA_ARRAY(work->arena, OcclusionMap, 1);
    if (!occlusion || !map || !planes_draw(&planes, view, draws, tiles, work))
        return NULL;
    bool given = style->radius > 0;
    *occlusion =
        (Occlusion){.view = *view,
                    .depth = planes.of[PLANE_DEPTH],
                    .normals = planes.of[PLANE_NORMAL],
                    .world = world,
                    .open = ARENA_ARRAY(work->arena, float, pixels),
                    .spare = ARENA_ARRAY(work->arena, float, pixels),
                    .style = *style,
                    .radius = given ? CLAMP(style->radius * view_scale(view), 1e-9, 1e3) : SCENE_SHARE,
                    .most_pixels = (given ? 1 : PICTURE_SHARE) * MAX(view->width, view->height)};
    lay_out_taps(occlusion);
    int spacing = ripple_spacing(occlusion, draws);
    bool drawn = !arena_failed(work->arena) &&
                 for_each_band(work, view->height,
                               by_rays ? KERNEL_FOR(work->isa, occlusion_by_rays)
                                       : KERNEL_FOR(work->isa, occlusion_estimate),
                               occlusion) &&
                 (spacing < 2 || blur(occlusion, spacing, work)) && blur(occlusion, 1, work);
    *map = (OcclusionMap){*view, occlusion->depth, occlusion->open, style->strength};
    return drawn ? map : NULL;
}
