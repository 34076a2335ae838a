// How much of a white surround the GGX and sheen lobes reflect, by quadrature. The normal is +Z.
#include "renderer/environment/prefilter.h"

#include "renderer/texture/texel.h"

enum { SIZE = ALBEDO_SIZE, GGX_SAMPLES = 377, GGX_LATTICE_STEP = 233, SHEEN_AZIMUTHS = 8 };

// The table's n.v. At 0 itself neither lobe is defined.
static float column_cosine(int i) { return fmaxf((float)(i * i) / ((SIZE - 1) * (SIZE - 1)), 1e-4f); }

static float row_alpha(int j) { return (float)(j * j) / ((SIZE - 1) * (SIZE - 1)); }

// GGX

typedef struct CapSample {
    float cosine, sine; // of the azimuth
    float height;       // from the cap's rim (0) to its top (1)
    float weight;
} CapSample;

// A Fibonacci lattice over half of the cap, denser toward the rim, where the lobe's long tail comes from.
static void make_cap_samples(CapSample samples[GGX_SAMPLES]) {
    for (int k = 0; k < GGX_SAMPLES; k++) {
        float u = (k + 0.5f) / GGX_SAMPLES;
        float azimuth = M_PI * (k * GGX_LATTICE_STEP % GGX_SAMPLES + 0.5) / GGX_SAMPLES;
        samples[k] = (CapSample){cosf(azimuth), sinf(azimuth), u * u, 2 * u / GGX_SAMPLES};
    }
}

// Draws visible normals from a spherical cap (Dupuy and Benyoub 2023), which leaves the light's own G1 as the
// weight.
INLINE vquad ggx_albedo(const CapSample samples[GGX_SAMPLES], vfloat view_z, float alpha) {
    float alpha_squared = alpha * alpha;
    vfloat view_x = vsqrt(1 - view_z * view_z);
    vfloat view_root = vsqrt(alpha_squared + (1 - alpha_squared) * view_z * view_z);
    vfloat stretched_x = alpha * view_x / view_root, stretched_z = view_z / view_root;
    vquad sum = {};
    for (const CapSample *sample = samples; sample < samples + GGX_SAMPLES; sample++) {
        vfloat half_z = sample->height * (1 + stretched_z), cap_z = half_z - stretched_z;
        vfloat cap_radius = vsqrt(saturate(1 - cap_z * cap_z));
        vfloat half_x = alpha * (cap_radius * sample->cosine + stretched_x);
        vfloat half_y = alpha * cap_radius * sample->sine;
        vfloat scale = 1 / vsqrt(half_x * half_x + half_y * half_y + half_z * half_z);
        vfloat view_half = (view_x * half_x + view_z * half_z) * scale;
        vfloat light_z = saturate(2 * view_half * half_z * scale - view_z);
        vfloat light_root = vsqrt(alpha_squared + (1 - alpha_squared) * light_z * light_z);
        vfloat weight = saturate(2 * light_z / (light_z + light_root));
        vfloat grazing = 1 - view_half, fresnel = grazing * (grazing * grazing) * (grazing * grazing);
        sum.x += sample->weight * weight * (1 - fresnel), sum.y += sample->weight * weight * fresnel;
    }
    return sum;
}

// Sheen: the Charlie distribution and its fitted shadowing (Conty Estevez and Kulla 2017), as
// KHR_materials_sheen gives them. The light's cosines are those of the table's columns.

static float sheen_fit(float cosine, float alpha) {
    static const float rough[5] = {21.5473f, 3.82987f, 0.19823f, -1.97760f, -4.32054f};
    static const float smooth[5] = {25.3245f, 3.32435f, 0.16801f, -1.27393f, -4.85967f};
    float p[5];
    for (int i = 0; i < 5; i++)
        p[i] = rough[i] + (smooth[i] - rough[i]) * (1 - alpha) * (1 - alpha);
    return p[0] / (1 + p[1] * powf(cosine, p[2])) + p[3] * cosine + p[4];
}

static float sheen_lambda(float cosine, float alpha) {
    return expf(cosine < 0.5f ? sheen_fit(cosine, alpha)
                              : 2 * sheen_fit(0.5f, alpha) - sheen_fit(1 - cosine, alpha));
}

typedef struct Sheen {
    float exponent[SIZE];     // 1 / alpha, by row
    float lambda[SIZE][SIZE]; // by column and row
    float albedo[SIZE][SIZE]; // by row and column
} Sheen;

// Adds what light from the cosine of column `b` gives to the view of column `a`, and the other way round.
static void add_sheen_between(Sheen *sheen, int a, int b) {
    float cos_a = column_cosine(a), cos_b = column_cosine(b);
    float sines = sqrtf((1 - cos_a * cos_a) * (1 - cos_b * cos_b));
    float log_sines[SHEEN_AZIMUTHS]; // of the half vector
    for (int k = 0; k < SHEEN_AZIMUTHS; k++) {
        float between = cos_a * cos_b + sines * cosf((float)M_PI * (k + 0.5f) / SHEEN_AZIMUTHS);
        log_sines[k] = log2f(fmaxf(1 - (cos_a + cos_b) * (cos_a + cos_b) / (2 + 2 * between), 1e-12f)) / 2;
    }
    // The trapezoid rule over the root of the cosine.
    float step_a = (a == SIZE - 1 ? 1.0f : 2.0f) * a / ((SIZE - 1) * (SIZE - 1));
    float step_b = (b == SIZE - 1 ? 1.0f : 2.0f) * b / ((SIZE - 1) * (SIZE - 1));
    for (int j = 0; j < SIZE; j++) {
        float powers = 0;
        for (int k = 0; k < SHEEN_AZIMUTHS; k++)
            powers += exp2f(MAX(sheen->exponent[j] * log_sines[k], -60));
        float ring = (2 + sheen->exponent[j]) * powers / SHEEN_AZIMUTHS /
                     (4 * (1 + sheen->lambda[a][j] + sheen->lambda[b][j]));
        sheen->albedo[j][a] += ring * step_b / cos_a;
        if (a != b)
            sheen->albedo[j][b] += ring * step_a / cos_b;
    }
}

static void integrate_sheen(Sheen *sheen) {
    for (int j = 0; j < SIZE; j++) {
        float alpha = row_alpha(MAX(j, 1));
        sheen->exponent[j] = 1 / alpha;
        for (int i = 0; i < SIZE; i++)
            sheen->lambda[i][j] = sheen_lambda(column_cosine(i), alpha);
    }
    for (int a = 0; a < SIZE; a++)
        for (int b = 0; b <= a; b++)
            add_sheen_between(sheen, a, b);
}

void KERNEL(prefilter_albedo)(const Mipmap *albedo) {
    CapSample samples[GGX_SAMPLES];
    make_cap_samples(samples);
    Sheen sheen = {};
    integrate_sheen(&sheen);
    float cosines[SIZE];
    for (int i = 0; i < SIZE; i++)
        cosines[i] = column_cosine(i);
    for (int j = 0; j < SIZE; j++)
        for (int i = 0; i < SIZE; i += LANES) {
            vquad value = ggx_albedo(samples, vfloat_load(cosines + i), row_alpha(j));
            value.z = vfloat_load(&sheen.albedo[j][i]);
            vint_store(mipmap_row(albedo, 0, j) + i, texel_pack(TEXEL_RGB10, value));
        }
}
