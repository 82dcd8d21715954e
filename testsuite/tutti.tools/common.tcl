# Shared by the drivers of the tutti command. Each returns at once unless tools_require_command is true.

set tools_srcdir [file normalize $srcdir/$subdir]
set tutti [tutti_get_config build]/tools/tutti
set gcc [lindex [tutti_list_compilers c gcc] 0]

# Return true if this configuration can test the command. Otherwise record DRIVER as skipped.
proc tools_require_command {driver} {
    if {[tutti_has_feature tools] && ![tutti_has_feature peer]
        && ![tutti_has_feature cross] && ![tutti_has_feature sanitizer] && $::gcc ne ""} {
        return 1
    }
    if {[tutti_claim $driver]} {
        tutti_skip $::subdir/$driver \
            "requires the command, GCC and a native build of Tutti without sanitizers"
    }
    return 0
}

# Return the C and Fortran compilers. Record a skip in DRIVER for each one that is not available.
proc tools_list_compilers {driver} {
    set compilers {}
    foreach {language family name} {c gcc GCC c clang Clang fortran gcc gfortran fortran clang Flang} {
        set available [tutti_list_compilers $language $family]
        if {$available eq "" && [tutti_claim $driver-$name]} {
            tutti_skip "$::subdir/$driver with $name" "$name is not among the compilers"
        }
        lappend compilers {*}$available
    }
    return $compilers
}

# Run COMMAND in the scratch directory, without LD_LIBRARY_PATH: tutti must locate its own files.
proc tools_spawn {command} {
    return [tutti_spawn [list env -u LD_LIBRARY_PATH -u DEBUGINFOD_URLS {*}$command] 120 \
                [file dirname [tutti_make_scratch_path file]]]
}

# The test NAME passes if COMMAND exits with STATUS and its output matches each pattern in ARGS.
# A pattern that starts with "!" must not match.
proc tools_expect {name command status args} {
    set result [tools_spawn $command]
    set problems {}
    if {[dict get $result status] != $status} {
        lappend problems "expected exit status $status"
    }
    foreach pattern $args {
        set should_match [expr {![regsub {^!} $pattern "" expression]}]
        if {[regexp -line -- $expression [dict get $result output]] != $should_match} {
            lappend problems "expected the output to match $pattern"
        }
    }
    return [tutti_record_result "$::subdir/$name" [expr {$problems eq ""}] \
                "[join $problems \n]\n[tutti_format_result $result]"]
}

# The test NAME passes if a Python CONDITION holds for a JSON file: see expect.py.
proc tools_expect_json {name file condition} {
    tools_expect $name [list python3 $::tools_srcdir/expect.py $file $condition] 0
}

# Compile the C source TEXT to OUTPUT with the flags ARGS. OpenMP is off unless ARGS enable it.
proc tools_build {output text args} {
    set source [tutti_make_scratch_path $output.c]
    tutti_write_file $source $text
    return [tutti_compile $::gcc [list $source] $output [list -fno-openmp {*}$args]]
}

# Build a stub runtime named SONAME that defines the symbols of the version script VERSIONS.
# A process that loads it exits with status 99.
proc tools_build_stub_runtime {directory soname versions} {
    set map [tutti_make_scratch_path $directory/$soname.map]
    tutti_write_file $map $versions
    set text {
        #include <stdio.h>
        #include <unistd.h>
        __attribute__((constructor)) static void report_load(void)
        {
            fputs("the other runtime was loaded\n", stderr);
            _exit(99);
        }
    }
    foreach {match symbol} [regexp -all -inline {(\w+);} $versions] {
        append text "void ${symbol}(void) {}\n"
    }
    return [tools_build $directory/$soname $text -shared -fPIC -fno-builtin -Wl,-soname,$soname \
                -Wl,--version-script,$map]
}

# Build plugin.c as in a Python wheel: its DT_RPATH selects a bundled runtime named SONAME.
proc tools_build_wheel {directory soname} {
    set runtime [tools_build_stub_runtime $directory $soname {GOMP_4.0 { GOMP_parallel; };}]
    set object [tutti_compile $::gcc [list $::tools_srcdir/plugin.c] $directory/plugin.o {-c -fPIC}]
    return [tutti_build_shared_library $::gcc [list $object $runtime] $directory/plugin.so \
                {-fno-openmp -Wl,--disable-new-dtags,-rpath,$ORIGIN}]
}

proc tools_build_host {directory} {
    return [tutti_compile $::gcc [list $::tools_srcdir/host.c] $directory/host {-fno-openmp -ldl}]
}

# Return the number of the line of SOURCE that ends with the comment MARKER.
proc find_marked_line {source marker} {
    set index [lsearch -regexp [split [tutti_read_file $source] \n] "(/\\*|!) ${marker}( \\*/)?\$"]
    if {$index < 0} {
        error "expected a line with the comment '$marker' in $source"
    }
    return [expr {$index + 1}]
}

# Profile COMMAND. Expect the exit STATUS and the output patterns ARGS, then CONDITION for the JSON.
proc expect_profile {name command condition {status 0} args} {
    file delete [tutti_make_scratch_path profile.json] [tutti_make_scratch_path trace.json]
    set temporary_directory [tutti_make_scratch_path profile/temporary]
    file mkdir $temporary_directory
    set profile [list TMPDIR=$temporary_directory $::tutti profile --json profile.json]
    if {[tools_expect "profile runs: $name" [list {*}$profile {*}$command] $status {*}$args]} {
        tools_expect_json "profile shows: $name" profile.json $condition
    }
}
