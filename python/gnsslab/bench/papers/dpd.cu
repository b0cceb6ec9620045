// The DPD paper's three kernels, which hand their results on through global memory.
namespace gnsslab {

constexpr int filters = 5; // orders 1, 3 and 5, then the conjugate's 1 and 3
constexpr int taps = 5;

// An argument, so it lies in constant memory. Mirrored in dpd.py.
struct Coefficients {
    float2 h[filters][taps];
    float2 constant;
};

extern "C" __global__ void polynomials(const float2* in, int count, float2* terms) {
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n >= count)
        return;
    const float2 x = in[n];
    const float power = x.x * x.x + x.y * x.y;
    terms[n] = x;
    terms[count + n] = make_float2(x.x * power, x.y * power);
    terms[2 * count + n] = make_float2(x.x * power * power, x.y * power * power);
    terms[3 * count + n] = make_float2(x.x, -x.y);
    terms[4 * count + n] = make_float2(x.x * power, -x.y * power);
}

extern "C" __global__ void filtering(const Coefficients model, const float2* terms, int count,
                                     float2* filtered) {
    const int n = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.y * count + n;
    if (n >= count)
        return;
    float2 sum = make_float2(0, 0);
#pragma unroll
    for (int k = 0; k < taps; ++k) {
        const float2 h = model.h[blockIdx.y][k], x = k <= n ? terms[at - k] : make_float2(0, 0);
        sum.x += h.x * x.x - h.y * x.y;
        sum.y += h.x * x.y + h.y * x.x;
    }
    filtered[at] = sum;
}

extern "C" __global__ void accumulation(const Coefficients model, const float2* filtered, int count,
                                        float2* out) {
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n >= count)
        return;
    float2 sum = model.constant;
    for (int r = 0; r < filters; ++r) {
        sum.x += filtered[r * count + n].x;
        sum.y += filtered[r * count + n].y;
    }
    out[n] = sum;
}

} // namespace gnsslab
