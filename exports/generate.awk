# Generate one of these files from exports/table, selected by -v output=:
#
#   map           the version script or mapfile of libomp.so.5
#   aliases       a linker script that gives its names their GNU versions as well
#   renames       a header that renames a function whose unversioned name belongs to a variant
#   archive       libomp.a: a linker script that adds the VERSION variants to libgomp.a
#   filter-map    the version script or mapfile of libgomp.so
#   filter-names  the names that libgomp.so defines
#   atomics       a macro call that defines each __kmpc_atomic_* name, for libomp/kmpc/atomic.c
#   nodes-map      the version script of the ldconfig stub: every node, and no name
#
# -v syntax=gnu|solaris selects the linker, and -v versions=several|one the versions of a name.
# The linker creates the aliases because .symver directives do not survive link-time optimisation.

function exit_with_error(message)
{
    print FILENAME ":" FNR ": " message | "cat >&2"
    failed = 1
    exit 1
}

function add_node(node)
{
    if (!(node in members)) {
        nodes[++node_count] = node
        members[node] = ""
    }
}

function add_member(node, name)
{
    add_node(node)
    members[node] = members[node] "        " name ";\n"
}

# The symbol of a C function in the objects of the shared library.
function get_symbol(name)
{
    return name in llvm_variant ? "kmp_gnu_default_" name : name
}

function add_alias(name, version, target)
{
    aliases = aliases "EXTERN(" target ")\n\"" name version "\" = " target ";\n"
}

function print_map(    i, node)
{
    if (syntax == "solaris")
        print "$mapfile_version 2"
    for (i = 1; i <= node_count; i++) {
        node = nodes[i]
        print (syntax == "solaris" ? "SYMBOL_VERSION " : "") node " {"
        if (members[node] != "" && output != "nodes-map")
            printf "    global:\n%s", members[node]
        if (node == "VERSION")
            print "    local:\n        *;"
        print "};"
    }
}

function is_in_filter(name)
{
    return !(name in is_data) && name !~ /^__(kmpc|tgt)_/
}

function add_versions(name,    node, i, count, parts, pair)
{
    node = gnu_node[name]
    if (output == "filter-map" && !is_in_filter(name))
        return
    if (output == "filter-map" || versions == "one") {
        add_member(node == "-" ? "VERSION" : node, name)
        return
    }
    add_member("VERSION", name)
    if (name in llvm_variant)
        aliases = aliases format_llvm_default(name)
    if (node != "-") {
        add_node(node)
        add_alias(name, "@" node, get_symbol(name))
    }
    count = split(old_versions[name], parts, " ")
    for (i = 1; i <= count; i++) {
        split(parts[i], pair, "=")
        add_node(pair[1])
        add_alias(name, "@" pair[1], get_symbol(pair[2]))
    }
}

function format_llvm_default(name)
{
    return "EXTERN(" llvm_variant[name] ")\n" name " = " llvm_variant[name] ";\n"
}

# A name is __kmpc_atomic_TYPE_OPERATOR[_cpt][_rev][_OPERAND-TYPE], __kmpc_atomic_SIZE, or
# __kmpc_atomic_{bool,val}_SIZE_cas[_cpt].
function format_atomic(name,    count, parts, type, operator, operand_type, form, old)
{
    count = split(substr(name, length("__kmpc_atomic_") + 1), parts, "_")
    type = parts[1]
    operator = parts[2]
    if (count == 1)
        return "ATOMIC_GENERIC(" name ", " type ")"
    if (parts[3] == "cas")
        return "ATOMIC_" type (count == 4 ? "_CAPTURE(" : "(") name ", fixed" parts[2] ")"
    if (operator == "rd")
        return "ATOMIC_READ(" name ", " type ")"
    operand_type = type
    if (parts[count] ~ /^(fp|float8|cmplx8)$/)
        operand_type = parts[count] == "fp" ? "float16" : parts[count]
    form = operator == "swp" ? "SWAP" : name ~ /_cpt/ ? "CAPTURE" : "UPDATE"
    if (type == "cmplx4" && form != "UPDATE")
        form = form "_INDIRECT"
    old = "OLD(" operand_type ")"
    return "ATOMIC_" form "(" name ", " type ", " operand_type ", APPLY_" \
        (operator == "wr" ? "swp" : operator) \
        "(" (name ~ /_rev/ ? "OPERAND, " old : old ", OPERAND") "))"
}

BEGIN {
    add_node("VERSION")
}

/^[ \t]*(#|$)/ { next }

{
    if ($1 in gnu_node)
        exit_with_error($1 " is listed twice")
    if ($2 !~ /^(-|[A-Z_]+[0-9.]+)$/)
        exit_with_error("the second column is a GNU version node or -, not '" $2 "'")
    names[++name_count] = $1
    gnu_node[$1] = $2
    for (field = 3; field <= NF; field++) {
        if ($field == "data")
            is_data[$1] = 1
        else if ($field ~ /^VERSION=./)
            llvm_variant[$1] = substr($field, 9)
        else if ($field ~ /^[A-Z_]+[0-9.]+=./)
            old_versions[$1] = old_versions[$1] " " $field
        else if ($field ~ /^[A-Z_]+[0-9.]+$/)
            old_versions[$1] = old_versions[$1] " " $field "=" $1
        else
            exit_with_error("expected data, NODE or NODE=function, not '" $field "'")
    }
}

END {
    if (failed)
        exit 1
    if (output == "renames")
        print "#ifdef PIC"
    if (output == "archive")
        print "/* Tutti for static Clang and Flang programs. */\nINPUT(libgomp.a)"
    for (row = 1; row <= name_count; row++) {
        add_versions(names[row])
        if (output == "filter-names" && is_in_filter(names[row]))
            print "FILTERED(" names[row] ")"
        if (output == "atomics" && names[row] ~ /^__kmpc_atomic_/ && names[row] !~ /_(start|end)$/)
            print format_atomic(names[row])
        if (output == "renames" && (names[row] in llvm_variant))
            print "#define " names[row] " " get_symbol(names[row])
        if (output == "archive" && (names[row] in llvm_variant))
            printf "%s", format_llvm_default(names[row])
    }
    if (output == "renames")
        print "#endif"
    if (output == "aliases")
        printf "/* The additional versions of libomp.so.5's names. */\n%s", aliases
    if (output ~ /map$/)
        print_map()
}
