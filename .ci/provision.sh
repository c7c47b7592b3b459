# shellcheck shell=bash
# Finds or installs what ./dev and .ci/run need. Sourced, with the repository as working directory.
# Only libraries and compilers go into the system; servers and downloads stay under $tools.

tools=${DEV_TOOLS:-$PWD/build/tools}
kubernetes_releases=${KUBERNETES_RELEASES:-https://dl.k8s.io/release}
helm_releases=${HELM_RELEASES:-https://get.helm.sh}
default_kubernetes=1.34
helm4_version=4.2.0
helm3_version=3.19.0

# `boost` stands for the packages of a release that has Boost.URL.
# shellcheck disable=SC2034
{
  build_packages=(g++ meson ninja-build pkgconf boost libssl-dev zlib1g-dev libzstd-dev libfmt-dev
    libcli11-dev libyaml-dev doctest-dev)
  python_packages=(python3-pytest python3-yaml python3-cryptography)
  test_packages=("${python_packages[@]}" python3-pytest-xdist openssl curl git)
  node_packages=(buildah netavark containernetworking-plugins iproute2 iptables conntrack busybox-static dnsmasq-base)
  cross_packages=(git buildah netavark debootstrap debian-archive-keyring qemu-user)
}

PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$tools/conda/bin:$PATH:$tools/bin:/usr/sbin:/sbin

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() {
  local program
  for program; do command -v "$program" >/dev/null || return 1; done
}

# Debian's Python modules are for Debian's interpreter, which may not be first on PATH.
if has apt-get; then python=${PYTHON:-/usr/bin/python3}; else python=${PYTHON:-python3}; fi
export PYTHON=$python

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "run this as root, then try again: $*"
  fi
}

update_package_lists() {
  [[ -n ${lists_updated:-} ]] || as_root apt-get update -qq
  lists_updated=yes
}

is_installed() { dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null; }

boost_packages() {
  local url
  url=$(apt-cache pkgnames libboost-url1. | grep -- '-dev$' | sort -V | sed -n 1p) ||
    fail "this release has no Boost 1.81 or later; use Debian 12, Ubuntu 24.04 or a later one"
  echo "$url ${url/url/json}"
}

install_packages() {
  local options=(--no-install-recommends "$@") plan conflicts
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove "${options[@]}" >/dev/null && return
  # apt's refusal names no package, but its plan does.
  plan=$(LC_ALL=C apt-get install --simulate "${options[@]}" 2>&1) || fail "apt cannot install $*:"$'\n'"$plan"
  conflicts=$(sed -nE 's/^(Remv|Purg) ([^ ]+).*/\2/p' <<<"$plan")
  [[ -n $conflicts ]] || fail "apt could not install $*; its message is above"
  fail "installing $* would remove these packages, so nothing was changed: ${conflicts//$'\n'/ }." \
    "Remove them yourself if you can spare them, or run this in a container."
}

need_packages() {
  if ! has apt-get; then
    say "This is not Debian or Ubuntu. If a step fails, install your system's equivalents of: $*"
    return
  fi
  local package missing=() boost
  for package; do
    is_installed "${package/#boost/libboost-url1.*-dev}" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt: ${missing[*]}"
  update_package_lists
  if [[ " ${missing[*]} " == *" boost "* ]]; then
    boost=$(boost_packages)
    read -ra missing <<<"${missing[*]/#boost/$boost}"
  fi
  install_packages "${missing[@]}"
}

need_build_packages() {
  need_packages "${build_packages[@]}"
  # Ubuntu 26.04's static OpenSSL needs this, but does not depend on it.
  if [[ $(pkgconf --static --libs libcrypto 2>/dev/null) == *jitterentropy* ]]; then need_packages libjitterentropy3-dev; fi
}

# A minimal machine may have curl and trust nobody.
need_downloads() {
  if has apt-get; then need_packages ca-certificates; fi
  need_program curl curl
}

# need_program PROGRAM PACKAGE: any copy of the program will do.
need_program() { has "$1" || need_packages "$2"; }

# need_server PROGRAM PACKAGE: unpacks the package, because installing it would start a system service.
need_server() {
  has "$1" && return
  has apt-get || fail "install $1 and put it on PATH"
  say "Unpacking the package $2 into $tools"
  local directory=$tools/$2
  rm -rf "$directory"
  mkdir -p "$directory" "$tools/bin"
  (cd "$directory" && apt-get download -qq "$2" 2>/dev/null) || {
    update_package_lists
    (cd "$directory" && apt-get download -qq "$2")
  }
  dpkg-deb --extract "$directory"/*.deb "$directory"
  ln -sf "$directory"/usr/bin/* "$tools/bin"
}

# from_conda_forge PACKAGES DIRECTORY PROGRAM...: links only these, as an environment may bring its own Python.
from_conda_forge() {
  local package=$1 directory=$2 environment=$tools/conda/${1//[= ]/-} program packages
  read -ra packages <<<"$package"
  shift 2
  if [[ ! -x $environment/bin/$1 ]]; then
    say "Installing $package from conda-forge into $tools"
    micromamba create --yes --quiet --prefix "$environment" --override-channels -c conda-forge "${packages[@]}" >&2
  fi
  mkdir -p "$directory"
  for program; do ln -sf "$environment/bin/$program" "$directory/"; done
}

# download URL CHECKSUM_URL FILE: the file appears only if its SHA-256 matches.
download() {
  local expected actual
  need_downloads
  say "Downloading $1"
  expected=$(curl -fsSL --retry 3 "$2") || fail "cannot download $2"
  curl -fsSL --retry 3 --create-dirs -o "$3.part" "$1" || fail "cannot download $1"
  actual=$(sha256sum <"$3.part")
  if [[ ${actual%% *} != "${expected%% *}" ]]; then
    rm "$3.part"
    fail "the checksum of $1 is ${actual%% *}, but $2 says ${expected%% *}"
  fi
  chmod +x "$3.part"
  mv "$3.part" "$3"
}

architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
  esac
}

download_kubernetes() {
  local version=v$1 directory=$2 program url
  shift 2
  need_downloads
  if [[ $version != v*.*.* ]]; then
    url=$kubernetes_releases/stable-${version#v}.txt
    version=$(curl -fsSL --retry 3 "$url") ||
      fail "cannot download $url; put $* on PATH or in KUBEBUILDER_ASSETS, or install micromamba"
  fi
  for program; do
    url=$kubernetes_releases/$version/bin/linux/$(architecture)/$program
    [[ -x $directory/$program ]] || download "$url" "$url.sha256" "$directory/$program"
  done
}

# need_kubernetes VERSION kube-apiserver [PROGRAM...]: with an empty version, any that is at hand will do.
need_kubernetes() {
  local wanted=${1#v}
  shift
  [[ $wanted =~ ^(1\.[0-9]+(\.[0-9]+)?)?$ ]] || fail "'$wanted' is not a Kubernetes version such as 1.31 or 1.31.2"
  if has "$@" && [[ -z $wanted || $(kube-apiserver --version) =~ v$wanted([^0-9]|$) ]]; then return; fi

  local version=${wanted:-$default_kubernetes}
  local directory=$tools/kubernetes-$version
  if ! PATH=$directory has "$@"; then
    if has micromamba; then
      from_conda_forge "kubernetes-server=$version" "$directory" "$@"
    else
      download_kubernetes "$version" "$directory" "$@"
    fi
  fi
  PATH=$directory:$PATH
  export KUBEBUILDER_ASSETS=$directory
}

# Debian 13's only recommends netavark, and fails without it.
need_buildah() { has buildah || need_packages buildah netavark; }

# From Debian 13 it has a package of its own.
need_promtool() {
  if apt-cache show promtool >/dev/null 2>&1; then need_server promtool promtool; else need_server promtool prometheus; fi
}

need_control_plane() {
  need_server etcd etcd-server
  need_kubernetes "${1:-}" kube-apiserver
}

need_node() {
  need_packages "${node_packages[@]}"
  need_program runc runc
  need_server containerd containerd
  need_kubernetes "${1:-}" kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet
  need_kubectl
}

need_kubectl() {
  has kubectl && return
  if has micromamba; then
    from_conda_forge "kubernetes-client=$default_kubernetes" "$tools/bin" kubectl
  else
    download_kubernetes "$default_kubernetes" "$tools/bin" kubectl
  fi
}

# need_helm VERSION: provides it as helm3 or helm4.
need_helm() {
  local name=helm${1%%.*} directory=$tools/helm-$1 url
  has "$name" && return
  mkdir -p "$tools/bin"
  if has helm && [[ $(helm version --short) == "v${1%%.*}."* ]]; then
    directory=$(dirname "$(command -v helm)")
  elif has micromamba; then
    from_conda_forge "kubernetes-helm=$1" "$directory" helm
  else
    url=$helm_releases/helm-v$1-linux-$(architecture).tar.gz
    download "$url" "$url.sha256sum" "$directory/helm.tar.gz"
    tar -xzf "$directory/helm.tar.gz" -C "$directory" --strip-components=1
  fi
  ln -sf "$directory/helm" "$tools/bin/$name"
}

need_helm4() { need_helm "$helm4_version"; }

need_helms() {
  need_helm4
  need_helm "$helm3_version"
}

# need_conda PACKAGE [PROGRAM...]: a pinned package always comes from conda-forge, so that all machines agree.
need_conda() {
  local package=$1 programs=("${@:2}")
  ((${#programs[@]})) || programs=("${package%=*}")
  [[ $package != *=* ]] && has "${programs[@]}" && return
  has micromamba || fail "install micromamba, which this needs in order to get $package from conda-forge"
  from_conda_forge "$package" "$tools/conda/bin" "${programs[@]}"
}

need_linters() {
  # The second package has the headers that clang-tidy needs.
  need_conda "clang-tools=22 clang-22" clang-format clang-tidy
  local package
  for package in shellcheck=0.9 mypy=1.9 ruff=0.16 actionlint=1.7; do need_conda "$package"; done
}

need_release_tests() {
  need_helm4
  need_conda syft
  need_conda cosign=3
  need_server docker-registry docker-registry
}
