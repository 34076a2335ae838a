// Recognizes the formats that the converter decodes, and reads their headers, so that limits are checked and
// memory is reserved before a process starts.
#pragma once

#include "api/import/image/decoder.h"

// Each returns whether `file` starts with a plausible header of the format.
bool tga_recognize(Bytes file);
bool bmp_recognize(Bytes file);
bool tiff_recognize(Bytes file);

// These never write `decoding->pixels`.
Decoder tga_read_header, bmp_read_header, gif_read_header, tiff_read_header;
