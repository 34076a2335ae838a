// Grows a tree from the root: a node splits groups of items until it has eight. Boxes are measured on the
// way back up, so a split that was judged by a sample costs them nothing in tightness.
#include "renderer/bvh/build.h"

#include "renderer/bvh/split.h"

enum {
    ITEMS_PER_TASK = 1 << 14,
    LARGEST_SERIAL_GROUP = 1 << 15,
    USUAL_TRIANGLES_IN_NODE = 56, // when all its children are leaves
    LARGEST_SLAB = 16 << 10,
    // From here down groups are halved, which brings any number of items to an end within TREE_MAX_DEPTH.
    DEEPEST_JUDGED_LEVEL = TREE_MAX_DEPTH - 12,
};

typedef struct Build {
    const Tree *tree;
    const TreeItems *source;
    const TaskContext *work;
    int leaf_bits;
    Extent *items;
} Build;

static void list_triangles(void *context, size_t index, unsigned) {
    const Build *build = context;
    const float *positions = build->source->mesh->positions, scale = build->tree->scale;
    const uint32_t *indices = build->source->mesh->indices;
    Span span = chunk_span(index, build->source->count, ITEMS_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++) {
        float4 a = float4_load(positions + (size_t)3 * indices[3 * i]),
               b = float4_load(positions + (size_t)3 * indices[3 * i + 1]),
               c = float4_load(positions + (size_t)3 * indices[3 * i + 2]);
        build->items[i] = extent_of_item(float4_min(float4_min(a, b), c) * scale,
                                         float4_max(float4_max(a, b), c) * scale, i);
    }
}

static float4 point_in_tree(const Tree *tree, Vec3 point) {
    Vec3 p = vec3_scale(vec3_sub(point, tree->origin), tree->scale);
    return (float4){p.x, p.y, p.z};
}

static void list_boxes(void *context, size_t index, unsigned) {
    const Build *build = context;
    Span span = chunk_span(index, build->source->count, ITEMS_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++) {
        uint32_t item = build->source->listed[i];
        Box box = build->source->boxes[item];
        build->items[i] =
            extent_of_item(point_in_tree(build->tree, box.min), point_in_tree(build->tree, box.max), item);
    }
}

// Each task takes memory in slabs, so that a subtree lies together and the arena's lock is seldom needed.
typedef struct Slab {
    char *next;
    size_t left, size;
} Slab;

static Slab slab_for(const Group *group) {
    return (Slab){.size = MIN(16 * (size_t)group->count, LARGEST_SLAB)};
}

static void *slab_take(Slab *slab, size_t size, Arena *arena) {
    if (slab->left < size) {
        slab->left = MAX(size, slab->size);
        slab->next = arena_alloc(arena, slab->left, 1);
    }
    if (!slab->next)
        return NULL;
    slab->left -= size;
    slab->next += size;
    return slab->next - size;
}

static void pack_triangles(const Build *build, const Group *group, TrianglePack *pack) {
    const Mesh *mesh = build->source->mesh;
    const uint32_t *corners[TREE_WIDTH];
    UNROLLED for (uint32_t i = 0; i < TREE_WIDTH; i++) {
        uint32_t primitive = extent_item(group->items + MIN(i, group->count - 1));
        pack->primitives[i] = primitive;
        corners[i] = mesh->indices + (size_t)3 * primitive;
    }
    UNROLLED for (int first = 0; first < TREE_WIDTH; first += LANES) {
        vfloat scale = keep(lane_numbers() + first < (int32_t)group->count, splat(build->tree->scale));
        UNROLLED for (int corner = 0; corner < 3; corner++) {
#define ADDRESS(lane) (mesh->positions + (size_t)3 * corners[first + (lane)][corner])
            vquad p = GATHER_QUADS(ADDRESS);
#undef ADDRESS
            vfloat_store(pack->corners[corner][0] + first, p.x * scale);
            vfloat_store(pack->corners[corner][1] + first, p.y * scale);
            vfloat_store(pack->corners[corner][2] + first, p.z * scale);
        }
    }
}

// Without a child if the work has failed.
typedef struct Subtree {
    Extent extent;
    Child child;
} Subtree;

static void grow_leaf(const Build *build, const Group *group, Slab *slab, Subtree *leaf) {
    Extent extent = group->items[0];
    for (uint32_t i = 1; i < group->count; i++)
        extent_add(&extent, group->items + i);
    const char *content = build->source->mesh ? slab_take(slab, sizeof(TrianglePack), build->work->arena)
                                              : slab_take(slab, sizeof(uint64_t), build->work->arena);
    if (content && build->source->mesh)
        pack_triangles(build, group, (TrianglePack *)content);
    else if (content)
        *(uint32_t *)content = extent_item(group->items);
    *leaf = (Subtree){extent, content ? content + 1 : NULL};
}

static bool fits_leaf(const Build *build, const Group *group) {
    return group->count <= 1u << build->leaf_bits;
}

typedef struct Family {
    const Build *build;
    int depth, count;
    Group groups[TREE_WIDTH];
    Subtree subtrees[TREE_WIDTH];
} Family;

// Groups that would overfill a node go first, the widest of them first. Then the smallest are taken apart
// into leaves, which leaves fewer and fuller nodes below than sharing the places out evenly would.
static float urgency(const Family *family, const Group *group) {
    if (family->depth > DEEPEST_JUDGED_LEVEL)
        return group->count;
    uint32_t nodeful = family->build->leaf_bits ? USUAL_TRIANGLES_IN_NODE : TREE_WIDTH;
    return group->count > nodeful ? group->area : -(float)group->count;
}

static void divide(Family *family) {
    const Build *build = family->build;
    while (family->count < TREE_WIDTH) {
        Group *next = NULL;
        for (Group *group = family->groups; group < family->groups + family->count; group++)
            if (!fits_leaf(build, group) && (!next || urgency(family, group) > urgency(family, next)))
                next = group;
        if (!next)
            return;
        if (family->depth <= DEEPEST_JUDGED_LEVEL)
            group_split(next, &family->groups[family->count++], build->leaf_bits, build->work);
        else
            group_halve(next, &family->groups[family->count++]);
    }
}

static void adopt(Node *node, const Family *family, Subtree *parent) {
    Extent all, none;
    extent_clear(&all), extent_clear(&none);
    bool whole = true;
    for (int i = 0; i < TREE_WIDTH; i++) {
        const Extent *extent = i < family->count ? &family->subtrees[i].extent : &none;
        node->children[i] = i < family->count ? family->subtrees[i].child : NULL;
        whole &= i >= family->count || node->children[i];
        extent_add(&all, extent);
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            node->sides[axis][0][i] = extent->numbers[axis];
            node->sides[axis][1][i] = -extent->numbers[4 + axis];
        }
    }
    *parent = (Subtree){all, whole ? (Child)node : NULL};
}

static void grow(const Build *build, const Group *group, int depth, Slab *slab, Subtree *subtree);

static void grow_child(void *context, size_t index, unsigned) {
    Family *family = context;
    Slab slab = slab_for(&family->groups[index]);
    grow(family->build, &family->groups[index], family->depth + 1, &slab, &family->subtrees[index]);
}

static void grow(const Build *build, const Group *group, int depth, Slab *slab, Subtree *subtree) {
    if (fits_leaf(build, group)) {
        grow_leaf(build, group, slab, subtree);
        return;
    }
    subtree->child = NULL;
    extent_clear(&subtree->extent);
    bool parallel = group->count > LARGEST_SERIAL_GROUP;
    Node *node = parallel ? ARENA_ARRAY(build->work->arena, Node, 1)
                          : slab_take(slab, sizeof(Node), build->work->arena);
    if (!node)
        return;
    Family family;
    family.build = build, family.depth = depth, family.count = 1, family.groups[0] = *group;
    divide(&family);
    if (parallel && !parallel_for(build->work, family.count, grow_child, &family))
        return;
    for (int i = 0; !parallel && i < family.count; i++)
        grow(build, &family.groups[i], depth + 1, slab, &family.subtrees[i]);
    adopt(node, &family, subtree);
}

bool KERNEL(tree_grow)(Tree *tree, const TreeItems *items, const TaskContext *work) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    // Past 256 bytes, an arena aligns for any vector.
    Extent *room = scratch ? ARENA_ARRAY(scratch, Extent, 2 * (size_t)items->count + 8) : NULL;
    Build build = {tree, items, work, items->mesh ? __builtin_ctz(TREE_WIDTH) : 0, room};
    if (room && parallel_for(work, chunk_count(items->count, ITEMS_PER_TASK),
                             items->mesh ? list_triangles : list_boxes, &build)) {
        Group all = {room, room + items->count, items->count, 1};
        Slab slab = slab_for(&all);
        Subtree whole;
        grow(&build, &all, 1, &slab, &whole);
        tree->root = whole.child;
        tree->box =
            (Box){vec3_load(whole.extent.numbers), vec3_scale(vec3_load(whole.extent.numbers + 4), -1)};
    }
    return tree->root != NULL;
}
