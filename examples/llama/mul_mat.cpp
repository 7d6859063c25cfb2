// llama.cpp's CUDA MUL_MAT and MUL_MAT_ID as one function, through ggml's own dispatch.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cuda.h>
#include <ggml.h>

#include <cstdint>
#include <vector>

// A tensor in the caller's memory, which has exactly its size.
static ggml_tensor *at(ggml_tensor *tensor, const void *data, ggml_backend_buffer_t owner) {
  tensor->data = const_cast<void *>(data);
  tensor->buffer = owner;
  return tensor;
}

// Without `experts` it is MUL_MAT. With them, each of the B * M rows is a token that uses one expert.
extern "C" int mul_mat(const float *x, const void *weight, const int32_t *experts, float *y, int type,
                       int M, int K, int N, int B, int E) {
  static ggml_backend_t gpu = ggml_backend_cuda_init(0);
  static ggml_backend_buffer_t owner = ggml_backend_alloc_buffer(gpu, 256);
  ggml_context *model = ggml_init({2 * ggml_tensor_overhead(), nullptr, true});
  ggml_context *call = ggml_init({8 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true});

  // ggml pads the end of a model's tensor and reads that padding, so the weights go to a buffer of its own.
  ggml_tensor *ids = ggml_new_tensor_2d(model, GGML_TYPE_I32, 1, B * M);
  ggml_tensor *w = ggml_new_tensor_3d(model, ggml_type(type), K, N, E);
  ggml_backend_buffer_t weights = ggml_backend_alloc_ctx_tensors(model, gpu);
  ggml_backend_tensor_copy(at(ggml_dup_tensor(call, w), weight, owner), w);

  ggml_tensor *out;
  if (experts) {
    std::vector<int32_t> chosen(B), tokens;
    ggml_backend_tensor_get(at(ggml_new_tensor_1d(call, GGML_TYPE_I32, B), experts, owner), chosen.data(), 0, 4 * B);
    for (int32_t expert : chosen) tokens.insert(tokens.end(), M, expert);
    ggml_backend_tensor_set(ids, tokens.data(), 0, 4 * tokens.size());
    out = ggml_mul_mat_id(call, w, at(ggml_new_tensor_3d(call, GGML_TYPE_F32, K, 1, B * M), x, owner), ids);
  } else {
    out = ggml_mul_mat(call, w, at(ggml_new_tensor_2d(call, GGML_TYPE_F32, K, M), x, owner));
  }
  bool supported = ggml_backend_supports_op(gpu, at(out, y, owner));
  if (supported) {
    ggml_cgraph *graph = ggml_new_graph(call);
    ggml_build_forward_expand(graph, out);
    ggml_backend_graph_compute(gpu, graph);
  }
  ggml_backend_buffer_free(weights);
  ggml_free(model);
  ggml_free(call);
  return !supported;
}
