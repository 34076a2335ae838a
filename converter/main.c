// rasterd-convert FORMAT BYTES SECONDS: converts the file that is its standard input, and writes the result
// to its standard output. It uses at most BYTES of memory, including the output, and SECONDS of CPU time.
#include "converter/conversion.h"
#include "converter/images.h"
#include "converter/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

void exit_with_error(const char *reason) {
    fputs(reason, stderr);
    _exit(EXIT_FAILURE);
}

void write_output(const void *data, size_t size) {
    if (fwrite(data, 1, size, stdout) != size || fflush(stdout) != 0)
        exit_with_error("the converter could not write its output");
}

int main(int argument_count, char **arguments) {
    struct stat input;
    if (argument_count != 4 || fstat(STDIN_FILENO, &input) != 0)
        exit_with_error("Usage: rasterd-convert fbx|dae|3ds|off BYTES SECONDS <MODEL >GLB\n");
    uint64_t memory = strtoull(arguments[2], NULL, 10);
    const void *bytes = mmap(NULL, input.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, STDIN_FILENO, 0);
    if (bytes == MAP_FAILED)
        exit_with_error("the converter could not map its input");
    const ImageBatch *batch =
        strcmp(arguments[1], IMAGE_BATCH_FORMAT) == 0 ? parse_image_batch(bytes, input.st_size) : NULL;
    // The output may be a memory file. When a GLB is written, the heap holds several copies of the model.
    uint64_t output_size = MIN(batch ? image_batch_get_output_size(batch) : memory / 5, memory);
    if (!sandbox_enter((ResourceLimits){memory - output_size, output_size, strtoull(arguments[3], NULL, 10)}))
        exit_with_error("the converter could not enter its sandbox");
    if (batch)
        convert_image_batch(batch);
    else
        convert_model(arguments[1], bytes, input.st_size);
    _exit(EXIT_SUCCESS);
}
