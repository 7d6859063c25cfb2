// Forwards each call to the simulator, and until the result comes, reads, writes and calls what that asks for.
// Channel.java is the other end. Nothing here knows what a CUDA function does.
#include "channel.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>

#include "address.h"

enum { CALL, POST, ANSWER };
enum { RETURN, READ, WRITE, INVOKE };
enum { REGISTERS = 6, NOT_CHECKED = 3 };

pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int channel = -1, forked;
static word threads;
static __thread word thread;
__thread int copying;
static char scratch[4096], stage[1 << 16];

// Registrations wait here, so a program that never uses CUDA never connects, and a forked one can send them again.
static struct call *posted;
static size_t posts, posts_sent, room;

static void lost(void) {
  dprintf(STDERR_FILENO, "assay: %s has lost its simulator, and ends\n", program_invocation_short_name);
  _exit(NOT_CHECKED);
}

static void transfer(void *data, size_t bytes, int sending) {
  for (char *at = data; bytes;) {
    ssize_t done = sending ? send(channel, at, bytes, MSG_NOSIGNAL) : recv(channel, at, bytes, 0);
    if (done > 0) at += done, bytes -= done;
    else if (done == 0 || errno != EINTR) lost();
  }
}

// Goes through the stage, so that a bad pointer crashes the program as it would with CUDA.
static void move(char *address, size_t bytes, int sending) {
  copying = 1;
  for (size_t part; bytes; address += part, bytes -= part) {
    part = bytes < sizeof stage ? bytes : sizeof stage;
    if (sending) memcpy(stage, address, part);
    transfer(stage, part, sending);
    if (!sending) memcpy(address, stage, part);
  }
  copying = 0;
}

static word serve(void) {
  for (word order[8];;) {
    transfer(order, sizeof order, 0);
    if (order[0] == RETURN) return order[1];
    if (order[0] == INVOKE) {
      void_passes();
      word (*function)(word, word, word, word, word, word) = (void *)order[1];
      word answer[] = {ANSWER, function(order[2], order[3], order[4], order[5], order[6], order[7])};
      transfer(answer, sizeof answer, 1);
    } else {
      move((char *)order[1], order[2], order[0] == READ);
    }
  }
}

static void *find(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static void open_channel(void) {
  if ((channel = connect_to_simulator()) < 0) lost();
  struct call hello = {POST, .words = {(word)find, (word)scratch, getpid(), forked}, .name = "hello"};
  transfer(&hello, sizeof hello, 1);
}

// Returns with the lock held.
__attribute__((always_inline)) static inline word exchange(struct call *call) {
  int saved = errno;
  backtrace(call->frames, FRAMES);
  pthread_mutex_lock(&lock);
  call->thread = thread ? thread : (thread = ++threads);
  if (channel < 0) open_channel();
  transfer(posted + posts_sent, (posts - posts_sent) * sizeof *posted, 1);
  posts_sent = posts;
  transfer(call, sizeof *call, 1);
  word result = serve();
  errno = saved;
  return result;
}

// A call from a signal's handler, which has to release the lock.
word interrupt(struct call *call) { return exchange(call); }

__attribute__((noinline)) static word forward(struct call *call) {
  word result = exchange(call);
  void_passes();
  pthread_mutex_unlock(&lock);
  return result;
}

static void post(struct call *call) {
  pthread_mutex_lock(&lock);
  if (posts == room && !(posted = realloc(posted, (room = 2 * room + 64) * sizeof *posted))) abort();
  call->kind = POST;
  posted[posts++] = *call;
  pthread_mutex_unlock(&lock);
}

word assay_call(const char *name, word version, const word *registers, const word *stack) {
  int registers_code = name[0] == '_' && (strstr(name, "__cudaRegister") || strstr(name, "__cudaUnregister"));
  if (!registers_code) trace_end();
  struct call call = {CALL, version};
  strncpy(call.name, name, sizeof call.name - 1);
  memcpy(call.words, registers, REGISTERS * sizeof(word));
  memcpy(call.words + REGISTERS, stack, (WORDS - REGISTERS) * sizeof(word));
  if (registers_code) return post(&call), call.words[0];  // A fat binary is its own handle.
  word result = forward(&call);
  trace_if_asked();
  return result;
}

static void after_fork(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  if (channel >= 0) close(channel), forked = 1;
  channel = -1, posts_sent = 0;
}

// A compiler or a linker shows its arguments, so that what it builds can run here.
__attribute__((constructor)) static void start(int count, char **arguments) {
  pthread_atfork(NULL, NULL, after_fork);
  const char *name = program_invocation_short_name, *dash = strrchr(name, '-');
  const char *tool = dash ? dash + 1 : name;
  if (!strcmp(tool, "nvcc") || !strcmp(tool, "ld") || !strncmp(tool, "ld.", 3)) {
    forward(&(struct call){.words = {count, (word)arguments, !strcmp(tool, "nvcc")}, .name = "build"});
    close(channel);
    channel = -1;
  }
}
