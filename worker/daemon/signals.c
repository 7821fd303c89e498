#include "daemon/signals.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "runtime/thread.h"

#define WAKE_SIGNAL SIGUSR1

enum { KILLED_BY_SIGNAL = 128 };

static sigset_t awaited;
static bs_signal on_hangup;
static volatile sig_atomic_t alarm_status;

static bool is_ignored(int number)
{
    struct sigaction action;

    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void on_stop(int number)
{
    _exit(KILLED_BY_SIGNAL + number);
}

void bs_signals_obey_as_pid_1(void)
{
    if (getpid() != 1)
        return;
    (void)signal(SIGTERM, on_stop);
    (void)signal(SIGINT, on_stop);
}

void bs_signals_open(bool daemon)
{
    on_hangup = daemon ? BS_SIGNAL_RELOAD : BS_SIGNAL_STOP;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, WAKE_SIGNAL);
    /* A blocked signal arrives even if it is ignored, which would defeat nohup. */
    if (daemon || !is_ignored(SIGHUP))
        sigaddset(&awaited, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
}

bs_signal bs_signals_wait(int64_t timeout_ms)
{
    const struct timespec timeout = bs_timespec_of_ms(timeout_ms);

    switch (sigtimedwait(&awaited, NULL, &timeout)) {
    case SIGTERM:
    case SIGINT:
        return BS_SIGNAL_STOP;
    case SIGHUP:
        return on_hangup;
    default:
        return BS_SIGNAL_NONE;
    }
}

void bs_signals_wake(void)
{
    (void)kill(getpid(), WAKE_SIGNAL);
}

static void on_alarm(int number)
{
    (void)number;
    _exit(alarm_status);
}

void bs_signals_exit_after(unsigned seconds, int status)
{
    alarm_status = status;
    (void)signal(SIGALRM, on_alarm);
    alarm(seconds);
}
