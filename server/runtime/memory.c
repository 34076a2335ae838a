// Blocks are mapped from the system in a few sizes, and charged first to the budget and then to an account.
// When the budget is short, kept blocks go first, then unused entries of the cache, and only then is a block
// refused. A refusal notes on the account what it wanted, which tells a request that is too large from a busy
// server.
#include "server/runtime/memory.h"

#include "api/base/clock.h"

#include <malloc.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

// Blocks come in four sizes per doubling. Larger ones than the last class are cut to measure and not kept.
enum {
    SMALLEST_BLOCK = 16 << 10,
    CLASS_COUNT = 4 * 12 + 1, // to 64 MiB
    CLASS_SLACK = 2,          // a kept block this many classes too large still beats a fresh one
    HUGE_PAGE = 2 << 20,
    MAX_RECYCLED = 512 << 20,
};

// The start of a kept block.
typedef struct Spare {
    struct Spare *next;
    size_t size;
    double since;
} Spare;

struct Memory {
    pthread_mutex_t lock;
    size_t limit;
    MemoryUsage usage;
    Spare *spares[CLASS_COUNT]; // newest first
    Reclaimer *reclaim;
    void *reclaim_context;
};

static size_t class_size(int rank) { return (size_t)(SMALLEST_BLOCK / 4) * (4 + rank % 4) << (rank / 4); }

// CLASS_COUNT if no class is large enough.
static int class_of(size_t size) {
    int rank = 0;
    while (rank < CLASS_COUNT && class_size(rank) < size)
        rank++;
    return rank;
}

static size_t round_to_huge_pages(size_t size) { return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE; }

// A block that can hold a huge page is aligned to one, and so takes one fault in place of 512.
static void *map_block(size_t size) {
    size_t padding = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    char *mapped = mmap(NULL, size + padding, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (!padding)
        return mapped;
    size_t lead = round_to_huge_pages((uintptr_t)mapped) - (uintptr_t)mapped;
    if (lead)
        munmap(mapped, lead);
    munmap(mapped + lead + size, padding - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return mapped + lead;
}

static void unmap_spares(Spare *spare) {
    for (Spare *next; spare; spare = next) {
        next = spare->next;
        ASAN_UNPOISON_MEMORY_REGION(spare, spare->size);
        munmap(spare, spare->size);
    }
}

// Moves the spare at *link to the front of *list.
static void take_spare(Memory *memory, Spare **link, Spare **list) {
    Spare *spare = *link;
    *link = spare->next;
    memory->usage.recycled -= spare->size;
    spare->next = *list;
    *list = spare;
}

static void *reuse_block(Memory *memory, int rank, size_t *size) {
    Spare *found = NULL;
    pthread_mutex_lock(&memory->lock);
    for (int c = rank; !found && c < CLASS_COUNT && c <= rank + CLASS_SLACK; c++)
        if (memory->spares[c])
            take_spare(memory, &memory->spares[c], &found);
    if (found) {
        *size = found->size;
        memory->usage.used += *size;
        ASAN_UNPOISON_MEMORY_REGION(found, *size);
    }
    pthread_mutex_unlock(&memory->lock);
    return found;
}

// Charges a fresh block, dropping as many kept ones as it displaces.
static bool charge(Memory *memory, size_t size) {
    Spare *dropped = NULL;
    pthread_mutex_lock(&memory->lock);
    MemoryUsage *usage = &memory->usage;
    bool fits = size <= memory->limit - usage->used;
    if (fits)
        usage->used += size;
    for (int rank = CLASS_COUNT - 1; rank >= 0; rank--)
        while (memory->spares[rank] && usage->used + usage->recycled > memory->limit)
            take_spare(memory, &memory->spares[rank], &dropped);
    pthread_mutex_unlock(&memory->lock);
    unmap_spares(dropped);
    return fits;
}

static void refund(Memory *memory, size_t size) {
    pthread_mutex_lock(&memory->lock);
    memory->usage.used -= size;
    pthread_mutex_unlock(&memory->lock);
}

static void *take_block(Memory *memory, size_t *size) {
    if (*size > memory->limit)
        return NULL;
    int rank = class_of(*size);
    void *block = reuse_block(memory, rank, size);
    if (block)
        return block;
    *size = rank < CLASS_COUNT ? class_size(rank) : round_to_huge_pages(*size);
    while (!charge(memory, *size))
        if (!memory->reclaim || !memory->reclaim(memory->reclaim_context))
            return NULL;
    block = map_block(*size);
    if (!block)
        refund(memory, *size);
    return block;
}

static void return_block(Memory *memory, void *block, size_t size) {
    int rank = class_of(size);
    double now = clock_seconds();
    pthread_mutex_lock(&memory->lock);
    bool kept = rank < CLASS_COUNT && memory->usage.recycled + size <= MAX_RECYCLED;
    if (kept) {
        Spare *spare = block;
        *spare = (Spare){memory->spares[rank], size, now};
        ASAN_POISON_MEMORY_REGION(spare + 1, size - sizeof *spare);
        memory->spares[rank] = spare;
        memory->usage.used -= size;
        memory->usage.recycled += size;
    }
    pthread_mutex_unlock(&memory->lock);
    if (!kept) {
        munmap(block, size);
        refund(memory, size);
    }
}

static void *acquire(void *host, size_t *size) {
    Account *payer = host;
    while (payer->payer)
        payer = payer->payer;
    void *block = take_block(payer->memory, size);
    while (!block && payer->wait_for_memory && payer->wait_for_memory(payer, *size))
        block = take_block(payer->memory, size);
    for (Account *account = host; account; account = account->payer) {
        if (block)
            account->held += *size;
        else
            account->requested_bytes = account->held + *size;
    }
    return block;
}

static void release(void *host, void *block, size_t size) {
    return_block(((Account *)host)->memory, block, size);
    for (Account *account = host; account; account = account->payer)
        account->held -= size;
}

Memory *memory_create(size_t limit) {
    Memory *memory = malloc(sizeof *memory);
    if (memory)
        *memory = (Memory){.lock = PTHREAD_MUTEX_INITIALIZER, .limit = limit};
    return memory;
}

void memory_destroy(Memory *memory) {
    for (int rank = 0; memory && rank < CLASS_COUNT; rank++)
        unmap_spares(memory->spares[rank]);
    free(memory);
}

void memory_set_reclaimer(Memory *memory, Reclaimer *reclaim, void *context) {
    memory->reclaim = reclaim;
    memory->reclaim_context = context;
}

Arena *account_arena(Account *account) { return arena_create(&(BlockSource){acquire, release, account}); }

MemoryUsage memory_usage(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    MemoryUsage usage = memory->usage;
    pthread_mutex_unlock(&memory->lock);
    return usage;
}

void memory_tick(Memory *memory, double now) {
    Spare *dropped = NULL;
    pthread_mutex_lock(&memory->lock);
    for (int rank = 0; rank < CLASS_COUNT; rank++) {
        Spare **link = &memory->spares[rank];
        while (*link && now - (*link)->since < MEMORY_RECYCLE_SECONDS)
            link = &(*link)->next;
        while (*link)
            take_spare(memory, link, &dropped);
    }
    bool fell_idle = dropped && memory->usage.recycled == 0;
    pthread_mutex_unlock(&memory->lock);
    unmap_spares(dropped);
    if (fell_idle)
        malloc_trim(0); // what the libraries have freed
}
