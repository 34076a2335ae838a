// Nearly all of a large 3MF is runs of <vertex/> and of <triangle/>, which exporters format alike. This
// parses those in parallel. Any other formatting, and any error, ends the run and is left to the XML parser.
#pragma once

#include "api/import/3mf/document.h"

// Initialize with {.import = import}. It reuses its buffers between runs.
typedef struct RowReader {
    const Import *import;
    struct RowChunk *chunks;
} RowReader;

// Appends the run at the front of `text` to `object` and consumes it, up to about 11 MiB per call.
// import_continues reports allocation failure and cancellation.
void threemf_read_rows(RowReader *reader, Text *text, Object *object);
