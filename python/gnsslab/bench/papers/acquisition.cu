// A thread sums one lag at one Doppler frequency.
extern "C" __global__ void __launch_bounds__(1024)
    direct_sum(const float2* x, const float* code, const float* cycles, int count, float* power) {
    const int lag = blockIdx.x * blockDim.x + threadIdx.x;
    if (lag >= count)
        return;
    float re = 0, im = 0;
    for (int k = 0; k < count; ++k) {
        float sine, cosine;
        sincospif(-2 * cycles[blockIdx.y] * k, &sine, &cosine);
        const float chip = code[k >= lag ? k - lag : k - lag + count];
        re += chip * (x[k].x * cosine - x[k].y * sine);
        im += chip * (x[k].x * sine + x[k].y * cosine);
    }
    power[blockIdx.y * count + lag] = (re * re + im * im) / count / count;
}
