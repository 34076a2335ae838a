#include "renderer/trace/photons.h"

enum { NEIGHBOURS = 48, PARALLEL_DEPTH = 5 };
// A photon counts only on a surface that faces much the same way, and that runs through it rather than
// behind a wall: the cosine between the normals, and the sine of its angle to the surface.
constexpr float MIN_ALIGNMENT = 0.7f;
constexpr float STEEPEST = 0.5f;

static int widest_axis(const Photon *photons, size_t count) {
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < count; i += 1 + count / 256)
        box = box_with_point(box, vec3_load(photons[i].position));
    Vec3 size = box_size(box);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

// Hoare's selection, for the middle photon.
static void split_in_the_middle(Photon *photons, size_t count) {
    int axis = widest_axis(photons, count);
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = (ptrdiff_t)count / 2; low < high;) {
        float pivot = photons[middle].position[axis];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (photons[i].position[axis] < pivot)
                i++;
            while (photons[j].position[axis] > pivot)
                j--;
            if (i <= j) {
                Photon swapped = photons[i];
                photons[i++] = photons[j], photons[j--] = swapped;
            }
        }
        low = j < middle ? i : low, high = i > middle ? j : high;
    }
    photons[count / 2].axis = axis;
}

typedef struct Subtree {
    Photon *photons;
    size_t count;
    int depth;
    const TaskContext *work;
} Subtree;

static void build_half(void *context, size_t upper, unsigned worker);

static void build(Subtree tree) {
    if (tree.count == 0 || (tree.count > 4096 && is_cancelled(tree.work)))
        return;
    split_in_the_middle(tree.photons, tree.count);
    if (tree.depth < PARALLEL_DEPTH)
        (void)parallel_for(tree.work, 2, build_half, &tree); // checked at the root
    else
        build_half(&tree, 0, 0), build_half(&tree, 1, 0);
}

static void build_half(void *context, size_t upper, unsigned) {
    const Subtree *tree = context;
    size_t middle = tree->count / 2;
    build((Subtree){tree->photons + upper * (middle + 1), upper ? tree->count - middle - 1 : middle,
                    tree->depth + 1, tree->work});
}

bool photon_tree_build(PhotonTree *tree, const TaskContext *work) {
    build((Subtree){tree->photons, tree->count, 0, work});
    return !is_cancelled(work);
}

typedef struct Neighbour {
    float distance2;
    const Photon *photon;
} Neighbour;

typedef struct Search {
    float position[3], normal[3];
    float reach2;
    int count, wanted;
    Neighbour heap[NEIGHBOURS]; // with the farthest first, once it is full
} Search;

static void sift_down(Search *search, int at, Neighbour moving) {
    Neighbour *heap = search->heap;
    for (int child; (child = 2 * at + 1) < search->count; heap[at] = heap[child], at = child) {
        child += child + 1 < search->count && heap[child + 1].distance2 > heap[child].distance2;
        if (heap[child].distance2 <= moving.distance2)
            break;
    }
    heap[at] = moving;
}

static void consider(Search *search, const Photon *photon) {
    float distance2 = 0, alignment = 0, height = 0;
    for (int k = 0; k < 3; k++) {
        float offset = photon->position[k] - search->position[k];
        distance2 += offset * offset, alignment += photon->normal[k] * search->normal[k];
        height += offset * search->normal[k];
    }
    if (distance2 >= search->reach2 || alignment < MIN_ALIGNMENT ||
        height * height > STEEPEST * STEEPEST * distance2)
        return;
    if (search->count < search->wanted) {
        search->heap[search->count++] = (Neighbour){distance2, photon};
        if (search->count < search->wanted)
            return;
        for (int at = search->count / 2; at-- > 0;)
            sift_down(search, at, search->heap[at]);
    } else {
        sift_down(search, 0, (Neighbour){distance2, photon});
    }
    search->reach2 = search->heap[0].distance2;
}

static void search_range(Search *search, const Photon *photons, size_t count) {
    while (count) {
        size_t middle = count / 2, above = count - middle - 1;
        const Photon *split = &photons[middle];
        float beyond = search->position[split->axis] - split->position[split->axis];
        search_range(search, beyond < 0 ? photons : split + 1, beyond < 0 ? middle : above);
        if (beyond * beyond >= search->reach2)
            return;
        consider(search, split);
        photons = beyond < 0 ? split + 1 : photons, count = beyond < 0 ? above : middle;
    }
}

static void search_tree(Search *search, const PhotonTree *tree, Vec3 position, Vec3 normal, int wanted) {
    vec3_store(search->position, position);
    vec3_store(search->normal, normal);
    search->reach2 = tree->radius * tree->radius, search->count = 0, search->wanted = wanted;
    search_range(search, tree->photons, tree->count);
}

// With Epanechnikov's kernel, which is 0 at the farthest photon.
Rgb photon_tree_estimate(const PhotonTree *tree, Vec3 position, Vec3 normal) {
    Search search;
    search_tree(&search, tree, position, normal, NEIGHBOURS);
    Rgb sum = {0, 0, 0};
    for (int i = 0; i < search.count; i++)
        sum = rgb_add(sum,
                      rgb_scale(search.heap[i].photon->power, 1 - search.heap[i].distance2 / search.reach2));
    return search.reach2 > 0 ? rgb_scale(sum, 2 / ((float)M_PI * search.reach2)) : rgb_grey(0);
}

Rgb photons_caustic(const PhotonMaps *maps, Vec3 position, Vec3 normal) {
    return photon_tree_estimate(&maps->caustic, position, normal);
}

Rgb photons_global(const PhotonMaps *maps, Vec3 position, Vec3 normal) {
    Search search;
    search_tree(&search, &maps->global, position, normal, 1);
    return search.count ? search.heap[0].photon->power : rgb_grey(0);
}
