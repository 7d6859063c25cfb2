// Reads, writes and calls what its standard input asks for, so that Assay can drive a library's functions.
// HostProcess.java is the other end. It knows the calling convention; nothing here does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

typedef uint64_t word;
enum { READ, WRITE, INVOKE };

struct stack {
  word words[512];
};

struct call {
  word integers[6];
  double floats[8];
  struct stack stack;
};

typedef word function(word, word, word, word, word, word, double, double, double, double, double, double, double, double,
                      struct stack);

static int orders, answers;
static char scratch[1 << 20];

static void transfer(void *data, size_t bytes, int sending) {
  for (char *at = data; bytes;) {
    ssize_t done = sending ? write(answers, at, bytes) : read(orders, at, bytes);
    if (done > 0) at += done, bytes -= done;
    else if (done == 0 || errno != EINTR) _exit(0);
  }
}

int main(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash is repeated many times while its case shrinks.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  // What the library prints or reads must stay out of the conversation.
  orders = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
  answers = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  word hello[] = {(word)dlopen, (word)dlsym, (word)dlerror, (word)scratch};
  transfer(hello, sizeof hello, 1);
  for (word order[3];;) {
    transfer(order, sizeof order, 0);
    if (order[0] != INVOKE) {
      transfer((void *)order[1], order[2], order[0] == READ);
      continue;
    }
    struct call call;
    transfer(&call, order[2], 0);
    word *i = call.integers;
    double *f = call.floats;
    word result = ((function *)order[1])(i[0], i[1], i[2], i[3], i[4], i[5], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                                         call.stack);
    transfer(&result, sizeof result, 1);
  }
}
