// The simulator protects pages that the device is still using, and hears here of accesses to them.
// Guards.java is the other end.
#include "channel.h"

#include <sys/mman.h>

enum { NOT_OURS, RETRY, PASS };
enum { WRITE_FAULT = 2, PASSES = 8 };

// Lets so many accesses to a page's other bytes be stepped over, without asking for each.
static struct pass {
  word page, access, left;
  unsigned char forbidden[PAGE];  // Bit 0 for reading, bit 1 for writing.
} passes[PASSES];
static unsigned granted;

// The pages that are open for one instruction. Its thread holds the lock once for each.
static __thread struct pass *open_pages[PASSES];
static __thread int opened;

static struct sigaction earlier[NSIG];

void void_passes(void) {
  for (int i = 0; i < PASSES; i++) passes[i].page = 0;
}

static void close_pages(void) {
  while (opened) {
    struct pass *pass = open_pages[--opened];
    mprotect((void *)pass->page, PAGE, pass->access);
    pthread_mutex_unlock(&lock);
  }
}

// With the lock held, which the step keeps.
static word step(struct pass *pass, greg_t *registers) {
  pass->left--;
  open_pages[opened++] = pass;
  mprotect((void *)pass->page, PAGE, PROT_READ | PROT_WRITE);
  registers[REG_EFL] |= TRAP_FLAG;
  return PASS;
}

static word judge(word address, int writes, greg_t *registers) {
  pthread_mutex_lock(&lock);
  struct pass *pass = passes;
  while (pass < passes + PASSES && pass->page != (address & -PAGE)) pass++;
  int known = pass < passes + PASSES, spent = known && !pass->left;
  if (known && !spent && opened < PASSES && !(pass->forbidden[address % PAGE] >> writes & 1)) return step(pass, registers);
  if (!known) pass = &passes[granted++ % PASSES];
  pthread_mutex_unlock(&lock);
  int was_stepping = opened;
  close_pages();
  word answer = interrupt(&(struct call){.words = {address, writes, registers[REG_RIP], (word)pass, spent}, .name = "fault"});
  if (answer == PASS) return step(pass, registers);
  pthread_mutex_unlock(&lock);
  if (was_stepping) registers[REG_EFL] &= ~TRAP_FLAG;
  return answer;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (signal == SIGTRAP) {
    int stepped = opened;
    close_pages();
    if (trace_step(context)) return;
    if (stepped) {
      registers[REG_EFL] &= ~TRAP_FLAG;
      return;
    }
  }
  word answer = NOT_OURS;
  if (signal == SIGSEGV && info->si_code == SEGV_ACCERR && !copying) {
    int writes = (registers[REG_ERR] & WRITE_FAULT) != 0;
    if (trace_fault(context, (word)info->si_addr, writes)) return;
    answer = judge((word)info->si_addr, writes, registers);
  }
  if (answer == PASS) return;
  if (opened) close_pages(), registers[REG_EFL] &= ~TRAP_FLAG;
  // The simulator may have protected other pages now than those that a trace would put back.
  trace_give_up(context);
  if (answer == RETRY) return;
  if (earlier[signal].sa_handler == SIG_DFL || earlier[signal].sa_handler == SIG_IGN) {
    sigaction(signal, &earlier[signal], NULL);
    raise(signal);
  } else {
    earlier[signal].sa_sigaction(signal, info, context);
  }
}

void handle_signal(int signal, int flags) {
  struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_NODEFER | flags}, old;
  if (!sigaction(signal, &ours, &old) && old.sa_sigaction != on_signal) earlier[signal] = old;
}

void assay_watch(int signal) { handle_signal(signal, 0); }
