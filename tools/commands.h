/* The subcommands. argv[0] is the subcommand's name. Each returns the exit status. */
#ifndef TUTTI_COMMANDS_H
#define TUTTI_COMMANDS_H

#include <getopt.h>

int execute_run_command(int argc, char **argv);
int execute_compare_command(int argc, char **argv);
int execute_status_command(int argc, char **argv);
int execute_check_command(int argc, char **argv);
int execute_info_command(int argc, char **argv);
int execute_profile_command(int argc, char **argv);

/* The last entries of every subcommand's option table. */
// clang-format off
#define COMMON_OPTIONS {"help", no_argument, nullptr, 'h'}, {"version", no_argument, nullptr, 'V'}, {}
// clang-format on

/* Like getopt_long, but exits after --help, --version or a usage error. Stops at the first operand,
 * so the program's own options are not parsed. */
int parse_next_option(int argc, char **argv, const struct option *options);
void parse_common_options(int argc, char **argv);

#endif
