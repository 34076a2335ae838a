// Geomview's OFF in text form, with its variants COFF, NOFF, STOFF and 4OFF.
#pragma once

#include "api/import/common/reader.h"

// Returns whether the first word after any comments is an OFF keyword.
bool off_recognize(Bytes file);
ModelReader off_read;
