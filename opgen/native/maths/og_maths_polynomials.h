/* Written by tools/fit_coefficients.py. Do not edit. */
#ifndef OG_MATHS_POLYNOMIALS_H
#define OG_MATHS_POLYNOMIALS_H

#include "og_base.h"

/* (exp(x) - 1 - x) / x^2,
   on [-0.3467, 0.3467]; weighted error 2^-27.8. */
OG_INLINE float og_exp_polynomial_float32(float x) {
    float sum = 0x1.6977dcp-10f;
    sum = __builtin_fmaf(sum, x, 0x1.123990p-7f);
    sum = __builtin_fmaf(sum, x, 0x1.555a02p-5f);
    sum = __builtin_fmaf(sum, x, 0x1.555492p-3f);
    sum = __builtin_fmaf(sum, x, 0x1.fffffap-2f);
    return sum;
}

/* 2^-25 times the last polynomial,
   on [-0.3467, 0.3467]. */
OG_INLINE float og_decay_polynomial_float32(float x) {
    float sum = 0x1.6977dcp-35f;
    sum = __builtin_fmaf(sum, x, 0x1.123990p-32f);
    sum = __builtin_fmaf(sum, x, 0x1.555a02p-30f);
    sum = __builtin_fmaf(sum, x, 0x1.555492p-28f);
    sum = __builtin_fmaf(sum, x, 0x1.fffffap-27f);
    return sum;
}

/* (exp(x) - 1 - x) / x^2,
   on [-0.3467, 0.3467]; weighted error 2^-26.1. */
OG_INLINE float og_expm1_polynomial_float32(float x) {
    float sum = 0x1.6b9c58p-10f;
    sum = __builtin_fmaf(sum, x, 0x1.122544p-7f);
    sum = __builtin_fmaf(sum, x, 0x1.5556f2p-5f);
    sum = __builtin_fmaf(sum, x, 0x1.5554b4p-3f);
    sum = __builtin_fmaf(sum, x, 0x1.fffffep-2f);
    return sum;
}

/* (2^x - 1) / x,
   on [-0.5, 0.5]; weighted error 2^-22.9. */
OG_INLINE float og_exp2_polynomial_float32(float x) {
    float sum = 0x1.5aac76p-10f;
    sum = __builtin_fmaf(sum, x, 0x1.3cec46p-7f);
    sum = __builtin_fmaf(sum, x, 0x1.c6babap-5f);
    sum = __builtin_fmaf(sum, x, 0x1.ebf9b6p-3f);
    sum = __builtin_fmaf(sum, x, 0x1.62e424p-1f);
    return sum;
}

/* (tanh(r) - r) / r^3, where x = r^2,
   on [0, 0.03007]; weighted error 2^-32.5. */
OG_INLINE float og_tanh_polynomial_float32(float x) {
    float sum = -0x1.afd662p-5f;
    sum = __builtin_fmaf(sum, x, 0x1.110592p-3f);
    sum = __builtin_fmaf(sum, x, -0x1.55554ep-2f);
    return sum;
}

/* 2 (atanh(s) - s) / s^3, where x = s^2,
   on [0, 0.04]; weighted error 2^-28.4. */
OG_INLINE float og_log_polynomial_float32(float x) {
    float sum = 0x1.36ecc0p-2f;
    sum = __builtin_fmaf(sum, x, 0x1.992aa8p-2f);
    sum = __builtin_fmaf(sum, x, 0x1.5555b4p-1f);
    return sum;
}

/* erf(a) / a - 1, where x = a^2,
   on [0, 0.8789]; weighted error 2^-24.9. */
OG_INLINE float og_erf_near_polynomial_float32(float x) {
    float sum = -0x1.380162p-11f;
    sum = __builtin_fmaf(sum, x, 0x1.46cf30p-8f);
    sum = __builtin_fmaf(sum, x, -0x1.b67e16p-6f);
    sum = __builtin_fmaf(sum, x, 0x1.ce19fcp-4f);
    sum = __builtin_fmaf(sum, x, -0x1.8126e6p-2f);
    sum = __builtin_fmaf(sum, x, 0x1.06eba6p-3f);
    return sum;
}

/* erfc(x + 0.9375)^(1/4),
   on [0, 3.062]; weighted error 2^-23.4. */
OG_INLINE float og_erf_far_polynomial_float32(float x) {
    float square = x * x;
    float even = -0x1.3e4360p-13f;
    even = __builtin_fmaf(even, square, -0x1.b99aaep-8f);
    even = __builtin_fmaf(even, square, 0x1.a46db4p-5f);
    even = __builtin_fmaf(even, square, -0x1.a9661cp-2f);
    float odd = 0x1.e4b21cp-10f;
    odd = __builtin_fmaf(odd, square, -0x1.6bc1aep-10f);
    odd = __builtin_fmaf(odd, square, -0x1.57bd98p-8f);
    float sum = __builtin_fmaf(odd, x, even);
    sum = __builtin_fmaf(sum, x, 0x1.4fbd62p-1f);
    return sum;
}

/* ((1 + 2 a) exp(a^2) erfc(a) - 1) / t, where t = a / (a + 4) = x + 1/2,
   on [-0.5, 0.2168]; weighted error 2^-24.0. */
OG_INLINE float og_erfc_polynomial_float32(float x) {
    float square = x * x;
    float even = -0x1.735bbcp+2f;
    even = __builtin_fmaf(even, square, -0x1.ff1068p+2f);
    even = __builtin_fmaf(even, square, -0x1.479db2p+2f);
    even = __builtin_fmaf(even, square, -0x1.7d8ed4p+0f);
    float odd = 0x1.1f26acp+1f;
    odd = __builtin_fmaf(odd, square, 0x1.e3a3dcp+2f);
    odd = __builtin_fmaf(odd, square, 0x1.c032b8p+2f);
    odd = __builtin_fmaf(odd, square, 0x1.8d4ee4p+1f);
    float sum = __builtin_fmaf(odd, x, even);
    sum = __builtin_fmaf(sum, x, 0x1.dd2c8ap-2f);
    return sum;
}

/* (exp(-x / 2) - 1) / x,
   on [-0.6934, 0.6934]; weighted error 2^-28.3. */
OG_INLINE float og_normal_decay_polynomial_float32(float x) {
    float sum = 0x1.6a4e50p-16f;
    sum = __builtin_fmaf(sum, x, -0x1.12397cp-12f);
    sum = __builtin_fmaf(sum, x, 0x1.5558aep-9f);
    sum = __builtin_fmaf(sum, x, -0x1.555492p-6f);
    sum = __builtin_fmaf(sum, x, 0x1.fffffcp-4f);
    sum = __builtin_fmaf(sum, x, -0x1.000000p-1f);
    return sum;
}

/* 2^-25 exp(x^2 / 2) erfc(x / sqrt(2)) / 2, times the next polynomial,
   on [0, 14.5]; weighted error 2^-29.7. */
OG_INLINE float og_normal_numerator_polynomial_float32(float x) {
    float sum = 0x1.d84feep-34f;
    sum = __builtin_fmaf(sum, x, 0x1.3108b8p-30f);
    sum = __builtin_fmaf(sum, x, 0x1.62d8d0p-28f);
    sum = __builtin_fmaf(sum, x, 0x1.b33b6ap-27f);
    sum = __builtin_fmaf(sum, x, 0x1.000000p-26f);
    return sum;
}

/* The denominator of the last polynomial,
   on [0, 14.5]. */
OG_INLINE float og_normal_denominator_polynomial_float32(float x) {
    float sum = 0x1.27f8a4p-7f;
    sum = __builtin_fmaf(sum, x, 0x1.7e5834p-4f);
    sum = __builtin_fmaf(sum, x, 0x1.c5c376p-2f);
    sum = __builtin_fmaf(sum, x, 0x1.295192p+0f);
    sum = __builtin_fmaf(sum, x, 0x1.a5dfe0p+0f);
    sum = __builtin_fmaf(sum, x, 0x1.000000p+0f);
    return sum;
}

/* (exp(x) - 1 - x) / x^2,
   on [-0.3467, 0.3467]; weighted error 2^-57.3. */
OG_INLINE double og_exp_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.acf7b8fd22c61p-26;
    even = __builtin_fma(even, square, 0x1.71df80ee3e808p-19);
    even = __builtin_fma(even, square, 0x1.a01a00fe117d8p-13);
    even = __builtin_fma(even, square, 0x1.1111111130af8p-7);
    even = __builtin_fma(even, square, 0x1.55555555554d2p-3);
    double odd = 0x1.28aa572d70dbfp-22;
    odd = __builtin_fma(odd, square, 0x1.a0199e00a99dbp-16);
    odd = __builtin_fma(odd, square, 0x1.6c16c1826343bp-10);
    odd = __builtin_fma(odd, square, 0x1.55555555512f4p-5);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.0000000000007p-1);
    return sum;
}

/* 2^-57 times the last polynomial,
   on [-0.3467, 0.3467]. */
OG_INLINE double og_decay_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.acf7b8fd22c61p-83;
    even = __builtin_fma(even, square, 0x1.71df80ee3e808p-76);
    even = __builtin_fma(even, square, 0x1.a01a00fe117d8p-70);
    even = __builtin_fma(even, square, 0x1.1111111130af8p-64);
    even = __builtin_fma(even, square, 0x1.55555555554d2p-60);
    double odd = 0x1.28aa572d70dbfp-79;
    odd = __builtin_fma(odd, square, 0x1.a0199e00a99dbp-73);
    odd = __builtin_fma(odd, square, 0x1.6c16c1826343bp-67);
    odd = __builtin_fma(odd, square, 0x1.55555555512f4p-62);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.0000000000007p-58);
    return sum;
}

/* (exp(x) - 1 - x) / x^2,
   on [-0.3467, 0.3467]; weighted error 2^-55.6. */
OG_INLINE double og_expm1_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.ae9582bffb2b2p-26;
    even = __builtin_fma(even, square, 0x1.71de68dd01072p-19);
    even = __builtin_fma(even, square, 0x1.a01a0185f32e6p-13);
    even = __builtin_fma(even, square, 0x1.1111111115143p-7);
    even = __builtin_fma(even, square, 0x1.555555555554ep-3);
    double odd = 0x1.28a18f8c5d302p-22;
    odd = __builtin_fma(odd, square, 0x1.a019a7b675ce6p-16);
    odd = __builtin_fma(odd, square, 0x1.6c16c17ecf08bp-10);
    odd = __builtin_fma(odd, square, 0x1.555555555225dp-5);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.0000000000005p-1);
    return sum;
}

/* (2^x - 1) / x,
   on [-0.5, 0.5]; weighted error 2^-57.2. */
OG_INLINE double og_exp2_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.e60f33924277ep-28;
    even = __builtin_fma(even, square, 0x1.62bfcf3568e00p-20);
    even = __builtin_fma(even, square, 0x1.4309130b8e8a6p-13);
    even = __builtin_fma(even, square, 0x1.3b2ab6fba12fep-7);
    even = __builtin_fma(even, square, 0x1.ebfbdff82c59dp-3);
    double odd = 0x1.e4b82d65c251bp-32;
    odd = __builtin_fma(odd, square, 0x1.b528b5d446aa7p-24);
    odd = __builtin_fma(odd, square, 0x1.ffcbfa6297bbap-17);
    odd = __builtin_fma(odd, square, 0x1.5d87fe7922b74p-10);
    odd = __builtin_fma(odd, square, 0x1.c6b08d7049d83p-5);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.62e42fefa39f0p-1);
    return sum;
}

/* (tanh(r) - r) / r^3, where x = r^2,
   on [0, 0.03007]; weighted error 2^-57.8. */
OG_INLINE double og_tanh_polynomial_float64(double x) {
    double sum = 0x1.c381d8cd6a39cp-9;
    sum = __builtin_fma(sum, x, -0x1.223c6b15c39e2p-7);
    sum = __builtin_fma(sum, x, 0x1.664ec9bbe3032p-6);
    sum = __builtin_fma(sum, x, -0x1.ba1ba116a353fp-5);
    sum = __builtin_fma(sum, x, 0x1.11111110e0932p-3);
    sum = __builtin_fma(sum, x, -0x1.55555555554bcp-2);
    return sum;
}

/* 2 (atanh(s) - s) / s^3, where x = s^2,
   on [0, 0.04]; weighted error 2^-55.9. */
OG_INLINE double og_log_polynomial_float64(double x) {
    double sum = 0x1.3abe745be1038p-3;
    sum = __builtin_fma(sum, x, 0x1.3852cc15bc038p-3);
    sum = __builtin_fma(sum, x, 0x1.7474e3561ad39p-3);
    sum = __builtin_fma(sum, x, 0x1.c71c01602c5dfp-3);
    sum = __builtin_fma(sum, x, 0x1.249249b2298f8p-2);
    sum = __builtin_fma(sum, x, 0x1.99999998f0b73p-2);
    sum = __builtin_fma(sum, x, 0x1.5555555555776p-1);
    return sum;
}

/* erf(a) / a - 1, where x = a^2,
   on [0, 1.129]; weighted error 2^-54.1. */
OG_INLINE double og_erf_near_polynomial_float64(double x) {
    double square = x * x;
    double even = -0x1.946433acf4f27p-31;
    even = __builtin_fma(even, square, -0x1.5acf84a21ca2dp-23);
    even = __builtin_fma(even, square, -0x1.f4c4cba72b5f8p-17);
    even = __builtin_fma(even, square, -0x1.c02dac3c0a72fp-11);
    even = __builtin_fma(even, square, -0x1.b82ce3112a554p-6);
    even = __builtin_fma(even, square, -0x1.812746b037976p-2);
    double odd = 0x1.cefe3f17eb7aep-27;
    odd = __builtin_fma(odd, square, 0x1.b94b2517b3bdap-20);
    odd = __builtin_fma(odd, square, 0x1.f9a25c854fa46p-14);
    odd = __builtin_fma(odd, square, 0x1.565bccde39dd0p-8);
    odd = __builtin_fma(odd, square, 0x1.ce2f21a03dacap-4);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.06eba8214db68p-3);
    return sum;
}

/* erfc(x + 1.0625)^(1/4),
   on [0, 4.938]; weighted error 2^-53.4. */
OG_INLINE double og_erf_far_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.97156ada7c35ep-43;
    even = __builtin_fma(even, square, 0x1.bbea636fcd5bdp-35);
    even = __builtin_fma(even, square, -0x1.84ba0f4b24eeep-30);
    even = __builtin_fma(even, square, -0x1.d2ded874e592dp-26);
    even = __builtin_fma(even, square, 0x1.9f36fdf72cf40p-24);
    even = __builtin_fma(even, square, -0x1.e6276adcce9f5p-18);
    even = __builtin_fma(even, square, 0x1.0eb5799c50b2ap-12);
    even = __builtin_fma(even, square, -0x1.2e880b4015e52p-8);
    double odd = -0x1.5e23a1b7955c6p-38;
    odd = __builtin_fma(odd, square, -0x1.363b60d5221e6p-33);
    odd = __builtin_fma(odd, square, 0x1.c699d6005bb12p-27);
    odd = __builtin_fma(odd, square, -0x1.b516405fde516p-24);
    odd = __builtin_fma(odd, square, 0x1.019f80e3b6453p-18);
    odd = __builtin_fma(odd, square, -0x1.476d232ca02e1p-14);
    odd = __builtin_fma(odd, square, 0x1.d6e24034fe063p-11);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, -0x1.6a039f0d4f43ap-8);
    sum = __builtin_fma(sum, x, 0x1.97182add17f7fp-5);
    sum = __builtin_fma(sum, x, 0x1.c29ad84a8e7f5p-7);
    sum = __builtin_fma(sum, x, -0x1.a84c5c3cfeabfp-2);
    sum = __builtin_fma(sum, x, 0x1.352952cd1bb72p-1);
    return sum;
}

/* ((1 + 2 a) exp(a^2) erfc(a) - 1) / t, where t = a / (a + 4) = x + 1/2,
   on [-0.5, 0.372]; weighted error 2^-54.4. */
OG_INLINE double og_erfc_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.f06e810d6c775p-12;
    even = __builtin_fma(even, square, -0x1.8d533f26fd299p-7);
    even = __builtin_fma(even, square, 0x1.24251aa949680p-4);
    even = __builtin_fma(even, square, -0x1.0a03dcc646fcbp-2);
    even = __builtin_fma(even, square, 0x1.4dce725276fd3p-1);
    even = __builtin_fma(even, square, -0x1.a2bef5550fbcep-2);
    even = __builtin_fma(even, square, -0x1.625ed08ce0f4fp+2);
    even = __builtin_fma(even, square, -0x1.00428c9002127p+3);
    double odd = -0x1.1e0fd3b1a023dp-6;
    odd = __builtin_fma(odd, square, 0x1.b253eda72670bp-5);
    odd = __builtin_fma(odd, square, -0x1.9fae92428270bp-4);
    odd = __builtin_fma(odd, square, 0x1.362284ffa6f38p-3);
    odd = __builtin_fma(odd, square, -0x1.1eb8477a51a67p-4);
    odd = __builtin_fma(odd, square, -0x1.77d6914b7da0ap-1);
    odd = __builtin_fma(odd, square, 0x1.63f260e5b6160p+1);
    odd = __builtin_fma(odd, square, 0x1.e1a9564147a0fp+2);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.c0398cb6f73edp+2);
    sum = __builtin_fma(sum, x, -0x1.47938f4c72b4bp+2);
    sum = __builtin_fma(sum, x, 0x1.8d4ecb405c51ep+1);
    sum = __builtin_fma(sum, x, -0x1.7d8f1c452474dp+0);
    sum = __builtin_fma(sum, x, 0x1.dd2c8b74febf8p-2);
    return sum;
}

/* (exp(-x / 2) - 1) / x,
   on [-0.6934, 0.6934]; weighted error 2^-57.9. */
OG_INLINE double og_normal_decay_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.28ad73fab6d5ep-32;
    even = __builtin_fma(even, square, 0x1.a01999fa037abp-24);
    even = __builtin_fma(even, square, 0x1.6c16c1843e48fp-16);
    even = __builtin_fma(even, square, 0x1.5555555550791p-9);
    even = __builtin_fma(even, square, 0x1.000000000000ap-3);
    double odd = -0x1.ad9c0fe46c297p-37;
    odd = __builtin_fma(odd, square, -0x1.71df0f36b493fp-28);
    odd = __builtin_fma(odd, square, -0x1.a01a0136da024p-20);
    odd = __builtin_fma(odd, square, -0x1.1111111124b07p-12);
    odd = __builtin_fma(odd, square, -0x1.555555555550bp-6);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, -0x1.000000p-1);
    return sum;
}

/* 2^-57 exp(x^2 / 2) erfc(x / sqrt(2)) / 2, times the next polynomial,
   on [0, 38.7]; weighted error 2^-54.8. */
OG_INLINE double og_normal_numerator_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.3bb163f24f383p-70;
    even = __builtin_fma(even, square, 0x1.9f3c8bc9195fep-64);
    even = __builtin_fma(even, square, 0x1.aede429da095dp-60);
    even = __builtin_fma(even, square, 0x1.663b0d4deb712p-58);
    double odd = 0x1.a2e8526875c29p-75;
    odd = __builtin_fma(odd, square, 0x1.cb00d461e9fa6p-67);
    odd = __builtin_fma(odd, square, 0x1.fc5dc390c5874p-62);
    odd = __builtin_fma(odd, square, 0x1.efd70f69c98adp-59);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.000000p-58);
    return sum;
}

/* The denominator of the last polynomial,
   on [0, 38.7]. */
OG_INLINE double og_normal_denominator_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.0682e7dfb13bbp-16;
    even = __builtin_fma(even, square, 0x1.20a9be2f09f91p-8);
    even = __builtin_fma(even, square, 0x1.477eedea78cbep-3);
    even = __builtin_fma(even, square, 0x1.5c552ac16b6eap+0);
    even = __builtin_fma(even, square, 0x1.193e9b7646930p+1);
    double odd = 0x1.8ba993fbf0e7dp-12;
    odd = __builtin_fma(odd, square, 0x1.074d50f8428a5p-5);
    odd = __builtin_fma(odd, square, 0x1.1de242390dd0cp-1);
    odd = __builtin_fma(odd, square, 0x1.1c5c579a14198p+1);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.000000p+0);
    return sum;
}

/* 2 atanh(s) / (s log(2)), where x = s^2,
   on [0, 0.02945]; weighted error 2^-37.8. */
OG_INLINE double og_short_log2_polynomial_float64(double x) {
    double sum = 0x1.5cec41a7c7893p-2;
    sum = __builtin_fma(sum, x, 0x1.a58d500aa8fd4p-2);
    sum = __builtin_fma(sum, x, 0x1.27778068432dap-1);
    sum = __builtin_fma(sum, x, 0x1.ec709d1218465p-1);
    sum = __builtin_fma(sum, x, 0x1.71547652bee95p+1);
    return sum;
}

/* (2^x - 1) / x,
   on [-0.5, 0.5]; weighted error 2^-28.3. */
OG_INLINE double og_short_exp2_polynomial_float64(double x) {
    double sum = 0x1.41564c5cf5fb1p-13;
    sum = __builtin_fma(sum, x, 0x1.5f33a3689f936p-10);
    sum = __builtin_fma(sum, x, 0x1.3b2e54af5f827p-7);
    sum = __builtin_fma(sum, x, 0x1.c6af073cf71d6p-5);
    sum = __builtin_fma(sum, x, 0x1.ebfbdaabf38fcp-3);
    sum = __builtin_fma(sum, x, 0x1.62e43087475c6p-1);
    return sum;
}

/* (2 atanh(s/2) - s - s^3/12) / s^5, where x = s^2,
   on [0, 0.1178]; weighted error 2^-73.5. */
OG_INLINE double og_long_log_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.eac8b362aa1edp-23;
    even = __builtin_fma(even, square, 0x1.112071155c146p-18);
    even = __builtin_fma(even, square, 0x1.745d1829796bcp-14);
    even = __builtin_fma(even, square, 0x1.2492492492f52p-9);
    double odd = 0x1.de3d1bd9ce7acp-21;
    odd = __builtin_fma(odd, square, 0x1.3b1364be1e010p-16);
    odd = __builtin_fma(odd, square, 0x1.c71c71c596595p-12);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.9999999999996p-7);
    return sum;
}

#endif
