// A product photographer's studio in shades of grey: a dim room with a darker floor, and
// soft boxes with dark gaps between them, which give chrome and glass their shape.
#include "renderer/environment/prefilter.h"

// Every edge here is soft, so small maps will do, and the first picture need not wait for them.
enum { STUDIO_WIDTH = 256 };
static const LevelPlan plan[ENVIRONMENT_LEVELS] = {{255, 0}, {127, 1.5f}, {63, 1.5f}, {39, 2},
                                                   {31, 2},  {23, 2},     {23, 2},    {23, 2},
                                                   {23, 2},  {23, 2},     {31, 2}};

// All angles are in degrees. An azimuth of 0 is behind the camera, and 90 is on its right.
typedef struct SoftBox {
    double azimuth, elevation;
    double width, height;
    double edge; // the share of its half size over which it fades out
    double radiance;
} SoftBox;

// Seen from above, upright faces mirror what lies below the horizon and flat ones the backdrop. So the side
// lights reach down to the floor, and the overhead one down the back.
static const SoftBox soft_boxes[] = {
    {-42, 53, 50, 38, 0.40, 2.25}, // key
    {-68, -10, 24, 66, 0.80, 0.5}, // card below the key
    {10, -2, 44, 68, 1.00, 0.42},  // card around the camera
    {68, -2, 22, 78, 0.60, 0.7},   // fill
    {-174, 48, 66, 56, 1.10, 1.2}, // overhead, and its glow on the backdrop
    {180, -20, 56, 40, 1.20, 0.5}, // the lit sweep behind: seen through glass, and along outlines
    {-132, 4, 14, 84, 0.60, 1.9},  // rim, left
    {138, 6, 14, 84, 0.60, 2.1},   // rim, right
};

// A soft box on the plane one unit along `forward`, from -1 to 1 along the other two.
typedef struct Panel {
    Vec3 forward, right, up;
} Panel;

static Panel place_panel(const SoftBox *box) {
    double azimuth = radians(box->azimuth), elevation = radians(box->elevation);
    Vec3 forward = {sin(azimuth) * cos(elevation), sin(elevation), cos(azimuth) * cos(elevation)};
    Vec3 right = {cos(azimuth), 0, -sin(azimuth)};
    return (Panel){forward, vec3_scale(right, 1 / tan(radians(box->width / 2))),
                   vec3_scale(vec3_cross(forward, right), 1 / tan(radians(box->height / 2)))};
}

static double smoothstep(double from, double to, double x) {
    double t = CLAMP((x - from) * (1 / (to - from)), 0, 1);
    return t * t * (3 - 2 * t);
}

static double soft_box_radiance(const SoftBox *box, const Panel *panel, Vec3 direction) {
    double along = vec3_dot(direction, panel->forward), outer = 1 + box->edge / 2, inner = 1 - box->edge / 2;
    double u = fabs(vec3_dot(direction, panel->right)), v = fabs(vec3_dot(direction, panel->up));
    if (MAX(u, v) >= outer * along)
        return 0;
    u /= along, v /= along;
    double hot_spot = 1 - 0.2 * (u * u + v * v);
    return box->radiance * hot_spot * smoothstep(outer, inner, u) * smoothstep(outer, inner, v);
}

static double room_radiance(Vec3 d) {
    double floor = 0.11 + 0.015 * d.z;
    double walls = 0.09 + 0.11 * smoothstep(0, 0.9, d.y) + 0.015 * d.z;
    return floor + (walls - floor) * smoothstep(-0.08, 0.08, d.y);
}

static Rgb studio_radiance(const void *context, Vec3 direction) {
    const Panel *panels = context;
    double radiance = room_radiance(direction);
    for (size_t i = 0; i < COUNT_OF(soft_boxes); i++)
        radiance += soft_box_radiance(&soft_boxes[i], &panels[i], direction);
    return rgb_grey(radiance);
}

const Environment *environment_create_studio(const TaskContext *work) {
    Panel panels[COUNT_OF(soft_boxes)];
    for (size_t i = 0; i < COUNT_OF(soft_boxes); i++)
        panels[i] = place_panel(&soft_boxes[i]);
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    HdrImage panorama = {.width = STUDIO_WIDTH, .height = STUDIO_WIDTH / 2};
    bool painted = scratch.arena && panorama_paint(&panorama, 1, studio_radiance, panels, &scratch);
    return painted ? prefilter(&panorama, plan, &scratch, work->arena) : NULL;
}
