#!/bin/sh
# Sourced by each package test. A test starts in an empty directory, with TARBALL naming the release
# and SOURCE the source tree.
set -eux

script_directory=$(cd "$(dirname "$0")" && pwd)
work_directory=$PWD
# A package must build with the distribution's compilers alone.
distribution_path=/usr/sbin:/usr/bin:/sbin:/bin
unset MAKEFLAGS MFLAGS MAKELEVEL AREAS ONLY

skip_test() {
    set +x
    echo "$1"
    exit 77
}

require_programs() {
    for program; do
        command -v "$program" || skip_test "needs $program"
    done
}

# Unpack the release as DIRECTORY, and change to it.
unpack_release() {
    mkdir "$1"
    cd "$1"
    tar -xzf "$TARBALL" --strip-components=1
}

# Build and run programs against the files that were installed
# under ROOT for the prefix /usr.
check_staged_install() {
    pc_file=$(find "$1" -name tutti.pc)
    mkdir "$work_directory/pkgconfig"
    sed "s|=/usr|=$1/usr|" "$pc_file" >"$work_directory/pkgconfig/tutti.pc"
    PKG_CONFIG_PATH=$work_directory/pkgconfig "$script_directory/use-installed" "$work_directory"
}

build_debs() {
    require_programs dpkg-buildpackage dh
    [ -d "$SOURCE/debian" ] || skip_test "needs debian/, which only a clone has"
    cp "$TARBALL" "$(basename "$TARBALL" .tar.gz | tr - _).orig.tar.gz"
    unpack_release tutti
    cp -R "$SOURCE/debian" .
    PATH=$distribution_path dpkg-buildpackage --no-sign --jobs=1
    cd "$work_directory"
}

provide_debs() {
    if [ -n "${TUTTI_DEBS-}" ]; then
        cp "$TUTTI_DEBS"/*tutti*_* .
    else
        DEB_BUILD_OPTIONS=nocheck build_debs
    fi
}

# Debian's rpm has an empty database, so it cannot check the build dependencies.
run_rpmbuild() {
    PATH=$distribution_path rpmbuild --define "_topdir $work_directory" \
        --define "_dbpath $work_directory/database" --nodeps "$@"
}

build_rpms() {
    require_programs rpmbuild
    run_rpmbuild "$@" -tb "$TARBALL"
}

# Create a Debian system with the given packages in $root.
create_root() {
    require_programs debootstrap chroot
    [ "$(id -u)" = 0 ] || skip_test "needs to be root, for debootstrap"
    root=$work_directory/root
    debootstrap --variant=minbase --include="$(echo apt "$@" | tr ' ' ,)" bookworm "$root"
}

run_in_root() {
    env -i PATH="$distribution_path" chroot "$root" sh -ec "$1"
}

# Create a conda environment in the directory $1.
create_environment() {
    prefix=$work_directory/$1
    shift
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}
