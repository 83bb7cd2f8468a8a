# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# One spec for RHEL, Fedora, Amazon Linux and SUSE. See docs/packaging.md.

# --without check: do not build or run the unit tests.
%bcond_without check
# --without installer: leave out tussah-installer.
%bcond_without installer
# --with isal: CRC-32 from ISA-L, which RHEL and SLES lack in their base repositories.
%bcond_with isal
# --without debuginfo: no debug packages, and binaries that do not depend on the build directory.
%bcond_without debuginfo
# --without reproducible: record the real build time and host.
%bcond_without reproducible
# --with quick: for packages that are installed where they are built.
%bcond_with quick

# rpm in FIPS mode refuses MD5, which is the default of an rpm without a distro's settings.
%global _source_filedigest_algorithm 8
%global _binary_filedigest_algorithm 8

%if %{with quick}
%global _binary_payload w1.gzdio
# The distro's link-time optimisation would compile everything twice. The quick build joins the
# sources of each directory instead, and the software device turns that optimisation on for itself.
%global _lto_cflags %{nil}
%global __brp_strip_static_archive %{nil}
# The generator would only find the Perl modules that are named below.
%global __perllib_path ^$
%endif

%if %{without debuginfo}
%global debug_package %{nil}
%global optflags %{optflags} -g0
%endif

%if %{with reproducible}
%global source_date_epoch_from_changelog 1
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1
%global _buildhost reproducible
%global _changelog_trimtime 0
%endif

# The libraries and the Perl modules are private, so no package may be resolved by them.
%global __provides_exclude_from ^(%{_libdir}|%{_datadir})/tussah/
%global __requires_exclude ^(libtussah-|perl.Tussah::)

# A distro's build service sets its own value.
%{!?packager:%global packager The tussah developers}

# RHEL 8 would build in the source directory.
%undefine __cmake_in_source_build

# For an rpm without a distro's macros, such as Debian's.
%if %{undefined cmake_build}
%global cmake %{?set_build_flags}; cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix}
%global cmake_build cmake --build build --verbose %{?_smp_mflags}
%global cmake_install DESTDIR="$RPM_BUILD_ROOT" cmake --install build
%global ctest cd build && ctest --output-on-failure %{?_smp_mflags}
%endif
%{!?_udevrulesdir:%global _udevrulesdir %{_exec_prefix}/lib/udev/rules.d}
%{!?_unitdir:%global _unitdir %{_exec_prefix}/lib/systemd/system}
%{!?_presetdir:%global _presetdir %{_exec_prefix}/lib/systemd/system-preset}
%if %{undefined systemd_post}
%define systemd_post() [ "$1" -ne 1 ] || systemctl --no-reload preset %* >/dev/null 2>&1 || :
%define systemd_preun() [ "$1" -ne 0 ] || systemctl --no-reload disable --now %* >/dev/null 2>&1 || :
%define systemd_postun() :
%endif

%global ofed_dir %{_datadir}/tussah/ofed
%global openib_conf %{_sysconfdir}/infiniband/openib.conf

Name:           tussah
Version:        1.1.0
Release:        1%{?dist}
Summary:        InfiniBand and RDMA stack built on the in-box drivers
License:        GPL-2.0-only OR BSD-2-Clause
Group:          Productivity/Networking/System
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 3.16
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libnl-3.0)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  systemd-rpm-macros
%if %{with isal}
BuildRequires:  pkgconfig(libisal)
%endif
%if %{with check}
BuildRequires:  pkgconfig(cmocka)
%endif
Requires:       rdma-core
%{?systemd_ordering}
%if %{with installer}
Recommends:     %{name}-installer
%endif

%description
tussah selects, configures and tests the InfiniBand and RDMA parts that the
distribution ships, and adds its own beside them. It replaces no kernel module
and no library.

This package has the tussah command, which reports on the stack and tests it,
and the manual.

# The core modules are named because RHEL packs them apart from the interpreter, and finds them by
# itself only where perl-generators is installed.
%package perl
Summary:        Private Perl modules that the programs of tussah share
BuildArch:      noarch
Conflicts:      %{name} < 1.1.0
%if 0%{?suse_version}
Requires:       perl
%else
Requires:       perl-interpreter
Requires:       perl(Carp) perl(Errno) perl(Exporter) perl(Fcntl) perl(File::Basename)
Requires:       perl(File::Path) perl(IO::Handle) perl(IO::Select) perl(List::Util) perl(POSIX)
Requires:       perl(File::Glob) perl(Scalar::Util) perl(overload)
%endif

%description perl
The code that the installer, the OFED commands and "tussah qualify" have in
common. It is off Perl's search path, and has no stable interface.

%if %{with installer}
%package installer
Summary:        Installer, kept on a node to roll back and to uninstall
BuildArch:      noarch
Conflicts:      %{name} < 1.1.0
Requires:       %{name}-perl = %{version}-%{release}
%if !0%{?suse_version}
Requires:       perl(Cwd) perl(File::Glob) perl(File::Spec) perl(File::Temp) perl(Text::Wrap)
Requires:       perl(feature) perl(lib) perl(parent)
%endif

%description installer
A copy of install.sh and uninstall.sh for a node without the source. It adds
components, sets addresses, rolls back and uninstalls, all through the
distribution's package manager. No other program of tussah needs it.
%endif

%package verbs
Summary:        Software RoCE device that needs no root and no kernel module
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description verbs
The command "tussah run" gives an unmodified program the RDMA device tussah0,
beside any that the host has. It speaks RoCEv2 to other hosts and uses shared
memory within one. Programs that are not started that way are not affected.

%package diag
Summary:        Finds the faults of an InfiniBand fabric
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description diag
The command "tussah diag" reads an InfiniBand fabric under any subnet manager,
and changes nothing. It names bad cables, slow links, miscabling and broken
routes, draws a map, and keeps metrics for Prometheus.

%package perf
Summary:        Benchmarks of RDMA and of the protocols that run on it
Requires:       %{name}%{?_isa} = %{version}-%{release}
Suggests:       %{name}-verbs
Suggests:       fio

%description perf
The command "tussah perf" measures latency, bandwidth and message rate on any
RDMA device, and of TCP, RDS, MPI and block devices. It compares saved runs on
an HTML page. It uses whichever MPI library is installed, and needs none.

%package qa
Summary:        Release checklist for an InfiniBand and RDMA installation
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       %{name}-perl = %{version}-%{release}
%if !0%{?suse_version}
Requires:       perl(Cwd) perl(Encode) perl(File::Glob) perl(File::Temp) perl(Getopt::Long)
Requires:       perl(JSON::PP) perl(MIME::Base64) perl(Time::HiRes) perl(lib)
%endif
# RHEL and SLES have bats only in an extra repository.
Recommends:     bats
Recommends:     jq
Recommends:     %{name}-diag %{name}-perf %{name}-sm %{name}-verbs
Suggests:       clustershell

%description qa
The command "tussah qualify" tests a host or a cluster against the release
criteria, and writes the test report as HTML, JSON and JUnit XML. With
--acceptance, it names a cluster's bad nodes and cables.

%package ofed-compat
Summary:        OFED's commands for tussah
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       %{name}-perl = %{version}-%{release}
Requires:       kmod
%if 0%{?suse_version}
Requires:       iproute2
%else
Requires:       iproute
Requires:       perl(Cwd) perl(File::Glob) perl(lib)
%endif
%if 0%{?rhel} && 0%{?rhel} < 10
# This package is required because it owns /etc/init.d.
Requires(post): chkconfig
%endif
Requires(post): coreutils
Suggests:       opensm
# A vendor's OFED has ofed_info in the first, openibd in the second, and mlnx_qos in the third.
Conflicts:      ofed-scripts
Conflicts:      mlnx-ofa_kernel
Conflicts:      mlnx-tools
%{?systemd_ordering}

%description ofed-compat
The commands that scripts written for OFED call, with the output that they
parse: ofed_info, openibd, opensmd, ofed_uninstall.sh, hca_self_test.ofed and
ibdev2netdev.

%package sm
Summary:        InfiniBand subnet manager that routes any fabric by itself
Requires:       rdma-core
Suggests:       logrotate
%{?systemd_ordering}

%description sm
A subnet manager and administrator that needs no choice of routing engine and
proves its routes free of deadlock. It reads OpenSM's files, and can be
installed beside it. The service is off until it is enabled.

%prep
%autosetup

%build
# Build type None adds no flags to the distro's. The macro of SLES 15 would drop the run path
# by which the private libraries find each other.
%cmake \
    -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_SKIP_RPATH=OFF \
    -DCMAKE_SKIP_INSTALL_RPATH=OFF \
    -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON \
    -DCMAKE_INSTALL_BINDIR=%{_bindir} \
    -DCMAKE_INSTALL_SBINDIR=%{_sbindir} \
    -DCMAKE_INSTALL_LIBDIR=%{_libdir} \
    -DCMAKE_INSTALL_LIBEXECDIR=%{_libexecdir} \
    -DCMAKE_INSTALL_MANDIR=%{_mandir} \
    -DCMAKE_INSTALL_SYSCONFDIR=%{_sysconfdir} \
    -DTUSSAH_INIT_DIR=%{ofed_dir} \
    -DTUSSAH_PRESET_DIR=%{_presetdir} \
    -DTUSSAH_UNIT_DIR=%{_unitdir} \
    -DTUSSAH_UDEV_RULES_DIR=%{_udevrulesdir} \
    -DTUSSAH_INSTALLER=%{?with_installer:ON}%{!?with_installer:OFF} \
    -DTUSSAH_QUICK=%{?with_quick:ON}%{!?with_quick:OFF} \
    -DTUSSAH_ISAL=%{?with_isal:ON}%{!?with_isal:OFF} \
    -DTUSSAH_TESTS=%{?with_check:ON}%{!?with_check:OFF}
%cmake_build

%install
%cmake_install
# Debian's rpm compresses no page, and rpmlint would then misread the section of these two.
gzip -9n %{buildroot}%{_mandir}/man1/hca_self_test.ofed.1 %{buildroot}%{_mandir}/man8/ofed_uninstall.sh.8
# Scripts written for OFED use the vendor's full paths.
mkdir -p %{buildroot}%{_sysconfdir}/infiniband
ln -sr %{buildroot}%{ofed_dir}/info %{buildroot}%{_sysconfdir}/infiniband/info
%if "%{_sbindir}" != "%{_bindir}"
ln -sr %{buildroot}%{_bindir}/ibdev2netdev %{buildroot}%{_sbindir}/ibdev2netdev
%endif
install -D -m 644 %{buildroot}%{ofed_dir}/openib.conf %{buildroot}%{openib_conf}
install -d %{buildroot}%{_sysconfdir}/init.d
ln -sr %{buildroot}%{ofed_dir}/openibd %{buildroot}%{ofed_dir}/opensmd %{buildroot}%{_sysconfdir}/init.d
# The README links to the manual's pages in this directory.
install -D -m 644 -t manual/docs docs/*.md
install -D -m 644 -t manual/docs/images docs/images/*

%check
%if %{with check}
%ctest
%endif

# Our presets keep every unit off, and no upgrade restarts one.
%if 0%{?suse_version}
%pre
%systemd_pre tussah-storage.service

%pre ofed-compat
%systemd_pre openibd.service opensmd.service

%pre diag
%systemd_pre tussah-diag-monitor.service

%pre sm
%systemd_pre tussah-sm.service
%endif

%post
%systemd_post tussah-storage.service

%preun
%systemd_preun tussah-storage.service

%postun
%systemd_postun tussah-storage.service

# The ghost files are created here. If the package owned /etc/init.d, chkconfig could not be
# installed. If it shipped openib.conf, rpm would rename the site's own.
%post ofed-compat
for name in openibd opensmd; do
    if [ -d %{_sysconfdir}/init.d ] && [ ! -e %{_sysconfdir}/init.d/$name ]; then
        ln -s %{ofed_dir}/$name %{_sysconfdir}/init.d/$name || :
    fi
done
if [ ! -e %{openib_conf} ] && [ ! -L %{openib_conf} ]; then
    install -m 644 %{ofed_dir}/openib.conf %{openib_conf} || :
fi
%systemd_post openibd.service opensmd.service

# Every distro's macro would also stop the units. That would unload the drivers of a working node,
# and stop the distro's OpenSM.
%preun ofed-compat
if [ "$1" -eq 0 ]; then
    systemctl --no-reload disable openibd.service opensmd.service >/dev/null 2>&1 || :
    rm -f %{_sysconfdir}/rc?.d/[KS]??openibd %{_sysconfdir}/init.d/rc?.d/[KS]??openibd \
        %{_sysconfdir}/rc?.d/[KS]??opensmd %{_sysconfdir}/init.d/rc?.d/[KS]??opensmd
    if [ "$(cat %{openib_conf} 2>/dev/null)" = "$(cat %{ofed_dir}/openib.conf)" ]; then
        rm -f %{openib_conf}
    fi
fi

%postun ofed-compat
# Restores the link after a rollback to 1.0.0, which uses it without owning it.
if [ -x %{ofed_dir}/openibd ] && [ -d %{_sysconfdir}/init.d ] && [ ! -e %{_sysconfdir}/init.d/openibd ]; then
    ln -s %{ofed_dir}/openibd %{_sysconfdir}/init.d/openibd || :
fi
%systemd_postun openibd.service opensmd.service

%post diag
%systemd_post tussah-diag-monitor.service

%preun diag
%systemd_preun tussah-diag-monitor.service

%postun diag
%systemd_postun tussah-diag-monitor.service

%post sm
%systemd_post tussah-sm.service

%preun sm
%systemd_preun tussah-sm.service
# The macros do not reach the instances of a template.
if [ "$1" -eq 0 ]; then
    systemctl --no-reload disable tussah-sm@.service >/dev/null 2>&1 || :
    systemctl stop 'tussah-sm@*.service' >/dev/null 2>&1 || :
fi

%postun sm
%systemd_postun tussah-sm.service

%files
%license COPYING LICENSES/*
%doc *.md manual/docs userspace/libsdp/libsdp.conf
%{_bindir}/tussah
%dir %{_libdir}/tussah
%{_libdir}/tussah/libsdp.so
%dir %{_libexecdir}/tussah
%{_libexecdir}/tussah/check-traffic
%{_libexecdir}/tussah/tussah-check
%{_libexecdir}/tussah/tussah-dat-conf
%{_libexecdir}/tussah/tussah-fabric
%{_libexecdir}/tussah/tussah-port-type
%{_libexecdir}/tussah/tussah-roce
%{_libexecdir}/tussah/tussah-sdp
%{_libexecdir}/tussah/tussah-snapshot
%{_libexecdir}/tussah/tussah-status
%{_libexecdir}/tussah/tussah-storage
%{_unitdir}/tussah-roce@.service
%{_unitdir}/tussah-storage.service
%dir %{_presetdir}
%{_presetdir}/99-tussah-storage.preset
%dir %{dirname:%{_udevrulesdir}}
%dir %{_udevrulesdir}
%{_udevrulesdir}/90-tussah-port-type.rules
%{_udevrulesdir}/90-tussah-roce.rules
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/tussah
%{_mandir}/man1/tussah.1*
%{_mandir}/man1/tussah-check.1*
%{_mandir}/man1/tussah-dat-conf.1*
%{_mandir}/man1/tussah-sdp.1*
%{_mandir}/man1/tussah-snapshot.1*
%{_mandir}/man1/tussah-status.1*
%{_mandir}/man8/tussah-fabric.8*
%{_mandir}/man8/tussah-port-type.8*
%{_mandir}/man8/tussah-roce.8*
%{_mandir}/man8/tussah-storage.8*

%files perl
%license COPYING LICENSES/*
%dir %{_datadir}/tussah
%{_datadir}/tussah/perl

%if %{with installer}
%files installer
%{_datadir}/tussah/VERSION
%{_datadir}/tussah/components
%{_datadir}/tussah/install.pl
%{_datadir}/tussah/install.sh
%{_datadir}/tussah/installer
%{_datadir}/tussah/uninstall.sh
%{_mandir}/man8/tussah-install.8*
%endif

%files verbs
%{_libdir}/tussah/libtussah-*.so
%{_libdir}/tussah/openmpi.conf
%{_libdir}/tussah/valgrind.supp
%{_libexecdir}/tussah/tussah-broker
%{_libexecdir}/tussah/tussah-env
%{_libexecdir}/tussah/tussah-fault
%{_libexecdir}/tussah/tussah-run
%{_mandir}/man1/tussah-env.1*
%{_mandir}/man1/tussah-fault.1*
%{_mandir}/man1/tussah-run.1*

%files diag
%{_libexecdir}/tussah/tussah-diag
%{_mandir}/man1/tussah-diag.1*
%{_unitdir}/tussah-diag-monitor.service
%dir %{_presetdir}
%{_presetdir}/99-tussah-diag.preset
%dir %{_datadir}/tussah
%{_datadir}/tussah/prometheus

%files perf
%{_libexecdir}/tussah/tussah-perf
%{_mandir}/man1/tussah-perf.1*

%files qa
%doc userspace/qualify/qualify.conf
%{_libexecdir}/tussah/qa-mesh
%{_libexecdir}/tussah/qa-page
%{_libexecdir}/tussah/qa-paths
%{_libexecdir}/tussah/qa-topology
%{_libexecdir}/tussah/tussah-qualify
%{_datadir}/tussah/qa
%{_mandir}/man1/tussah-qualify.1*

%files ofed-compat
%dir %{_sysconfdir}/infiniband
%ghost %config(noreplace) %{openib_conf}
%ghost %{_sysconfdir}/init.d/openibd
%ghost %{_sysconfdir}/init.d/opensmd
%{_bindir}/hca_self_test.ofed
%{_bindir}/ibdev2netdev
%{_bindir}/ofed_info
%{_bindir}/show_gids
%{_bindir}/mlnx_qos
%{_sbindir}/cma_roce_mode
%{_sbindir}/cma_roce_tos
%if "%{_sbindir}" != "%{_bindir}"
%{_sbindir}/ibdev2netdev
%endif
%{_sysconfdir}/infiniband/info
%{_sbindir}/ofed_uninstall.sh
%{_sbindir}/openibd
%{_datadir}/bash-completion/completions/hca_self_test.ofed
%{_datadir}/bash-completion/completions/ibdev2netdev
%{_datadir}/bash-completion/completions/ofed_info
%{_datadir}/bash-completion/completions/ofed_uninstall.sh
%{_datadir}/bash-completion/completions/openibd
%{_datadir}/bash-completion/completions/show_gids
%{_datadir}/bash-completion/completions/cma_roce_mode
%{_datadir}/bash-completion/completions/cma_roce_tos
%{_datadir}/bash-completion/completions/mlnx_qos
%{ofed_dir}
%{_unitdir}/openibd.service
%{_unitdir}/opensmd.service
%{_unitdir}/opensm.service.d
%{_presetdir}/99-tussah-ofed-compat.preset
%{_mandir}/man1/hca_self_test.ofed.1*
%{_mandir}/man1/ibdev2netdev.1*
%{_mandir}/man1/ofed_info.1*
%{_mandir}/man1/show_gids.1*
%{_mandir}/man1/mlnx_qos.1*
%{_mandir}/man8/cma_roce_mode.8*
%{_mandir}/man8/cma_roce_tos.8*
%{_mandir}/man8/ofed_uninstall.sh.8*
%{_mandir}/man8/openibd.8*
%{_mandir}/man8/opensmd.8*

%files sm
%license COPYING LICENSES/*
%doc userspace/sm/examples/*
%dir %{_sysconfdir}/logrotate.d
%config(noreplace) %{_sysconfdir}/logrotate.d/tussah-sm
%{_sbindir}/tussah-sm
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/tussah-sm
%{_unitdir}/tussah-sm.service
%{_unitdir}/tussah-sm@.service
%dir %{_presetdir}
%{_presetdir}/99-tussah-sm.preset
%{_mandir}/man8/tussah-sm.8*

%changelog
* Fri Jan 01 2027 The tussah developers <maintainers@tussah.example> - 1.1.0-1
- New release; see CHANGELOG.md
- Split tussah-installer and tussah-perl off the main package
- Use the systemd macros, with presets that keep every unit off

* Fri Dec 25 2026 The tussah developers <maintainers@tussah.example> - 1.0.0-1
- First release
