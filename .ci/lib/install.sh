# shellcheck shell=bash
# Installs what a command lacks: Debian's packages system-wide, conda-forge's into .cache/.

cache_dir=$PWD/.cache

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|[[:space:]])installed ]]; }

# boost_package LIBRARY: its Debian package. Debian's two Boosts conflict, so this keeps to the one installed.
boost_package() {
    if is_installed libboost1.81-dev; then echo "libboost-${1}1.81-dev"; else echo "libboost-$1-dev"; fi
}

# apt_get ARGUMENT...: as root, without questions, and waiting for any other apt to end.
apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

# need_packages PACKAGE...
need_packages() {
    [[ -z ${WEFT_NO_INSTALL:-} ]] || return 0
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    have apt-get || die "this system has no apt. Install its equivalents of these Debian packages:
    ${missing[*]}
then run this command again with WEFT_NO_INSTALL=1."
    ((EUID == 0)) || have sudo || die "packages are missing, and so is sudo. As root, run:
    apt-get install ${missing[*]}"

    say "installing ${missing[*]}"
    apt_get update || say "apt-get update failed; trying with the package lists at hand"
    apt_get install -y --no-install-recommends --no-remove "${missing[@]}" || die "could not install ${missing[*]}"
}

# need_conda PACKAGE [=VERSION]: installs it from conda-forge under $cache_dir/PACKAGE.
need_conda() {
    local prefix=$cache_dir/$1
    [[ ! -e $prefix/.complete ]] || return 0
    have micromamba || die "$1 comes from conda-forge, and micromamba is missing.
Install micromamba (see the Mamba project's installation guide), put it on PATH and run this command again."
    say "installing $1 from conda-forge into $prefix"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1${2:-}" >&2 ||
        die "could not install $1 from conda-forge"
    touch "$prefix/.complete"
}

# need_debian_source PACKAGE: unpacks its source under $cache_dir/PACKAGE, for a library that Debian has no archive of.
need_debian_source() {
    local folder=$cache_dir/$1 apt
    [[ ! -e $folder/.complete ]] || return 0
    say "fetching the source of $1 from Debian into $folder"
    rm -rf "$folder"
    mkdir -p "$folder/apt/lists/partial"
    apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$folder/apt/list" -o Dir::Etc::SourceParts=/dev/null
        -o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
    # shellcheck disable=SC2016  # These are apt's variables.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Label: Debian' 'Identifier: Packages' |
        sort -u >"$folder/apt/list"
    (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" source --download-only "$1" &&
        tar -xf ./*.orig.tar.* -C .. --strip-components=1) >&2 || die "could not fetch the source of $1"
    rm -rf "$folder/apt"
    touch "$folder/.complete"
}
