// What lets one header serve both the C++ compiler and NVRTC, which has no standard library.
#ifndef GNSSLAB_PORTABLE_H
#define GNSSLAB_PORTABLE_H

#ifdef __CUDACC__
#define GNSSLAB_INLINE __device__ __forceinline__
#else
#include <math.h>
// Static, so that the linker cannot give one instruction set's copy to another.
#define GNSSLAB_INLINE static inline __attribute__((always_inline))
#endif

namespace gnsslab {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using i32 = int;
using u32 = unsigned int;
using i64 = long long;
using u64 = unsigned long long;

} // namespace gnsslab

#endif
