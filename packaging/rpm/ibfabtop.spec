# This wraps the tree that scripts/package has built, and that script defines tree and tree_version.
%global __os_install_post %{nil}
%global _build_id_links none
%global _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%global _buildhost localhost
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1
# RHEL 8 reads these, in FIPS mode too.
%global _binary_payload w6.xzdio
%global _binary_filedigest_algorithm 8

%global units /usr/lib/systemd/system
%global drop_in %{units}/ibfabtop.service.d/hardening.conf

Name: ibfabtop
Version: %{tree_version}
Release: 1
Summary: top for an InfiniBand fabric
License: MIT AND BSD-2-Clause AND BSD-3-Clause AND X11 AND LGPL-2.1-or-later AND blessing
Requires: ncurses-base
Requires(pre): shadow-utils
Suggests: infiniband-diags, jq, curl

%description
Shows, live, which InfiniBand link is at fault and why: congestion and its
causes, physical errors, unresponsive nodes and degraded links.

%install
mkdir -p %{buildroot}
cp -a %{tree} %{buildroot}/usr
install -D -m 644 %{tree}/share/ibfabtop/ibfabtop.conf %{buildroot}/etc/ibfabtop.conf
install -D -m 644 %{tree}/share/ibfabtop/ibfabtop.default %{buildroot}/etc/default/ibfabtop
mv %{buildroot}%{drop_in} %{buildroot}/usr/share/ibfabtop
ln -s ../../../../share/ibfabtop/hardening.conf %{buildroot}%{drop_in}

%pre
getent group ibfabtop >/dev/null || groupadd --system ibfabtop

# RHEL 8's systemd would warn of each line of the drop-in, so only a later one is given it.
%triggerin -- systemd >= 247
ln -sfn ../../../../share/ibfabtop/hardening.conf %{drop_in}

# The service is neither enabled nor started: one host of a fabric should run it, not all.
%posttrans
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    systemctl try-restart ibfabtop.service || true
fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now ibfabtop.service || true
fi

%postun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi

%files
%config(noreplace) /etc/ibfabtop.conf
%config(noreplace) /etc/default/ibfabtop
/usr/bin/ibfabtop
%{units}/ibfabtop.service
%dir %{units}/ibfabtop.service.d
%ghost %{drop_in}
/usr/lib/sysusers.d/ibfabtop.conf
/usr/share/bash-completion/completions/ibfabtop
/usr/share/ibfabtop
/usr/share/man/man1/ibfabtop.1.gz
%dir /usr/share/doc/ibfabtop
/usr/share/doc/ibfabtop/*.*
/usr/share/doc/ibfabtop/docs
%license /usr/share/doc/ibfabtop/LICENSE
%license /usr/share/doc/ibfabtop/NOTICE
%license /usr/share/doc/ibfabtop/licenses
