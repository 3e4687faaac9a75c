# shellcheck shell=bash
# Gets what is missing on Debian or Ubuntu. Sourced by the other scripts.

# shellcheck disable=SC2034
BUILD_PACKAGES=(cmake make gcc libc6-dev pkg-config libibumad-dev libibmad-dev libibnetdisc-dev
    libev-dev libncurses-dev libjson-c-dev libzstd-dev libcsv-dev libsqlite3-dev libinih-dev)
# shellcheck disable=SC2034
SIMULATOR_PACKAGES=(python3 time ibsim-utils libumad2sim0 infiniband-diags)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Recommended packages are left out: opensm is among them.
apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -y -qq --no-install-recommends "$@"
}

update_once() {
    [ -n "${lists_are_fresh:-}" ] || apt_get update
    lists_are_fresh=yes
}

install_missing() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; docs/installing.md lists what is needed." >&2
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    update_once
    apt_get install "${missing[@]}"
}

# Installing opensm or prometheus would enable a service, and a second subnet manager can take over
# a real fabric. So their packages are only unpacked, here, where the tests look for them.
UNPACKED=build/unpacked
PATH=$PATH:/usr/sbin:$PWD/$UNPACKED/usr/sbin:$PWD/$UNPACKED/usr/bin

# unpack_missing PROGRAM PACKAGE...: the first of the packages that this release has.
unpack_missing() {
    local program=$1 package libraries
    shift
    command -v "$program" >/dev/null && return
    update_once
    mkdir -p "$UNPACKED"
    for package in "$@"; do
        (cd "$UNPACKED" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package" 2>/dev/null) || continue
        libraries=$(dpkg-deb -f "$UNPACKED/$package"_*.deb Depends | tr ',' '\n' |
            grep -E '^ ?lib(c6|o|wrap|ib)' | paste -sd,)
        [ -z "$libraries" ] || apt_get satisfy "$libraries"
        dpkg-deb -x "$UNPACKED/$package"_*.deb "$UNPACKED"
        rm "$UNPACKED/$package"_*.deb
        return
    done
    echo "No package has $program." >&2
    return 1
}
