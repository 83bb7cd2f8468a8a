%global debug_package %{nil}
%global __os_install_post %{nil}
%define hook() [ ! -e /etc/stub-hook ] || /etc/stub-hook %*

Name: tussah
Version: @VERSION@
Release: 1
Summary: The command
License: none
Source0: tussah-%{version}.tar.gz
BuildRequires: stub-compiler
Requires: stub-runtime
%description

%package ofed-compat
Summary: A second package
Requires: tussah = %{version}-%{release}
%description ofed-compat

%prep
%setup -q

%build
%hook tussah build

%install
mkdir -p %{buildroot}/etc
for name in tussah tussah-ofed-compat; do
	install -D debian/command %{buildroot}/usr/bin/$name
	sed -n 's/echo "\(.*\)"/\1/p' debian/command >%{buildroot}/etc/$name.conf
done

%pre
%hook tussah preinst
%post
%hook tussah postinst
%preun
%hook tussah prerm
%pre ofed-compat
%hook tussah-ofed-compat preinst
%post ofed-compat
%hook tussah-ofed-compat postinst
%preun ofed-compat
%hook tussah-ofed-compat prerm

%files
/usr/bin/tussah
%config(noreplace) /etc/tussah.conf

%files ofed-compat
/usr/bin/tussah-ofed-compat
%config(noreplace) /etc/tussah-ofed-compat.conf
