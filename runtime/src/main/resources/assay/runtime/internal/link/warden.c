// warden COMMAND...: runs a command, and ends every process that it started once it or the simulator has ended.
#define _GNU_SOURCE
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "address.h"

enum { NOT_CHECKED = 3, CANNOT_RUN = 127, SIGNALLED = 128, GRACE_MILLISECONDS = 200 };

static int parent_of(const char *path) {
  char line[1024] = "";
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  char *name_end = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
  fclose(file);
  return name_end ? atoi(name_end + strlen(") S ")) : 0;
}

// Orphans become children of this process, so each round takes one generation.
static void end_descendants(void) {
  for (int killed = 1; killed && waitpid(-1, NULL, WNOHANG) >= 0;) {
    glob_t all;
    killed = 0;
    if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &all)) return;
    for (size_t i = 0; i < all.gl_pathc; i++) {
      int process = atoi(all.gl_pathv[i] + strlen("/proc/"));
      if (parent_of(all.gl_pathv[i]) == getpid() && !kill(process, SIGKILL)) killed = waitpid(process, NULL, 0);
    }
    globfree(&all);
  }
}

static int discard(const char *path, const struct stat *status, int type, struct FTW *walk) {
  remove(path);
  return 0;
}

static int wait_for(pid_t child, int channel, const sigset_t *signals) {
  struct pollfd sources[] = {{signalfd(-1, signals, 0), POLLIN}, {channel, POLLIN}};
  for (struct signalfd_siginfo signal;;) {
    if (poll(sources, 2, -1) < 0) continue;
    if (sources[1].revents) return NOT_CHECKED;
    if (read(sources[0].fd, &signal, sizeof signal) < 0) continue;
    if (signal.ssi_signo == SIGTERM) return SIGNALLED + SIGTERM;
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    }
  }
}

int main(int count, char **words) {
  int channel = connect_to_simulator();
  if (count < 2 || channel < 0) return fprintf(stderr, "assay: there is no simulator to connect to\n"), NOT_CHECKED;
  // A terminal's signals reach the command and the simulator by themselves.
  sigset_t signals, before;
  sigemptyset(&signals);
  int awaited[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGPIPE};
  for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++) sigaddset(&signals, awaited[i]);
  sigprocmask(SIG_BLOCK, &signals, &before);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t child = fork();
  if (child <= 0) {
    sigprocmask(SIG_SETMASK, &before, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (child == 0) execvp(words[1], words + 1);
    return fprintf(stderr, "assay: cannot run %s: %s\n", words[1], strerror(errno)), CANNOT_RUN;
  }
  int code = wait_for(child, channel, &signals);
  end_descendants();
  // The command may have noticed first that the simulator has gone.
  if (poll(&(struct pollfd){channel, POLLIN}, 1, code == NOT_CHECKED ? GRACE_MILLISECONDS : 0) <= 0) return code;
  nftw(dirname(getenv("ASSAY_CHANNEL")), discard, 4, FTW_DEPTH | FTW_PHYS);
  fprintf(stderr, "assay: the simulator has gone, so %s was stopped\n", words[1]);
  return NOT_CHECKED;
}
