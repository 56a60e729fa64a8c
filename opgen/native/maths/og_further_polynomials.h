/* Written by tools/fit_coefficients.py. Do not edit. */
#ifndef OG_FURTHER_POLYNOMIALS_H
#define OG_FURTHER_POLYNOMIALS_H

#include "og_base.h"

/* (sin(r) - r) / r^3, where x = r^2,
   on [0, 0.632]; weighted error 2^-27.8. */
OG_INLINE float og_sin_polynomial_float32(float x) {
    float sum = -0x1.9919e0p-13f;
    sum = __builtin_fmaf(sum, x, 0x1.1106c2p-7f);
    sum = __builtin_fmaf(sum, x, -0x1.555544p-3f);
    return sum;
}

/* (cos(r) - 1) / r^2, where x = r^2,
   on [0, 0.632]; weighted error 2^-33.1. */
OG_INLINE float og_cos_polynomial_float32(float x) {
    float sum = 0x1.99def6p-16f;
    sum = __builtin_fmaf(sum, x, -0x1.6c0c16p-10f);
    sum = __builtin_fmaf(sum, x, 0x1.55554ap-5f);
    sum = __builtin_fmaf(sum, x, -0x1.000000p-1f);
    return sum;
}

/* (asin(r) - r) / r^3, where x = r^2,
   on [0, 0.25]; weighted error 2^-27.6. */
OG_INLINE float og_asin_polynomial_float32(float x) {
    float sum = 0x1.595c60p-5f;
    sum = __builtin_fmaf(sum, x, 0x1.8c3e50p-6f);
    sum = __builtin_fmaf(sum, x, 0x1.747bb8p-5f);
    sum = __builtin_fmaf(sum, x, 0x1.330204p-4f);
    sum = __builtin_fmaf(sum, x, 0x1.5555c8p-3f);
    return sum;
}

/* (atan(r) - r) / r^3, where x = r^2,
   on [0, 1]; weighted error 2^-25.8. */
OG_INLINE float og_atan_polynomial_float32(float x) {
    float square = x * x;
    float even = 0x1.7ea1d2p-9f;
    even = __builtin_fmaf(even, square, 0x1.61ed5ap-5f);
    even = __builtin_fmaf(even, square, 0x1.b4de8ep-4f);
    even = __builtin_fmaf(even, square, 0x1.9978ecp-3f);
    float odd = -0x1.0c15d0p-6f;
    odd = __builtin_fmaf(odd, square, -0x1.35506cp-4f);
    odd = __builtin_fmaf(odd, square, -0x1.230a92p-3f);
    float sum = __builtin_fmaf(odd, x, even);
    sum = __builtin_fmaf(sum, x, -0x1.5554dcp-2f);
    return sum;
}

/* (sinh(r) - r) / r^3, where x = r^2,
   on [0, 0.1202]; weighted error 2^-26.2. */
OG_INLINE float og_sinh_polynomial_float32(float x) {
    float sum = 0x1.1227a0p-7f;
    sum = __builtin_fmaf(sum, x, 0x1.5554b0p-3f);
    return sum;
}

/* (cosh(r) - 1) / r^2, where x = r^2,
   on [0, 0.1202]; weighted error 2^-33.2. */
OG_INLINE float og_cosh_polynomial_float32(float x) {
    float sum = 0x1.6d4f10p-10f;
    sum = __builtin_fmaf(sum, x, 0x1.5554e6p-5f);
    sum = __builtin_fmaf(sum, x, 0x1.000000p-1f);
    return sum;
}

/* x^(-1/3),
   on [0.707, 1.415]; weighted error 2^-14.7. */
OG_INLINE float og_cbrt_polynomial_float32(float x) {
    float sum = 0x1.069b42p-3f;
    sum = __builtin_fmaf(sum, x, -0x1.675466p-1f);
    sum = __builtin_fmaf(sum, x, 0x1.8f7b1cp+0f);
    sum = __builtin_fmaf(sum, x, -0x1.dc7e42p+0f);
    sum = __builtin_fmaf(sum, x, 0x1.dfd864p+0f);
    return sum;
}

/* (sin(r) - r) / r^3, where x = r^2,
   on [0, 0.6178]; weighted error 2^-57.9. */
OG_INLINE double og_sin_polynomial_float64(double x) {
    double sum = 0x1.5d8b55ece4e97p-33;
    sum = __builtin_fma(sum, x, -0x1.ae5e4b84d8d52p-26);
    sum = __builtin_fma(sum, x, 0x1.71de35552c2e2p-19);
    sum = __builtin_fma(sum, x, -0x1.a01a019be921fp-13);
    sum = __builtin_fma(sum, x, 0x1.111111110f730p-7);
    sum = __builtin_fma(sum, x, -0x1.5555555555548p-3);
    return sum;
}

/* (cos(r) - 1) / r^2, where x = r^2,
   on [0, 0.6178]; weighted error 2^-64.2. */
OG_INLINE double og_cos_polynomial_float64(double x) {
    double sum = -0x1.8fb042992bb01p-37;
    sum = __builtin_fma(sum, x, 0x1.1ee9efbf5c34dp-29);
    sum = __builtin_fma(sum, x, -0x1.27e4f810c86ebp-22);
    sum = __builtin_fma(sum, x, 0x1.a01a019cbd5eap-16);
    sum = __builtin_fma(sum, x, -0x1.6c16c16c15213p-10);
    sum = __builtin_fma(sum, x, 0x1.555555555554cp-5);
    sum = __builtin_fma(sum, x, -0x1.000000p-1);
    return sum;
}

/* (asin(r) - r) / r^3, where x = r^2,
   on [0, 0.25]; weighted error 2^-55.9. */
OG_INLINE double og_asin_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.056e076488e5ep-5;
    even = __builtin_fma(even, square, 0x1.3ff5bae4c4ec5p-6);
    even = __builtin_fma(even, square, 0x1.8ec325f96e6a1p-7);
    even = __builtin_fma(even, square, 0x1.1c6be1e80b9b9p-6);
    even = __builtin_fma(even, square, 0x1.f1c72c39191ecp-6);
    even = __builtin_fma(even, square, 0x1.333333336e813p-4);
    double odd = -0x1.09d4e2e6688fdp-6;
    odd = __builtin_fma(odd, square, 0x1.abcddf4eb8009p-8);
    odd = __builtin_fma(odd, square, 0x1.c6fdbbebe5506p-7);
    odd = __builtin_fma(odd, square, 0x1.6e89f43c79170p-6);
    odd = __builtin_fma(odd, square, 0x1.6db6db427a0edp-5);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.5555555555390p-3);
    return sum;
}

/* (atan(r) - r) / r^3, where x = r^2,
   on [0, 1]; weighted error 2^-57.6. */
OG_INLINE double og_atan_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.bbed1d9292e6cp-17;
    even = __builtin_fma(even, square, 0x1.b3fa92ac4c7fdp-11);
    even = __builtin_fma(even, square, 0x1.d7b91ef851ea4p-8);
    even = __builtin_fma(even, square, 0x1.683cd3bfd2fc3p-6);
    even = __builtin_fma(even, square, 0x1.2c2e635997b31p-5);
    even = __builtin_fma(even, square, 0x1.82dad9988a073p-5);
    even = __builtin_fma(even, square, 0x1.e1bba698a421fp-5);
    even = __builtin_fma(even, square, 0x1.3b13669aaaac9p-4);
    double odd = -0x1.3f360b2ef3a5bp-13;
    odd = __builtin_fma(odd, square, -0x1.7a39815f7ff69p-9);
    odd = __builtin_fma(odd, square, -0x1.c78fd36680492p-7);
    odd = __builtin_fma(odd, square, -0x1.e9fa1c0b0c67bp-6);
    odd = __builtin_fma(odd, square, -0x1.59a40360975b6p-5);
    odd = __builtin_fma(odd, square, -0x1.ae5e7370cc370p-5);
    odd = __builtin_fma(odd, square, -0x1.110e512b05403p-4);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, -0x1.745d11ae7f1f3p-4);
    sum = __builtin_fma(sum, x, 0x1.c71c717fcff06p-4);
    sum = __builtin_fma(sum, x, -0x1.249249237f590p-3);
    sum = __builtin_fma(sum, x, 0x1.99999999955b4p-3);
    sum = __builtin_fma(sum, x, -0x1.5555555555526p-2);
    return sum;
}

/* (sinh(r) - r) / r^3, where x = r^2,
   on [0, 0.1202]; weighted error 2^-61.7. */
OG_INLINE double og_sinh_polynomial_float64(double x) {
    double sum = 0x1.af601c7c1ba16p-26;
    sum = __builtin_fma(sum, x, 0x1.71ddf79e15010p-19);
    sum = __builtin_fma(sum, x, 0x1.a01a01b0250c8p-13);
    sum = __builtin_fma(sum, x, 0x1.111111110f624p-7);
    sum = __builtin_fma(sum, x, 0x1.5555555555559p-3);
    return sum;
}

/* (cosh(r) - 1) / r^2, where x = r^2,
   on [0, 0.1202]; weighted error 2^-70.0. */
OG_INLINE double og_cosh_polynomial_float64(double x) {
    double sum = 0x1.1f8bef1997446p-29;
    sum = __builtin_fma(sum, x, 0x1.27e4cc090a013p-22);
    sum = __builtin_fma(sum, x, 0x1.a01a01ad8104cp-16);
    sum = __builtin_fma(sum, x, 0x1.6c16c16c14ffap-10);
    sum = __builtin_fma(sum, x, 0x1.5555555555558p-5);
    sum = __builtin_fma(sum, x, 0x1.000000p-1);
    return sum;
}

/* x^(-1/3),
   on [0.707, 1.415]; weighted error 2^-14.7. */
OG_INLINE double og_cbrt_polynomial_float64(double x) {
    double sum = 0x1.069b432eb5ba4p-3;
    sum = __builtin_fma(sum, x, -0x1.675467dd76c49p-1);
    sum = __builtin_fma(sum, x, 0x1.8f7b1db4575cdp+0);
    sum = __builtin_fma(sum, x, -0x1.dc7e42d1b8fcep+0);
    sum = __builtin_fma(sum, x, 0x1.dfd8640978609p+0);
    return sum;
}

/* lgamma(x + 2) / (x (x + 1)),
   on [-1, 1]; weighted error 2^-29.6. */
OG_INLINE double og_short_lgamma_near_polynomial_float64(double x) {
    double square = x * x;
    double even = -0x1.5aac74b98a8ddp-17;
    even = __builtin_fma(even, square, -0x1.5a095f0918403p-18);
    even = __builtin_fma(even, square, -0x1.8be834e80d2c2p-14);
    even = __builtin_fma(even, square, -0x1.a3d665054863fp-12);
    even = __builtin_fma(even, square, -0x1.147bf0c5074c6p-9);
    double odd = 0x1.43f28b8ca893fp-16;
    odd = __builtin_fma(odd, square, 0x1.53ba02014d143p-16);
    odd = __builtin_fma(odd, square, 0x1.9a9f1d8b86cc8p-13);
    odd = __builtin_fma(odd, square, 0x1.dd5e138efa4aap-11);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.47a55d687bd08p-8);
    sum = __builtin_fma(sum, x, -0x1.95ccffe8c6cb3p-7);
    sum = __builtin_fma(sum, x, 0x1.0e0c811775e4dp-5);
    sum = __builtin_fma(sum, x, -0x1.9ae651be02a6fp-4);
    sum = __builtin_fma(sum, x, 0x1.b0ee607ba1e15p-2);
    return sum;
}

/* a (lgamma(a) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x = 1 / a^2,
   on [0, 0.1111]; weighted error 2^-33.3. */
OG_INLINE double og_short_lgamma_far_polynomial_float64(double x) {
    double sum = -0x1.cf10e17f99323p-12;
    sum = __builtin_fma(sum, x, 0x1.9a1a7f9269855p-11);
    sum = __builtin_fma(sum, x, -0x1.6c0b9b266d9dcp-9);
    sum = __builtin_fma(sum, x, 0x1.5555549f4ff74p-4);
    return sum;
}

/* (sin(pi d) / (pi d) - 1) / d^2, where x = d^2,
   on [0, 0.25]; weighted error 2^-35.6. */
OG_INLINE double og_short_sinc_polynomial_float64(double x) {
    double sum = -0x1.257b4d6beccc1p-9;
    sum = __builtin_fma(sum, x, 0x1.abedec792db18p-6);
    sum = __builtin_fma(sum, x, -0x1.86a7002489c3fp-3);
    sum = __builtin_fma(sum, x, 0x1.9f9cad73c21d5p-1);
    sum = __builtin_fma(sum, x, -0x1.a51a661669d6bp+0);
    return sum;
}

/* lgamma(x + 2) / (x (x + 1)),
   on [-1, 1]; weighted error 2^-56.5. */
OG_INLINE double og_lgamma_near_polynomial_float64(double x) {
    double square = x * x;
    double even = -0x1.8abd30b317888p-31;
    even = __builtin_fma(even, square, 0x1.f06a2c7d14a75p-30);
    even = __builtin_fma(even, square, -0x1.e264f3494d139p-28);
    even = __builtin_fma(even, square, -0x1.17ca950fdfcc2p-28);
    even = __builtin_fma(even, square, -0x1.9ff310931d00ep-25);
    even = __builtin_fma(even, square, -0x1.958296856a4e5p-23);
    even = __builtin_fma(even, square, -0x1.ca893a26372cbp-21);
    even = __builtin_fma(even, square, -0x1.022b21280c9b5p-18);
    even = __builtin_fma(even, square, -0x1.28509382a9024p-16);
    even = __builtin_fma(even, square, -0x1.5c86b46369daap-14);
    even = __builtin_fma(even, square, -0x1.a96a401a781fap-12);
    even = __builtin_fma(even, square, -0x1.145121f98f6e4p-9);
    double odd = 0x1.cc1a1290e7469p-30;
    odd = __builtin_fma(odd, square, -0x1.53fdeed9470b2p-28);
    odd = __builtin_fma(odd, square, 0x1.351610bc2b5dbp-26);
    odd = __builtin_fma(odd, square, 0x1.95ead91ffa87cp-29);
    odd = __builtin_fma(odd, square, 0x1.cd04d2ac9cbe5p-24);
    odd = __builtin_fma(odd, square, 0x1.a6aeb03ee3a93p-22);
    odd = __builtin_fma(odd, square, 0x1.e68937ec30cf5p-20);
    odd = __builtin_fma(odd, square, 0x1.13d8b6a4bb7bdp-17);
    odd = __builtin_fma(odd, square, 0x1.402fa4e668463p-15);
    odd = __builtin_fma(odd, square, 0x1.7ed72ecc2af5fp-13);
    odd = __builtin_fma(odd, square, 0x1.dfebcfa70597ap-11);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.4797485389f42p-8);
    sum = __builtin_fma(sum, x, -0x1.95ce223a9ccf4p-7);
    sum = __builtin_fma(sum, x, 0x1.0e0c9df29363bp-5);
    sum = __builtin_fma(sum, x, -0x1.9ae6509ea109fp-4);
    sum = __builtin_fma(sum, x, 0x1.b0ee6072093cep-2);
    return sum;
}

/* a (lgamma(a) - (a - 1/2) log(a) + a - log(2 pi) / 2), where x = 1 / a^2,
   on [0, 0.1111]; weighted error 2^-61.0. */
OG_INLINE double og_lgamma_far_polynomial_float64(double x) {
    double square = x * x;
    double even = -0x1.1f0e44050c975p+0;
    even = __builtin_fma(even, square, -0x1.8d8c811b24752p-2);
    even = __builtin_fma(even, square, -0x1.a22040e9caed7p-6);
    even = __builtin_fma(even, square, -0x1.f55574b151864p-10);
    even = __builtin_fma(even, square, -0x1.3813540ca5504p-11);
    even = __builtin_fma(even, square, -0x1.6c16c16c04a04p-9);
    double odd = 0x1.e54644eed268cp-1;
    odd = __builtin_fma(odd, square, 0x1.bbc0b588b0e22p-4);
    odd = __builtin_fma(odd, square, 0x1.98f75319bc646p-8);
    odd = __builtin_fma(odd, square, 0x1.b9441063755c9p-11);
    odd = __builtin_fma(odd, square, 0x1.a01a014c607fep-11);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, 0x1.5555555555553p-4);
    return sum;
}

/* (sin(pi d) / (pi d) - 1) / d^2, where x = d^2,
   on [0, 0.25]; weighted error 2^-61.7. */
OG_INLINE double og_sinc_polynomial_float64(double x) {
    double square = x * x;
    double even = 0x1.07597fef1367cp-22;
    even = __builtin_fma(even, square, 0x1.3746a58915defp-13);
    even = __builtin_fma(even, square, 0x1.ac6805ccb2614p-6);
    even = __builtin_fma(even, square, 0x1.9f9cb402bc42ep-1);
    double odd = -0x1.d3e7f484735fcp-18;
    odd = __builtin_fma(odd, square, -0x1.338169a42ca25p-9);
    odd = __builtin_fma(odd, square, -0x1.86a8e4720a5f9p-3);
    double sum = __builtin_fma(odd, x, even);
    sum = __builtin_fma(sum, x, -0x1.a51a6625307d3p+0);
    return sum;
}

#endif
