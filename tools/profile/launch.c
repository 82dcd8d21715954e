/* Runs the program once with the collector attached, and forwards signals until it terminates. */
#include "profile/sampler.h"
#include "run.h"
#include "support.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

constexpr int SIGNAL_STATUS_BASE = 128;
constexpr long COLLECTION_PERIOD_NS = 50'000'000;

static char *create_record_directory(void)
{
    const char *base = getenv("TMPDIR");
    base = base && *base ? base : "/tmp";
    char *pattern = format_string("%s/tutti-XXXXXX", base);
    char *directory = mkdtemp(pattern) ? realpath(pattern, nullptr) : nullptr;
    if (!directory)
        exit_with_error("cannot create a directory in %s: %s", base, strerror(errno));
    free(pattern);
    return directory;
}

static struct run_state *create_run_state(const char *directory,
                                          const struct recording_options *options)
{
    uint32_t chunk_capacity = options->has_trace ? MAX_CHUNK_COUNT : 0;
    char *path = format_string("%s/%s", directory, RUN_FILE_NAME);
    struct run_state *run = allocate_and_map(open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600),
                                             get_run_state_size(chunk_capacity));
    if (!run) {
        int error = errno;
        unlink(path);
        rmdir(directory);
        exit_with_error("cannot create %s: %s", path, strerror(error));
    }
    run->chunk_capacity = chunk_capacity;
    run->starts_paused = options->starts_paused;
    run->span_threshold_ns = options->span_threshold_ns;
    free(path);
    return run;
}

/* The program inherits the command's original signal mask and dispositions. Returns -1 and sets
 * `status` if it could not be started. */
static pid_t start_program(char **argv, const sigset_t *forwarded_signals, int *status)
{
    sigset_t old_mask;
    sigprocmask(SIG_BLOCK, forwarded_signals, &old_mask);
    void (*old_action)(int) = signal(SIGCHLD, SIG_DFL);
    int error_pipe[2];
    pid_t child = pipe2(error_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    *status = EXIT_TUTTI_FAILED;
    if (child < 0) {
        print_error("cannot start a process: %s", strerror(errno));
        return -1;
    }
    if (child == 0) {
        signal(SIGCHLD, old_action);
        sigprocmask(SIG_SETMASK, &old_mask, nullptr);
        *status = execute_program(argv);
        _exit(write(error_pipe[1], status, sizeof *status) < 0 ? *status : 0);
    }
    close(error_pipe[1]);
    bool failed = read(error_pipe[0], status, sizeof *status) > 0;
    close(error_pipe[0]);
    return failed ? -1 : child;
}

/* Lets a pipe close when the program closes it. */
static void release_standard_streams(void)
{
    int null_device = open("/dev/null", O_RDWR);
    if (null_device > STDERR_FILENO) {
        for (int stream = STDIN_FILENO; stream <= STDOUT_FILENO; stream++)
            if (fcntl(stream, F_GETFD) == 0) /* an output file that reused it has FD_CLOEXEC */
                dup2(null_device, stream);
        close(null_device);
    }
}

static int wait_for_program(pid_t child, const sigset_t *forwarded_signals, struct profile *profile,
                            const char *directory, struct run_state *run, struct sampler *sampler)
{
    const struct timespec period = {0, COLLECTION_PERIOD_NS};
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        read_samples(sampler, run);
        if (sigtimedwait(forwarded_signals, &signal, &period) < 0)
            collect_records(profile, directory, run, false);
        /* The program receives terminal signals (si_code > 0) directly. */
        else if (signal.si_signo != SIGCHLD && signal.si_code <= 0 && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    return status;
}

bool record_program(struct profile *profile, const struct recording_options *options,
                    int *fatal_signal)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t forwarded_signals;
    sigemptyset(&forwarded_signals);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&forwarded_signals, signals[i]);

    char *directory = create_record_directory();
    struct run_state *run = create_run_state(directory, options);
    set_variable(PROFILE_VARIABLE, directory);
    struct sampler *sampler = start_sampler(profile);
    profile->start = get_time_ns();
    store_relaxed(&run->transitions[0],
                  encode_team_clock(profile->start) + GAP_BEFORE_FIRST_REGION);
    pid_t child = start_program(profile->command, &forwarded_signals, &profile->status);
    if (options->is_last_run)
        release_standard_streams();
    if (child > 0) {
        int status = wait_for_program(child, &forwarded_signals, profile, directory, run, sampler);
        *fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        profile->status = *fatal_signal ? SIGNAL_STATUS_BASE + *fatal_signal : WEXITSTATUS(status);
    }
    profile->elapsed = get_time_ns() - profile->start;
    profile->parallel_time = read_team_clock(run, profile->start + profile->elapsed);
    profile->unrecorded_thread_count =
        atomic_load_explicit(&run->unrecorded_thread_count, memory_order_relaxed);
    read_samples(sampler, run);
    collect_records(profile, directory, run, true);
    munmap(run, get_run_state_size(options->has_trace ? MAX_CHUNK_COUNT : 0));
    rmdir(directory);
    free(directory);

    /* Discard pending signals, which were meant for the program. A later signal may interrupt the
     * report. */
    while (sigtimedwait(&forwarded_signals, nullptr, &(struct timespec){0, 0}) > 0)
        continue;
    sigemptyset(&forwarded_signals);
    sigprocmask(SIG_SETMASK, &forwarded_signals, nullptr);

    locate_rows(profile);
    merge_rows(profile);
    finish_sampler(sampler, profile);
    return child > 0;
}
