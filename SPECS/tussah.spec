# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One spec for RHEL, Fedora, Amazon Linux and SUSE. See docs/packaging.md.

# --without check: do not build or run the unit tests.
%bcond_without check
# --with isal: CRC-32 from ISA-L, which RHEL and SLES lack in their base repositories.
%bcond_with isal

# Only `tussah run` loads these libraries, so no package may be resolved by them.
%global __provides_exclude_from ^%{_libdir}/tussah/
%global __requires_exclude ^libtussah-

# RHEL 8 would build in the source folder.
%undefine __cmake_in_source_build

# For an rpm without a distro's macros, such as Debian's.
%if %{undefined cmake_build}
%global cmake %{?set_build_flags}; cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix}
%global cmake_build cmake --build build --verbose %{?_smp_mflags}
%global cmake_install DESTDIR="$RPM_BUILD_ROOT" cmake --install build
%global ctest cd build && ctest --output-on-failure %{?_smp_mflags}
%endif

Name:           tussah
# make-tarball.sh fills this in from the file VERSION.
Version:        @VERSION@
Release:        1%{?dist}
Summary:        InfiniBand and RDMA stack built on the in-box drivers
License:        GPL-2.0-only OR BSD-2-Clause
%if 0%{?suse_version}
Group:          Productivity/Networking/System
%endif
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 3.16
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(zlib)
%if %{with isal}
BuildRequires:  pkgconfig(libisal)
%endif
%if %{with check}
BuildRequires:  pkgconfig(cmocka)
%endif

%description
tussah selects, configures and tests the InfiniBand and RDMA parts that the
distribution ships, and adds its own beside them. It replaces no kernel module
and no library.

This package has the tussah command, which reports on the stack and tests it.

%prep
%autosetup

%build
# Build type None adds no flags to the distro's. SUSE's macro would drop the run path by which
# the private libraries find each other.
%cmake \
    -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_SKIP_RPATH=OFF \
    -DCMAKE_INSTALL_BINDIR=%{_bindir} \
    -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
    -DCMAKE_INSTALL_LIBDIR=%{_libdir} \
    -DCMAKE_INSTALL_LIBEXECDIR=%{_libexecdir} \
    -DCMAKE_INSTALL_MANDIR=%{_mandir} \
    -DTUSSAH_ISAL=%{?with_isal:ON}%{!?with_isal:OFF} \
    -DTUSSAH_TESTS=%{?with_check:ON}%{!?with_check:OFF}
%cmake_build

%install
%cmake_install

%check
%if %{with check}
%ctest
%endif

%files
%license COPYING LICENSES/*
%{_bindir}/tussah
%{_mandir}/man1/tussah.1*

%changelog
* Fri Dec 25 2026 The tussah developers <maintainers@tussah.example> - @VERSION@-1
- First release
