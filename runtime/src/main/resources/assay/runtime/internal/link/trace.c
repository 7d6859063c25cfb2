// Steps the only thread of a process through its instructions, to see what it touches of some pages. They are open during
// system calls, so they may hold anything, even the stack. Tracer.java is the other end.
#include "channel.h"

#include <errno.h>
#include <link.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MOST_RANGES = 1024, MOST_LOGGED = 8192, MOST_OPEN = 4 };
enum { OFF, ON, ENDING };

struct {
  // The answer.
  word gave_up, signalled, logged;
  // The question. With spans, the first access that one forbids is told at once. With none, all are logged.
  word steps, starts_on_return, run_count, span_count;
  struct run { word from, bytes, usual_access; } runs[MOST_RANGES];
  struct span { word from, bytes, writes; } spans[MOST_RANGES], log[MOST_LOGGED];
} assay_trace;
#define trace assay_trace

static volatile int state;
static int closed, opened;
static word open_pages[MOST_OPEN], usual_mask;
static struct span own_code;
static char stack[1 << 18];

static struct run *run_of(word address) {
  for (struct run *run = trace.runs; run < trace.runs + trace.run_count; run++) {
    if (address - run->from < run->bytes) return run;
  }
  return NULL;
}

static word bit(int signal) { return (word)1 << (signal - 1); }

// The kernel's mask is one word.
static word *mask_of(ucontext_t *context) { return (word *)&context->uc_sigmask; }

// No other signal may come meanwhile, since its frame or its handler may need the pages.
static void close_all(ucontext_t *context) {
  while (opened) mprotect((void *)open_pages[--opened], PAGE, PROT_NONE);
  if (closed) return;
  closed = 1, usual_mask = *mask_of(context);
  *mask_of(context) = ~(bit(SIGSEGV) | bit(SIGTRAP));
  for (word i = 0; i < trace.run_count; i++) mprotect((void *)trace.runs[i].from, trace.runs[i].bytes, PROT_NONE);
}

static void open_all(ucontext_t *context) {
  if (!closed) return;
  closed = opened = 0, *mask_of(context) = usual_mask;
  for (word i = 0; i < trace.run_count; i++) mprotect((void *)trace.runs[i].from, trace.runs[i].bytes, trace.runs[i].usual_access);
}

static void stop(ucontext_t *context) {
  open_all(context);
  state = OFF;
  context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void tell(struct call *call) {
  interrupt(call);
  pthread_mutex_unlock(&lock);
}

static void give_up(void) {
  trace.gave_up = 1;
  if (trace.span_count) tell(&(struct call){.name = "untraced"});
}

void trace_give_up(ucontext_t *context) {
  if (state != OFF) stop(context), give_up();
}

static void touch(ucontext_t *context, word from, word bytes, int writes) {
  if (!trace.span_count) {
    if (trace.logged == MOST_LOGGED) trace_give_up(context);
    else trace.log[trace.logged++] = (struct span){from, bytes, writes};
  }
  for (struct span *span = trace.spans; span < trace.spans + trace.span_count; span++) {
    if (from < span->from + span->bytes && span->from < from + bytes && (writes || span->writes)) {
      stop(context);
      word address = from > span->from ? from : span->from;
      tell(&(struct call){.words = {address, writes, context->uc_mcontext.gregs[REG_RIP]}, .name = "touched"});
      return;
    }
  }
}

int trace_fault(ucontext_t *context, word address, int writes) {
  if (state == OFF || !closed) return 0;
  struct run *run = run_of(address);
  for (int i = 0; i < opened; i++) run = open_pages[i] == (address & -PAGE) ? NULL : run;
  if (!run || opened == MOST_OPEN) {
    open_all(context);
  } else {
    mprotect((void *)(open_pages[opened++] = address & -PAGE), PAGE, run->usual_access);
    touch(context, address, 1, writes);
  }
  return 1;
}

// Those that make no thread or process, and leave signals and the protection of pages as they are.
static int is_harmless(word call) {
  static const short calls[] = {SYS_read, SYS_write, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_openat, SYS_close, SYS_fstat,
                                SYS_newfstatat, SYS_lseek, SYS_ioctl, SYS_brk, SYS_mmap, SYS_munmap, SYS_futex, SYS_sched_yield,
                                SYS_nanosleep, SYS_clock_nanosleep, SYS_clock_gettime, SYS_getrandom, SYS_getpid, SYS_exit_group};
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    if (calls[i] == call) return 1;
  }
  return 0;
}

// An unlocking, or a lock prefix or an exchange with memory in the function's own file. Libraries have them even to print.
static int is_signal(const unsigned char *code) {
  if (code == (void *)pthread_mutex_unlock || code == (void *)sem_post) return 1;
  if ((word)code - own_code.from >= own_code.bytes) return 0;
  code += *code == 0x66;
  code += (*code & 0xf0) == 0x40;
  return *code == 0xf0 || ((*code | 1) == 0x87 && code[1] < 0xc0);
}

int trace_step(ucontext_t *context) {
  if (state == OFF) return 0;
  if (state == ENDING) return stop(context), 1;
  if (!trace.steps) return trace_give_up(context), 1;
  trace.steps--;
  greg_t *registers = context->uc_mcontext.gregs;
  const unsigned char *next = (void *)registers[REG_RIP];
  trace.signalled |= is_signal(next);
  if (next[0] != 0x0f || next[1] != 0x05) return close_all(context), 1;
  word call = registers[REG_RAX];
  if (!is_harmless(call)) return trace_give_up(context), 1;
  open_all(context);
  // A read may fill less than it has room for.
  if (call == SYS_write || call == SYS_read) {
    word bytes = registers[REG_RDX];
    if (bytes) touch(context, registers[REG_RSI], call == SYS_read ? 1 : bytes, call == SYS_read);
  }
  return 1;
}

// The handlers need a stack and thread-local data that stay open, and signals that reach them.
static int prepare(void) {
  stack_t old, ours = {.ss_sp = stack, .ss_size = sizeof stack};
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (sigismember(&blocked, SIGSEGV) || sigismember(&blocked, SIGTRAP)) return 0;
  if (run_of((word)pthread_self()) || run_of((word)&copying) || run_of((word)&errno)) return 0;
  if (sigaltstack(NULL, &old) || (old.ss_flags & SS_DISABLE ? sigaltstack(&ours, NULL) : old.ss_sp != stack)) return 0;
  handle_signal(SIGSEGV, SA_ONSTACK);
  handle_signal(SIGTRAP, SA_ONSTACK);
  return 1;
}

static void start(void) {
  if (!prepare()) return give_up();
  state = ON;
  // The red zone lies below the stack pointer.
  __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; orq %0, (%%rsp); popf; lea 128(%%rsp), %%rsp" ::"i"(TRAP_FLAG) : "memory", "cc");
}

void trace_if_asked(void) {
  if (trace.starts_on_return) trace.starts_on_return = 0, start();
}

void trace_end(void) {
  if (state == OFF) return;
  state = ENDING;  // The next trap does the rest.
  state = OFF;
}

static int find_code(struct dl_phdr_info *file, size_t size, void *function) {
  for (int i = 0; i < file->dlpi_phnum; i++) {
    own_code = (struct span){file->dlpi_addr + file->dlpi_phdr[i].p_vaddr, file->dlpi_phdr[i].p_memsz};
    if (file->dlpi_phdr[i].p_type == PT_LOAD && (word)function - own_code.from < own_code.bytes) return 1;
  }
  return own_code.bytes = 0;
}

void assay_trace_call(void (*function)(word, word, word), word first, word second, word third) {
  dl_iterate_phdr(find_code, function);
  start();
  function(first, second, third);
  trace_end();
}
