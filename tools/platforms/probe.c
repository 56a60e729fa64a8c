/* One instruction each, on a whole register. suspects.py says what each must give. */
#include <immintrin.h>

void vcvtps2ph(const void *from, void *to) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(_mm512_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
}

void vcvttpd2uqq(const void *from, void *to) {
    _mm512_storeu_si512(to, _mm512_cvttpd_epu64(_mm512_loadu_pd(from)));
}

void vcvtudq2ps(const void *from, void *to) {
    _mm512_storeu_ps(to, _mm512_cvtepu32_ps(_mm512_loadu_si512(from)));
}
