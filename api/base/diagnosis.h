// The renderer's findings, in words.
#pragma once

#include "api/base/problem.h"
#include "renderer/scene/results.h"

// True for RENDER_OK. Any other sets the problem.
[[nodiscard]] bool diagnose_status(RenderStatus status, Problem *problem);

// `subject` is what the warning calls the picture.
void diagnose_emptiness(Emptiness emptiness, const char *subject, Warnings *warnings);
