# The private directory must not satisfy other packages' dependencies on libgomp or libomp.
%global __provides_exclude_from ^%{_libdir}/tutti/
%global __requires_exclude ^libtutti\\.so
%global switch %{_libexecdir}/tutti/tutti-switch

Name:           tutti
Version:        0.1.0
Release:        1%{?dist}
Summary:        OpenMP runtime for programs built by GCC, Clang and Flang
License:        MIT
Source0:        tutti-%{version}.tar.gz
# Tutti is C23, and configure selects a compiler that supports it. The tests use gcc.
BuildRequires:  (gcc >= 16 or clang >= 22)
BuildRequires:  gcc make dejagnu
BuildRequires:  pkgconfig(hwloc) pkgconfig(libelf) pkgconfig(libdw) pkgconfig(jansson)
Recommends:     hwloc-libs

%description
One library with the interfaces of both libgomp and libomp. It is installed in
a private directory, and affects only the programs that select it.

%package devel
Summary:        Headers and static library of the Tutti OpenMP runtime
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
Headers, link libraries and pkg-config and CMake files for building against Tutti.

%package tools
Summary:        Command for running and examining programs on Tutti
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description tools
The tutti command.

%package default
Summary:        Makes Tutti the system's libgomp and libomp
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires(post): binutils %{name}%{?_isa}

%description default
Puts Tutti first in the loader's search. The switch is disabled while the
system's libgomp or libomp has a symbol version that Tutti lacks.

%prep
%setup -q

%build
%configure
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
install -D packaging/tutti-switch %{buildroot}%{switch}

%check
make check AREAS='library c' TUTTI_COMPILERS=gcc TUTTI_TEAMS=3

%post default
%{switch} on %{_libdir}

%triggerin default -- libgomp, libomp, libgomp-offload-nvptx, libgomp-offload-amdgcn
%{switch} on %{_libdir}

%triggerpostun default -- libgomp, libomp, libgomp-offload-nvptx, libgomp-offload-amdgcn
%{switch} on %{_libdir}

%preun default
if [ "$1" -eq 0 ]; then
    %{switch} off %{_libdir}
fi

%files
%license COPYING
%doc %{_datadir}/doc/tutti/
%dir %{_libdir}/tutti
%{_libdir}/tutti/libomp.so.5*
%{_libdir}/tutti/libgomp.so.1
%{_libdir}/tutti/libtutti.so.1
%{_libdir}/tutti/gomp-*-stub.so
%{_libdir}/tutti/ldconfig
%{_libdir}/tutti/lib*omp.so
%{_libdir}/tutti/libiomp5.so

%files devel
%{_includedir}/tutti/
%{_libdir}/tutti/*.a
%{_libdir}/pkgconfig/tutti.pc
%{_libdir}/cmake/Tutti/

%files tools
%{_bindir}/tutti
%{_libdir}/tutti/tutti-*.so
%{_mandir}/man1/tutti.1*
%{_datadir}/bash-completion/completions/tutti

%files default
%{switch}
