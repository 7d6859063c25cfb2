// maps NAME: encodes tensor maps with cuTensorMapEncodeTiled.
#include "program.h"

enum { U32 = 2, F16 = 6, SWIZZLE_64 = 2, PROMOTE_128 = 2, NAN_FILL = 1 };
#define LONGS(...) ((long[]){__VA_ARGS__})
#define WORDS(...) ((int[]){__VA_ARGS__})

int cuTensorMapEncodeTiled(void *map, int type, int rank, void *address, long *sizes, long *strides, int *box, int *steps,
                           int interleave, int swizzle, int promotion, int fill);

// One thread copies the box at (x, y), of 32 bytes, to `out`.
static const char ptx[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".visible .entry box(.param .align 64 .b8 map[128], .param .u64 out, .param .u32 x, .param .u32 y) {\n"
    "  .reg .b64 %map, %out; .reg .b32 %x, %y, %v<4>; .reg .pred %done;\n"
    "  .shared .align 128 .b8 tile[32]; .shared .align 8 .b64 full;\n"
    "  mov.b64 %map, map; cvta.param.u64 %map, %map;\n"
    "  ld.param.u64 %out, [out]; ld.param.u32 %x, [x]; ld.param.u32 %y, [y];\n"
    "  mbarrier.init.shared.b64 [full], 1; fence.proxy.async;\n"
    "  mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;\n"
    "  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {%x, %y}], [full];\n"
    "again: mbarrier.try_wait.parity.shared.b64 %done, [full], 0; @!%done bra again;\n"
    "  ld.shared.v4.b32 {%v0, %v1, %v2, %v3}, [tile]; st.global.v4.b32 [%out], {%v0, %v1, %v2, %v3};\n"
    "  ld.shared.v4.b32 {%v0, %v1, %v2, %v3}, [tile+16]; st.global.v4.b32 [%out+16], {%v0, %v1, %v2, %v3};\n"
    "  ret;\n}\n";

static _Alignas(64) unsigned char map[256];

static void print_box(handle kernel, int x, int y) {
  int *out = on_device(8);
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, LEGACY, ARGS(map, &out, &x, &y), NULL);
  for (int i = 0; i < 8; i++) printf(i < 7 ? "%d " : "%d\n", fetch(out + i));
}

static int rows(void *target, void *address, long stride, int width) {
  return cuTensorMapEncodeTiled(target, U32, 2, address, LONGS(6, 3), LONGS(stride), WORDS(width, 2), WORDS(1, 1), 0, 0, 0, 0);
}

int main(int count, char **words) {
  int *d = on_device(64);
  launch_fill(LEGACY, d, 64, 100);
  if (!strcmp(words[1], "copy")) {
    handle loaded, kernel;
    cuModuleLoadData(&loaded, ptx), cuModuleGetFunction(&kernel, loaded, "box");
    rows(map, d, 32, 4), print_box(kernel, 0, 1), print_box(kernel, 4, 2);
    cuTensorMapReplaceAddress(map, d + 32), print_box(kernel, 0, 0);
  } else if (!strcmp(words[1], "fields")) {
    cuTensorMapEncodeTiled(map, F16, 3, (void *)4096, LONGS(40, 5, 7), LONGS(96, 480), WORDS(32, 4, 2), WORDS(1, 2, 1), 0, SWIZZLE_64,
                           PROMOTE_128, NAN_FILL);
    for (int i = 0; i < 128; i++) printf("%02x", map[i]);
  } else if (!strcmp(words[1], "refusals")) {
    printf("%d ", rows(map, d, 32, 4));
    printf("%d ", rows(map + 16, d, 32, 4));
    printf("%d ", rows(map, d + 1, 32, 4));
    printf("%d ", rows(map, d, 24, 4));
    printf("%d ", rows(map, d, 32, 3));
    printf("%d", cuTensorMapEncodeTiled(map, U32, 6, d, NULL, NULL, NULL, NULL, 0, 0, 0, 0));
  } else {
    cuTensorMapEncodeTiled(map, U32, 2, d, LONGS(6, 3), LONGS(32), WORDS(4, 2), WORDS(1, 1), 1, 0, 0, 0);
  }
}
