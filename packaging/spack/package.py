"""The Spack recipe. Copy it to packages/tutti/ in a package repository."""

import os

from spack.package import EnvironmentModifications, conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Tutti(AutotoolsPackage):  # type: ignore[misc]
    """OpenMP runtime for programs built by GCC, Clang and Flang."""

    # The release tarball is read from the current directory.
    url = f"file://{os.getcwd()}/tutti-0.1.0.tar.gz"
    manual_download = True

    license("MIT")

    version("0.1.0")

    variant("hwloc", default=True, description="Read the machine's topology with hwloc")
    variant("tools", default=True, description="Build the tutti command")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2:", when="+hwloc")
    depends_on("elfutils", when="+tools")
    depends_on("jansson", when="+tools")

    conflicts("%gcc@:15", msg="Tutti is written in C23, for GCC 16")
    conflicts("%clang@:21", msg="Tutti is written in C23, for Clang 22")

    def configure_args(self) -> list[str]:
        return [*self.with_or_without("hwloc"), *self.enable_or_disable("tools")]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.prepend_path("LD_LIBRARY_PATH", self.prefix.lib.tutti)
