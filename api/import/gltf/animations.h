// Keyframes: reading them, and their value at a time.
#pragma once

#include "api/import/gltf/document.h"
#include "api/import/gltf/rig.h"

// The rig's nodes must be read by now.
bool gltf_read_animations(Document *document, Rig *rig);

// Writes channel->width numbers. Before the first key and after the last, their values hold.
void channel_sample(const Channel *channel, double time, double *value);
