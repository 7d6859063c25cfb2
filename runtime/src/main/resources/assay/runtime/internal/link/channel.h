// What the three parts of the driver's stand-in share.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

typedef uint64_t word;
enum { WORDS = 24, FRAMES = 16, PAGE = 4096, TRAP_FLAG = 0x100 };

struct call {
  word kind, version, thread, words[WORDS];
  void *frames[FRAMES];
  char name[72];
};

void assay_watch(int signal);

#pragma GCC visibility push(hidden)
// channel.c
extern pthread_mutex_t lock;
extern __thread int copying;
word interrupt(struct call *call);

// guards.c
void void_passes(void);
void handle_signal(int signal, int flags);

// trace.c
void trace_if_asked(void);
void trace_end(void);
int trace_step(ucontext_t *context);
int trace_fault(ucontext_t *context, word address, int writes);
void trace_give_up(ucontext_t *context);
#pragma GCC visibility pop
