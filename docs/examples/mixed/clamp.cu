// A kernel in CUDA C++. Clang compiles it with no CUDA headers, through the
// attribute and the built-in functions that they would wrap.

extern "C" __attribute__((global)) void clamp(const float *in, float *out,
                                              float limit) {
  int i = __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() +
          __nvvm_read_ptx_sreg_tid_x();
  out[i] = in[i] < limit ? in[i] : limit;
}
