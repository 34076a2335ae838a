// 3MF packages, including slicer projects. docs/3mf.md lists what is read.
#pragma once

#include "api/import/common/reader.h"

// Returns whether `file` is a model part. The reader accepts any part of a package, and finds the root.
bool threemf_recognize(Bytes file);
ModelReader threemf_read;
