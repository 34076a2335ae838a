// How a material's fragments meet what is already in the picture. Names and meanings are WebGPU's.
// A material that leaves it all automatic takes the fast paths.
#pragma once

typedef enum Cull { CULL_AUTO, CULL_BACK, CULL_FRONT, CULL_NONE } Cull;

// Lower queues are drawn first.
enum {
    QUEUE_AUTO,
    QUEUE_BACKGROUND = 1000,
    QUEUE_GEOMETRY = 2000,
    QUEUE_ALPHA_TEST = 2450,
    QUEUE_TRANSPARENT = 3000,
    QUEUE_OVERLAY = 4000,
    QUEUE_LAST = 5000
};

// The fragment's value against the one that is there. A nearer depth is less.
typedef enum Compare {
    COMPARE_AUTO,
    COMPARE_NEVER,
    COMPARE_LESS,
    COMPARE_EQUAL,
    COMPARE_LESS_EQUAL,
    COMPARE_GREATER,
    COMPARE_NOT_EQUAL,
    COMPARE_GREATER_EQUAL,
    COMPARE_ALWAYS
} Compare;

typedef enum Switch { SWITCH_AUTO, SWITCH_OFF, SWITCH_ON } Switch;

typedef enum BlendMode { BLEND_AUTO, BLEND_ALPHA, BLEND_ADDITIVE, BLEND_MULTIPLY, BLEND_FACTORS } BlendMode;

// Each is followed by 1 minus itself.
typedef enum BlendFactor {
    FACTOR_ZERO,
    FACTOR_ONE,
    FACTOR_SRC,
    FACTOR_ONE_MINUS_SRC,
    FACTOR_SRC_ALPHA,
    FACTOR_ONE_MINUS_SRC_ALPHA,
    FACTOR_DST,
    FACTOR_ONE_MINUS_DST,
    FACTOR_DST_ALPHA,
    FACTOR_ONE_MINUS_DST_ALPHA,
} BlendFactor;

typedef enum BlendOperation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_REVERSE_SUBTRACT,
    OPERATION_MIN,
    OPERATION_MAX
} BlendOperation;

typedef struct Blend {
    BlendMode mode;
    BlendFactor src, dst, src_alpha, dst_alpha; // these and the operation are for BLEND_FACTORS
    BlendOperation operation;
} Blend;

typedef enum StencilOperation {
    STENCIL_KEEP,
    STENCIL_ZERO,
    STENCIL_REPLACE,
    STENCIL_INVERT,
    STENCIL_INCREMENT_CLAMP,
    STENCIL_DECREMENT_CLAMP,
    STENCIL_INCREMENT_WRAP,
    STENCIL_DECREMENT_WRAP,
} StencilOperation;

// The buffer has 8 bits a sample, and starts at 0.
typedef struct Stencil {
    Compare compare; // COMPARE_AUTO passes
    int ref, read_mask, write_mask;
    StencilOperation pass, fail, depth_fail;
} Stencil;

typedef struct RenderState {
    Cull cull;        // CULL_AUTO: back faces, unless the material is double-sided
    float depth_bias; // toward the eye, in pixels' worth of distance

    int queue;
    Compare depth_test;  // COMPARE_AUTO is COMPARE_LESS_EQUAL
    Switch depth_write;  // SWITCH_AUTO: unless the fragment is blended
    int masked_channels; // those not written, with red as bit 0 and alpha as bit 3
    Blend blend;
    Stencil stencil;
} RenderState;

enum { ALL_CHANNELS = 15 };

static inline bool state_uses_stencil(const RenderState *state) {
    const Stencil *s = &state->stencil;
    return s->compare != COMPARE_AUTO || s->pass != STENCIL_KEEP || s->fail != STENCIL_KEEP ||
           s->depth_fail != STENCIL_KEEP;
}

// Whether the picture depends on when the material is drawn.
static inline bool state_is_ordered(const RenderState *state) {
    return state->queue != QUEUE_AUTO ||
           (state->depth_test != COMPARE_AUTO && state->depth_test != COMPARE_LESS_EQUAL) ||
           state->depth_write != SWITCH_AUTO || state->masked_channels || state->blend.mode != BLEND_AUTO ||
           state_uses_stencil(state);
}

// Masks, glows, overlays and what a stencil confines are not things that stand in the light.
static inline bool state_is_intangible(const RenderState *state) {
    return state->masked_channels == ALL_CHANNELS || state->blend.mode > BLEND_ALPHA ||
           (state->stencil.compare != COMPARE_AUTO && state->stencil.compare != COMPARE_ALWAYS) ||
           state->queue >= QUEUE_OVERLAY || (state->queue != QUEUE_AUTO && state->queue <= QUEUE_BACKGROUND);
}
