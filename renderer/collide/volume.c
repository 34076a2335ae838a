#include "renderer/collide/volume.h"

#include <string.h>

enum { JACOBI_SWEEPS = 8, CENTRE_STEPS = 256 };

const Vec3 DOP_DIRECTIONS[DOP_SLABS] = {{1, 0, 0},  {0, 1, 0},  {0, 0, 1},  {1, 1, 0},  {1, -1, 0},
                                        {1, 0, 1},  {1, 0, -1}, {0, 1, 1},  {0, 1, -1}, {1, 1, 1},
                                        {1, 1, -1}, {1, -1, 1}, {1, -1, -1}};

static double distance_squared(Vec3 a, Vec3 b) { return vec3_dot(vec3_sub(a, b), vec3_sub(a, b)); }

// The farthest vertices against each direction and along it, by turns.
static bool find_extremes(const Body *body, const TaskContext *work, Reach extremes[2 * DOP_SLABS]) {
    Vec3 directions[2 * DOP_SLABS];
    for (int i = 0; i < 2 * DOP_SLABS; i++)
        directions[i] = vec3_scale(DOP_DIRECTIONS[i / 2], i % 2 ? 1 : -1);
    return draw_list_reach(&body->draws, directions, COUNT_OF(directions), work, extremes);
}

static bool fit_slabs(Slab slabs[DOP_SLABS], const Body *body, const TaskContext *work) {
    Reach extremes[2 * DOP_SLABS];
    if (!find_extremes(body, work, extremes))
        return false;
    for (size_t i = 0; i < DOP_SLABS; i++)
        slabs[i] = (Slab){-extremes[2 * i].distance, extremes[2 * i + 1].distance};
    return true;
}

// How the surface is spread about a point near it, and its largest triangle.
typedef struct Spread {
    Vec3 about, sum, squares, products; // the last are yz, zx and xy
    double weight;
    Vec3 largest[3];
    double largest_area;
    bool by_area; // else each primitive weighs the same
} Spread;

// The middles of a triangle's edges have its own mean and second moments.
static void spread_add(void *context, const Vec3 corners[3], MeshMode) {
    Spread *spread = context;
    double area = vec3_length(triangle_normal(corners)), weight = spread->by_area ? area : 1;
    Vec3 sum = {0, 0, 0}, squares = sum, products = sum;
    for (int k = 0; k < 3; k++) {
        Vec3 p = vec3_sub(vec3_scale(vec3_add(corners[k], corners[k < 2 ? k + 1 : 0]), 0.5), spread->about);
        sum = vec3_add(sum, p);
        squares = vec3_add(squares, (Vec3){p.x * p.x, p.y * p.y, p.z * p.z});
        products = vec3_add(products, (Vec3){p.y * p.z, p.z * p.x, p.x * p.y});
    }
    spread->weight += 3 * weight;
    spread->sum = vec3_add(spread->sum, vec3_scale(sum, weight));
    spread->squares = vec3_add(spread->squares, vec3_scale(squares, weight));
    spread->products = vec3_add(spread->products, vec3_scale(products, weight));
    if (area > spread->largest_area) {
        spread->largest_area = area;
        memcpy(spread->largest, corners, sizeof spread->largest);
    }
}

static void spread_merge(void *context, const void *sum) {
    Spread *total = context;
    const Spread *spread = sum;
    total->weight += spread->weight;
    total->sum = vec3_add(total->sum, spread->sum);
    total->squares = vec3_add(total->squares, spread->squares);
    total->products = vec3_add(total->products, spread->products);
    if (spread->largest_area > total->largest_area) {
        total->largest_area = spread->largest_area;
        memcpy(total->largest, spread->largest, sizeof total->largest);
    }
}

static const Visitor SPREAD = {spread_add, NULL, spread_merge, sizeof(Spread)};
static_assert(sizeof(Spread) <= LARGEST_SUM, "it is the largest of the sums");

// The covariance's eigenvectors as rows, by Jacobi's rotations.
static Affine principal_axes(const Spread *spread) {
    const double sum[3] = {spread->sum.x, spread->sum.y, spread->sum.z};
    Vec3 squares = spread->squares, products = spread->products;
    Affine covariance = {{{squares.x, products.z, products.y},
                          {products.z, squares.y, products.x},
                          {products.y, products.x, squares.z}}};
    Affine axes = AFFINE_IDENTITY;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            covariance.m[i][j] -= sum[i] * sum[j] / spread->weight;
    for (int step = 0; step < 3 * JACOBI_SWEEPS; step++) {
        int i = step % 3, j = (step + 1) % 3;
        if (covariance.m[i][j] == 0)
            continue;
        double angle = atan(2 * covariance.m[i][j] / (covariance.m[i][i] - covariance.m[j][j])) / 2;
        Affine turn = AFFINE_IDENTITY, back = AFFINE_IDENTITY;
        turn.m[i][i] = turn.m[j][j] = back.m[i][i] = back.m[j][j] = cos(angle);
        turn.m[i][j] = back.m[j][i] = sin(angle);
        turn.m[j][i] = back.m[i][j] = -turn.m[i][j];
        covariance = affine_multiply(&covariance, &back);
        covariance = affine_multiply(&turn, &covariance);
        axes = affine_multiply(&turn, &axes);
    }
    return axes;
}

// As rows: the first along `first`, and the second toward `second`. The world's if those span no plane.
static Affine axes_through(Vec3 first, Vec3 second) {
    Vec3 x = vec3_unit(first), across = vec3_cross(x, vec3_unit(second));
    if (!(vec3_length(across) > 1e-6))
        return AFFINE_IDENTITY;
    Vec3 z = vec3_unit(across), y = vec3_cross(z, x);
    return (Affine){{{x.x, x.y, x.z, 0}, {y.x, y.y, y.z, 0}, {z.x, z.y, z.z, 0}}};
}

// Of a box with these half sides: an eighth of its area. The last term tells apart boxes around a straight
// line.
static double looseness(Vec3 half) {
    return half.x * half.y + half.y * half.z + half.z * half.x + 1e-6 * vec3_dot(half, half);
}

// The box of least area among those along the world's axes, the body's own, those of its largest triangle,
// and its principal axes. A cube has no principal axes, and a scan no large triangle.
static bool fit_oriented(OrientedBox *oriented, const Body *body, const TaskContext *work) {
    Spread spread = {.about = box_centre(body->draws.box), .by_area = true};
    body_visit(body, work, &SPREAD, &spread);
    if (spread.weight == 0) {
        spread.by_area = false;
        body_visit(body, work, &SPREAD, &spread);
    }
    const Affine *own = &body->draws.instances[0]->to_world;
    Affine choices[6] = {AFFINE_IDENTITY, axes_through(affine_column(own, 0), affine_column(own, 1)),
                         principal_axes(&spread)};
    for (int i = 0; i < 3; i++)
        choices[3 + i] = axes_through(vec3_sub(spread.largest[(i + 1) % 3], spread.largest[i]),
                                      triangle_normal(spread.largest));
    bool is_large = spread.largest_area > 2e-4 * spread.weight;
    double least = INFINITY;
    for (const Affine *axes = choices; axes < choices + (is_large ? 6 : 3); axes++) {
        Box box;
        if (!draw_list_bounds(&body->draws, axes, work, &box))
            return false;
        Vec3 half = vec3_scale(box_size(box), 0.5), middle = box_centre(box);
        double area = looseness(half);
        if (!(area < least * (1 - 1e-6)))
            continue;
        least = area;
        Vec3 x = affine_row(axes, 0), y = affine_row(axes, 1), z = affine_row(axes, 2);
        Affine to_world = affine_from_columns(x, y, z, (Vec3){0, 0, 0});
        *oriented = (OrientedBox){affine_point(&to_world, middle), {x, y, z}, {half.x, half.y, half.z}};
    }
    return true;
}

// Near the centre of the least sphere around the points (Badoiu and Clarkson, 2003).
static Vec3 centre_of_extremes(const Reach extremes[2 * DOP_SLABS]) {
    Vec3 centre = extremes[0].point;
    for (int step = 1; step <= CENTRE_STEPS; step++) {
        Vec3 farthest = centre;
        for (int i = 0; i < 2 * DOP_SLABS; i++)
            if (distance_squared(extremes[i].point, centre) > distance_squared(farthest, centre))
                farthest = extremes[i].point;
        centre = vec3_add(centre, vec3_scale(vec3_sub(farthest, centre), 1.0 / (step + 1)));
    }
    return centre;
}

static void sphere_grow(void *context, Vec3 vertex) {
    Capsule *sphere = context;
    double squared = distance_squared(vertex, sphere->ends[0]);
    if (squared > sphere->radius * sphere->radius)
        sphere->radius = sqrt(squared);
}

static void sphere_merge(void *context, const void *sum) {
    Capsule *total = context;
    total->radius = fmax(total->radius, ((const Capsule *)sum)->radius);
}

static void try_centre(Capsule *least, Vec3 centre, const Body *body, const TaskContext *work) {
    Capsule sphere = {{centre, centre}, 0};
    body_visit(body, work, &(Visitor){NULL, sphere_grow, sphere_merge, sizeof sphere}, &sphere);
    if (sphere.radius < least->radius)
        *least = sphere;
}

// The middles of the boxes are exact for all that is symmetric, and no sphere is narrower than the box.
static bool fit_sphere(Capsule *sphere, Box box, const Body *body, const TaskContext *work) {
    Vec3 size = box_size(box);
    sphere->radius = INFINITY;
    try_centre(sphere, box_centre(box), body, work);
    if (2 * sphere->radius <= 1.002 * fmax(size.x, fmax(size.y, size.z)))
        return true;
    Reach extremes[2 * DOP_SLABS];
    if (!find_extremes(body, work, extremes))
        return false;
    try_centre(sphere, box_centre(body->draws.box), body, work);
    try_centre(sphere, centre_of_extremes(extremes), body, work);
    return true;
}

typedef struct Spindle {
    Vec3 centre, axis;
    double radius_squared;
    Slab ends; // along the axis from the centre
} Spindle;

static double off_axis_squared(const Spindle *spindle, Vec3 point) {
    Vec3 across = vec3_cross(vec3_sub(point, spindle->centre), spindle->axis);
    return vec3_dot(across, across);
}

static void spindle_widen(void *context, Vec3 vertex) {
    Spindle *spindle = context;
    spindle->radius_squared = MAX(spindle->radius_squared, off_axis_squared(spindle, vertex));
}

static void spindle_lengthen(void *context, Vec3 vertex) {
    Spindle *spindle = context;
    double along = vec3_dot(vec3_sub(vertex, spindle->centre), spindle->axis);
    double in_cap = sqrt(spindle->radius_squared - off_axis_squared(spindle, vertex));
    spindle->ends = (Slab){MIN(spindle->ends.low, along + in_cap), MAX(spindle->ends.high, along - in_cap)};
}

static void spindle_merge(void *context, const void *sum) {
    Spindle *total = context;
    const Spindle *spindle = sum;
    total->radius_squared = fmax(total->radius_squared, spindle->radius_squared);
    total->ends =
        (Slab){fmin(total->ends.low, spindle->ends.low), fmax(total->ends.high, spindle->ends.high)};
}

// The thinnest around the oriented box's longest axis, and then the shortest.
static void fit_capsule(Capsule *capsule, OrientedBox box, const Body *body, const TaskContext *work) {
    int longest = box.half[1] >= box.half[0] ? 1 : 0;
    longest = box.half[2] > box.half[longest] ? 2 : longest;
    Spindle spindle = {box.centre, box.axes[longest], 0, {INFINITY, -INFINITY}};
    body_visit(body, work, &(Visitor){NULL, spindle_widen, spindle_merge, sizeof spindle}, &spindle);
    body_visit(body, work, &(Visitor){NULL, spindle_lengthen, spindle_merge, sizeof spindle}, &spindle);
    double middle = (spindle.ends.low + spindle.ends.high) / 2;
    *capsule = (Capsule){{vec3_add(box.centre, vec3_scale(spindle.axis, fmin(spindle.ends.low, middle))),
                          vec3_add(box.centre, vec3_scale(spindle.axis, fmax(spindle.ends.high, middle)))},
                         sqrt(spindle.radius_squared)};
}

static Box box_of_oriented(const OrientedBox *box) {
    Vec3 half = {box->half[0], box->half[1], box->half[2]};
    Affine to_world = affine_from_columns(box->axes[0], box->axes[1], box->axes[2], box->centre);
    return box_transform((Box){vec3_scale(half, -1), half}, &to_world);
}

static Box box_of_capsule(const Capsule *capsule) {
    return box_grown(box_with_point((Box){capsule->ends[0], capsule->ends[0]}, capsule->ends[1]),
                     capsule->radius);
}

// A reach is exact to the precision of a mesh's floats, and a position to that of doubles.
static double slack_of(const Body *body) {
    double slack = 0;
    for (uint32_t i = 0; i < body->draws.count; i++) {
        const Instance *instance = body->draws.instances[i];
        Box bounds = instance->mesh->bounds;
        Vec3 largest = vec3_max(vec3_scale(bounds.min, -1), bounds.max);
        Box reach = box_transform((Box){vec3_scale(largest, -1), largest}, &instance->to_world);
        slack =
            fmax(slack, 0x1p-20 * vec3_length(box_size(reach)) + 0x1p-48 * vec3_length(box_centre(reach)));
    }
    return slack;
}

static bool has_axes(VolumeKind kind) { return kind == VOLUME_OBB || kind == VOLUME_CAPSULE; }

static void enclose(Volume *volume) {
    if (volume->kind == VOLUME_OBB)
        volume->box = box_of_oriented(&volume->oriented);
    if (volume->kind == VOLUME_SPHERE || volume->kind == VOLUME_CAPSULE)
        volume->box = box_of_capsule(&volume->capsule);
}

bool volume_fit(Volume *volume, VolumeKind kind, const Body *body, const TaskContext *work) {
    *volume = (Volume){kind, BOX_EMPTY, .slack = slack_of(body)};
    if (body->draws.count == 0)
        return true;
    if (!(has_axes(kind) ? fit_oriented(&volume->oriented, body, work)
                         : draw_list_bounds(&body->draws, &AFFINE_IDENTITY, work, &volume->box)) ||
        (kind == VOLUME_K_DOP && !fit_slabs(volume->slabs, body, work)) ||
        (kind == VOLUME_SPHERE && !fit_sphere(&volume->capsule, volume->box, body, work)))
        return false;
    if (kind == VOLUME_CAPSULE)
        fit_capsule(&volume->capsule, volume->oriented, body, work);
    enclose(volume);
    return !is_cancelled(work);
}

static Volume volume_moved(Volume volume, const Affine *motion) {
    double scale = vec3_length(affine_column(motion, 0));
    OrientedBox *box = &volume.oriented;
    box->centre = affine_point(motion, box->centre);
    for (int i = 0; i < 3; i++) {
        box->axes[i] = i < 2 ? vec3_unit(affine_direction(motion, box->axes[i]))
                             : vec3_cross(box->axes[0], box->axes[1]);
        box->half[i] *= scale;
    }
    const Vec3 *ends = volume.capsule.ends;
    volume.capsule = (Capsule){{affine_point(motion, ends[0]), affine_point(motion, ends[1])},
                               scale * volume.capsule.radius};
    volume.slack *= scale;
    enclose(&volume);
    return volume;
}

bool volume_fit_like(Volume *volume, const Body *body, const Volume *known, const Body *known_body,
                     const TaskContext *work) {
    VolumeKind kind = known->kind;
    double slack = slack_of(body);
    Affine motion;
    if (kind == VOLUME_AABB || kind == VOLUME_K_DOP || !body_is_copy(body, known_body, slack / 64, &motion))
        return volume_fit(volume, kind, body, work);
    *volume = volume_moved(*known, &motion);
    if (volume->slack > 4 * slack) // the other lies so far away that its own fit is coarse
        return volume_fit(volume, kind, body, work);
    volume->slack = fmax(volume->slack, slack);
    if (!has_axes(kind))
        return true;
    // The world's axes may suit this one better than any did the other.
    Box upright;
    const double *half = volume->oriented.half;
    return draw_list_bounds(&body->draws, &AFFINE_IDENTITY, work, &upright) &&
           (looseness(vec3_scale(box_size(upright), 0.5)) >
                0.999 * looseness((Vec3){half[0], half[1], half[2]}) ||
            volume_fit(volume, kind, body, work));
}

Box volume_reach(const Volume *volume) { return box_grown(volume->box, 2 * volume->slack); }
