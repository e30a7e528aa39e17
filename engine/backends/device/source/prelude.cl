#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define signed_high_product mul_hi
#define unsigned_high_product mul_hi
FUNCTION float from_half(ushort x) { return vload_half(0, (const half*)&x); }
FUNCTION ushort to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
#else
#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define FUNCTION static __device__ inline
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define BARRIER __syncthreads()
#define THREAD ((int)threadIdx.x)
#define GROUP ((int)blockIdx.x)
#define restrict __restrict__
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define as_double __longlong_as_double
#define as_ulong __double_as_longlong
#define popcount __popcll
#define signed_high_product __mul64hi
#define unsigned_high_product __umul64hi
#define INFINITY as_float(0x7f800000)
#define NAN as_float(0x7fc00000)
FUNCTION float from_half(unsigned short x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
  return wide;
}
FUNCTION unsigned short to_half(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif
#define PI 3.141592653589793
#define LN2 0.6931471805599453
#define LOG2E 1.4426950408889634
#define LOG10E 0.4342944819032518
#define LESSER(x, y) ((x) < (y) ? (x) : (y))
typedef unsigned char Bool, Uint8;
typedef signed char Int8;
typedef short Int16;
typedef unsigned short Uint16, Float16;
typedef int Int32;
typedef unsigned Uint32;
typedef long Int64;
typedef unsigned long Uint64;
typedef float Float32;
typedef double Float64;
typedef struct __attribute__((aligned(8))) { float re, im; } Complex64;
typedef struct __attribute__((aligned(16))) { double re, im; } Complex128;
