/* The tutti command: option parsing and subcommand dispatch. */
#include "commands.h"
#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr char HELP_TEXT[] =
    "Usage: tutti run PROGRAM [ARGUMENT...]\n"
    "       tutti profile [OPTION...] PROGRAM [ARGUMENT...]\n"
    "       tutti compare [--rows N] A.json B.json\n"
    "       tutti status PID|CORE\n"
    "       tutti check [--quiet] FILE...\n"
    "       tutti info\n"
    "Run, check and profile OpenMP programs on Tutti, without recompiling them.\n"
    "\n"
    "  run      run a program and its children on Tutti\n"
    "  profile  run it, then report lost thread time by source line\n"
    "             --threads LIST  run once for each thread count, such as 1,2,4\n"
    "             --html FILE     also write a page with the findings and a timeline\n"
    "             --json FILE     also write the profile as JSON\n"
    "             --trace FILE    also write a timeline in the Chrome trace format\n"
    "             --trace-threshold TIME  omit events shorter than TIME, such as 50us\n"
    "             --trace-paused  start the timeline at omp_control_tool_start\n"
    "             --rows N        show N rows of the table (default 20)\n"
    "           In FILE, %p is the process ID and %r the MPI rank.\n"
    "  compare  show what changed between two JSON profiles\n"
    "  status   show where each thread of a process or core file is, and any deadlock\n"
    "  check    report whether binaries, or those in a directory, will run on Tutti\n"
    "             --quiet         report only the files that will not\n"
    "  info     show the default team, its places, and every setting with its origin\n"
    "\n"
    "  --help     show this text\n"
    "  --version  show the version\n"
    "\n"
    "run and profile exit with the program's status. check exits with 0 if every file\n"
    "will run, 1 if one will not, and 2 if one could not be checked. See tutti(1).\n";

static int flush_output(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        exit_with_error("cannot write to standard output: %s", strerror(errno));
    return status;
}

[[noreturn]] static void print_and_exit(const char *text)
{
    fputs(text, stdout);
    exit(flush_output(EXIT_SUCCESS));
}

int parse_next_option(int argc, char **argv, const struct option *options)
{
    const char *argument = argv[optind];
    optarg = nullptr;
    int option = getopt_long(argc, argv, "+:h", options, nullptr);
    if (option == 'h')
        print_and_exit(HELP_TEXT);
    if (option == 'V')
        print_and_exit("tutti " PACKAGE_VERSION "\n");
    /* In `--json --trace FILE`, getopt_long takes --trace as the value of --json. */
    bool is_value_missing = option != -1 && optarg && (!*optarg || has_prefix(optarg, "--"));
    if (option == ':' || is_value_missing)
        exit_with_usage_error("option '%s' requires a value", argument);
    if (option == '?')
        exit_with_usage_error("unknown option '%s'", argument);
    return option;
}

void parse_common_options(int argc, char **argv)
{
    static const struct option options[] = {COMMON_OPTIONS};
    parse_next_option(argc, argv, options);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*handler)(int argc, char **argv);
    } commands[] = {{"run", execute_run_command},         {"profile", execute_profile_command},
                    {"compare", execute_compare_command}, {"status", execute_status_command},
                    {"check", execute_check_command},     {"info", execute_info_command}};

    parse_common_options(argc, argv);
    int command_index = optind;
    if (command_index >= argc)
        exit_with_usage_error(
            "missing command: expected run, profile, compare, status, check or info");
    if (strcmp(argv[command_index], "help") == 0)
        print_and_exit(HELP_TEXT);
    optind = 1;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[command_index], commands[i].name) == 0)
            return flush_output(commands[i].handler(argc - command_index, argv + command_index));
    exit_with_usage_error(
        "unknown command '%s': expected run, profile, compare, status, check or info",
        argv[command_index]);
}
