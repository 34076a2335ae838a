// Linked into the fuzzer with ld's --wrap. Runs the converter's model readers and its GLB writer in this
// process, with no sandbox, so that rasterd then reads and draws their output. assimp is not linked.
#include "api/import/common/converter.h"
#include "converter/conversion.h"
#include "converter/model/assimp.h"
#include "converter/model/glb/output.h"
#include "tests/fuzz/wrap.h"

#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdlib.h>

constexpr size_t MAX_MEMORY = 32 << 20;

// The state of the conversion in progress.
static struct {
    Arena *arena; // holds the blocks of the converter's arenas, which exit_with_error does not destroy
    LIST(uint8_t) output;
    const GlbOutput *glb; // NULL outside the GLB writer
    Problem *problem;
    jmp_buf exit_point;
} conversion;

// The converter leaves this buffer to the end of its process.
static void free_glb_binary(void) {
    if (conversion.glb)
        free(conversion.glb->binary);
    conversion.glb = NULL;
}

WRAP(void, glb_init_output, GlbOutput *output, SourceScene *scene) {
    real_glb_init_output(output, scene);
    conversion.glb = output;
}

WRAP(void, glb_flush_output, const GlbOutput *output) {
    real_glb_flush_output(output);
    free_glb_binary();
}

void exit_with_error(const char *reason) {
    free_glb_binary();
    problem_set(conversion.problem, PROBLEM_INVALID, "%s", reason);
    longjmp(conversion.exit_point, 1);
}

static void *check_allocation(void *memory) {
    if (!memory)
        exit_with_error("it expands beyond the fuzzer's memory limit");
    return memory;
}

void write_output(const void *data, size_t size) {
    auto output = &conversion.output;
    output->items = check_allocation(
        arena_grow(conversion.arena, output->items, &output->capacity, output->count + size, 1));
    if (size)
        memcpy(output->items + output->count, data, size);
    output->count += size;
}

void assimp_read_scene(Bytes, const char *, const ObjectDescription *, size_t, SourceScene *) {
    exit_with_error("assimp is not linked into the fuzzer");
}

static void *acquire_block(void *, size_t *size) {
    return check_allocation(
        arena_size(conversion.arena) + *size <= MAX_MEMORY ? arena_alloc(conversion.arena, *size, 1) : NULL);
}

static void release_block(void *, void *block, size_t size) { ASAN_POISON_MEMORY_REGION(block, size); }

WRAP(Arena *, arena_create_infallible, void) {
    return arena_create(&(BlockSource){acquire_block, release_block, NULL});
}

WRAP(bool, converter_run, const ConverterRequest *request, const Limits *, const TaskContext *work,
     Bytes *output, Problem *problem) {
    SCOPED_ARENA arena = arena_create_beside(work->arena);
    if (!arena)
        return problem_interrupted(problem);
    conversion = (typeof(conversion)){.arena = arena, .problem = problem};
    if (setjmp(conversion.exit_point))
        return false;
    convert_model(request->format, (const char *)request->input.data, request->input.size);
    size_t size = conversion.output.count;
    *output = (Bytes){arena_copy(work->arena, conversion.output.items, size, 1), size};
    return output->data || problem_interrupted(problem);
}
