// Decoders of the GPU block formats BC1 to BC5 and BC7, as the Khronos Data Format Specification defines
// them.
#pragma once

#include <stdint.h>

// Decodes one block to 4 by 4 RGBA pixels, in rows from the top. `block` has 8 bytes for BC1 and BC4, and 16
// for the others. Every bit pattern is valid.
typedef void BlockDecoder(const uint8_t *block, uint8_t pixels[static 16][4]);

BlockDecoder decode_bc1, decode_bc2, decode_bc3, decode_bc7;
// The one channel becomes grey. Signed values from -1 to 1 become bytes from 0 to 255.
BlockDecoder decode_bc4, decode_bc4_signed;
// The two channels are X and Y of a unit normal, and blue becomes its Z.
BlockDecoder decode_bc5, decode_bc5_signed;

// Sets blue to the Z of the unit normal whose X and Y are red and green.
void reconstruct_normal_z(uint8_t pixel[static 4]);
