// Binning as in Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007). A large group
// is judged by a sample of it, so that most levels of a tree cost no more than moving the items.
#include "renderer/bvh/split.h"

enum {
    FEW_BINS = 8,
    MANY_BINS = 16,
    WHOLLY_BINNED = 64, // the largest group that is not sampled
    MAX_SAMPLES = 1024,
    ITEMS_PER_TASK = 1 << 16,
};

// Centres are kept doubled.
INLINE float4 centre_of(const Extent *item) { return item->low - item->minus_high; }

// Items whose centre is below `at` go first.
typedef struct Cut {
    int axis;
    float at, cost;
    float areas[2];
} Cut;

typedef struct Bins {
    float4 start, scale; // from a centre to its bin on each axis
    Extent extents[3][MANY_BINS];
    int32_t counts[3][MANY_BINS];
} Bins;

INLINE void bins_fill(Bins *bins, int bin_count, const Extent *items, uint32_t count) {
    float4 low = centre_of(items), high = low;
    for (uint32_t i = 1; i < count; i++)
        low = float4_min(low, centre_of(items + i)), high = float4_max(high, centre_of(items + i));
    int4 spread = (high - low > 1e-30f) & (int4){-1, -1, -1, 0};
    float4 start = (float4)((int4)low & spread);
    float4 scale = (float4)((int4)((bin_count - 0.01f) / (high - start)) & spread);
    bins->start = start, bins->scale = scale;
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        UNROLLED for (int bin = 0; bin < bin_count; bin++) extent_clear(&bins->extents[axis][bin]);
        memset(bins->counts[axis], 0, bin_count * sizeof(int32_t));
    }
    for (const Extent *item = items; item < items + count; item++) {
        int4 bin = __builtin_convertvector((centre_of(item) - start) * scale, int4);
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            extent_add(&bins->extents[axis][(uint32_t)bin[axis]], item);
            bins->counts[axis][(uint32_t)bin[axis]]++;
        }
    }
}

// What lies to one side of the cut after each bin: the box's size, negated, and the count in the last lane.
INLINE void bins_accumulate(const Bins *bins, int bin_count, int axis, bool below, float4 *sides) {
    Extent side;
    extent_clear(&side);
    int32_t count = 0;
    sides[bin_count - 1] = (float4){0};
    UNROLLED for (int i = 0; i < bin_count - 1; i++) {
        int bin = below ? i : bin_count - 1 - i;
        extent_add(&side, &bins->extents[axis][bin]);
        count += bins->counts[axis][bin];
        int4 size = (int4)(side.low + side.minus_high);
        size[3] = count;
        sides[below ? bin : bin - 1] = (float4)size;
    }
}

INLINE vfloat half_area(vquad size) { return size.x * (size.y + size.z) + size.y * size.z; }
INLINE vfloat leaves_for(vquad side, int leaf_bits) {
    return to_float(((vint)side.w + ((1 << leaf_bits) - 1)) >> leaf_bits);
}

// Its cost is infinite if all the centres are one.
INLINE Cut cheapest_cut(const Extent *items, uint32_t count, int bin_count, int leaf_bits) {
    Bins bins;
    bins_fill(&bins, bin_count, items, count);
    float costs[3][MANY_BINS], areas[2][3][MANY_BINS];
    vfloat least = splat(INFINITY);
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        float4 sides[2][MANY_BINS];
        bins_accumulate(&bins, bin_count, axis, true, sides[0]);
        bins_accumulate(&bins, bin_count, axis, false, sides[1]);
        UNROLLED for (int bin = 0; bin < bin_count; bin += LANES) {
            vquad below = load_quads(sides[0] + bin), above = load_quads(sides[1] + bin);
            vfloat cost = half_area(below) * leaves_for(below, leaf_bits) +
                          half_area(above) * leaves_for(above, leaf_bits);
            cost = pick(((vint)below.w > 0) & ((vint)above.w > 0), cost, splat(INFINITY));
            least = vmin(least, cost);
            vfloat_store(costs[axis] + bin, cost);
            vfloat_store(areas[0][axis] + bin, half_area(below));
            vfloat_store(areas[1][axis] + bin, half_area(above));
        }
    }
    float cost = lanes_min(least);
    uint64_t cheapest = 0;
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        UNROLLED for (int bin = 0; bin < bin_count; bin += LANES) cheapest |=
            (uint64_t)mask_bits(vfloat_load(costs[axis] + bin) == cost) << (axis * MANY_BINS + bin);
    }
    int axis = __builtin_ctzll(cheapest) / MANY_BINS, bin = __builtin_ctzll(cheapest) % MANY_BINS;
    float at = bins.start[axis] + (float)(bin + 1) / bins.scale[axis];
    return (Cut){axis, at, cost, {areas[0][axis][bin], areas[1][axis][bin]}};
}

// One item from each of equal stretches, at a place that keeps step with no grid.
static Cut cut_by_sample(const Group *group) {
    Extent sample[MAX_SAMPLES];
    uint32_t stretch = group->count / MIN(4 * WHOLLY_BINNED + group->count / 16, MAX_SAMPLES) + 1;
    uint32_t count = group->count / stretch;
    for (uint32_t i = 0; i < count; i++)
        sample[i] = group->items[i * stretch + (uint32_t)((uint64_t)(i * 0x9E3779B9u) * stretch >> 32)];
    return count ? cheapest_cut(sample, count, MANY_BINS, 0) : (Cut){.cost = INFINITY};
}

INLINE bool goes_first(const Extent *item, Cut cut) {
    return item->numbers[cut.axis] - item->numbers[4 + cut.axis] < cut.at;
}

// Fills the spare array upward from `first` and downward from `last`. Returns where the first have got to.
INLINE size_t deal(const Group *group, Span span, Cut cut, size_t first, size_t last) {
    const Extent *items = group->items;
    Extent *spare = group->spare;
    for (size_t i = span.begin; i < span.end; i++) {
        size_t is_first = goes_first(items + i, cut);
        spare[last ^ ((first ^ last) & -is_first)] = items[i];
        first += is_first, last += is_first - 1;
    }
    return first;
}

typedef struct Dealing {
    const Group *group;
    Cut cut;
    uint32_t *firsts; // for each task: how many of its items go first, and then how many before its own do
} Dealing;

static void count_firsts(void *context, size_t index, unsigned) {
    const Dealing *dealing = context;
    Span span = chunk_span(index, dealing->group->count, ITEMS_PER_TASK);
    uint32_t count = 0;
    for (size_t i = span.begin; i < span.end; i++)
        count += goes_first(dealing->group->items + i, dealing->cut);
    dealing->firsts[index] = count;
}

static void deal_chunk(void *context, size_t index, unsigned) {
    const Dealing *dealing = context;
    Span span = chunk_span(index, dealing->group->count, ITEMS_PER_TASK);
    size_t first = dealing->firsts[index];
    deal(dealing->group, span, dealing->cut, first, dealing->group->count - 1 - (span.begin - first));
}

// Gives the order that one call of `deal` would. 0 if the work has failed.
static uint32_t deal_in_parallel(const Group *group, Cut cut, const TaskContext *work) {
    size_t tasks = chunk_count(group->count, ITEMS_PER_TASK);
    Dealing dealing = {group, cut, ARENA_ARRAY(work->arena, uint32_t, tasks)};
    if (!dealing.firsts || !parallel_for(work, tasks, count_firsts, &dealing))
        return 0;
    uint32_t total = 0;
    for (size_t i = 0; i < tasks; i++) {
        total += dealing.firsts[i];
        dealing.firsts[i] = total - dealing.firsts[i];
    }
    return parallel_for(work, tasks, deal_chunk, &dealing) ? total : 0;
}

void group_split(Group *group, Group *other, int leaf_bits, const TaskContext *work) {
    uint32_t count = group->count;
    Cut cut =
        count > WHOLLY_BINNED ? cut_by_sample(group) : cheapest_cut(group->items, count, FEW_BINS, leaf_bits);
    uint32_t firsts = cut.cost == INFINITY         ? 0
                      : count > 2 * ITEMS_PER_TASK ? deal_in_parallel(group, cut, work)
                                                   : deal(group, (Span){0, count}, cut, 0, count - 1);
    if (firsts == 0 || firsts == count) {
        group_halve(group, other);
        return;
    }
    *other = (Group){group->spare + firsts, group->items + firsts, count - firsts, cut.areas[1]};
    *group = (Group){group->spare, group->items, firsts, cut.areas[0]};
}
