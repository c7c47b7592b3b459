# shellcheck shell=bash
# ./dev release. Sourced by ./dev, after provision.sh. CONTRIBUTING.md describes the files and the variables.

release_files=${RELEASE_DIRECTORY:-$PWD/build/dist}
read -ra release_architectures <<<"${ARCHITECTURES:-amd64 arm64}"
release_version=$(sed -n "s/^  version: '\([0-9].*\)',$/\1/p" meson.build)
# Both exist only in buildah's own store.
release_list=localhost/webhook-init-release:$release_version
release_image() { echo "$release_list-$1"; }

check_versions() {
  local file tag=${1:-v$release_version}
  [[ $tag == "v$release_version" ]] || fail "the tag is $tag, but meson.build has the version $release_version"
  for file in charts/webhook-init/Chart.yaml charts/helm-plugin/plugin.yaml; do
    grep -qxF "version: $release_version" "$file" ||
      fail "$file does not have the version $release_version, as meson.build does"
  done
}

# The same files give the same archive, whoever packs them and when.
pack() {
  tar --create --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --mtime="@$SOURCE_DATE_EPOCH" \
    --directory "$1" "$2" | gzip --no-name --best
}

# build_for ARCHITECTURE SCRATCH: the image, and an archive and an SBOM of what it holds.
build_for() {
  local name=webhook-init-$release_version-linux-$1 image
  image=$(release_image "$1")
  say "Building the image for $1"
  buildah build --platform "linux/$1" --timestamp "$SOURCE_DATE_EPOCH" --network host --tag "$image" \
    --build-arg "BUILDPLATFORM=linux/$(architecture)" --build-arg "VERSION=$release_version" \
    --build-arg "REVISION=$(commit)" --build-arg "SOURCE=${SOURCE_URL:-}" \
    ${BASE_IMAGE:+--pull-never --build-arg "BASE=$BASE_IMAGE"} . >&2
  buildah manifest add "$release_list" "$image" >/dev/null

  rm -f "$2/image.tar"
  buildah push --quiet "$image" "docker-archive:$2/image.tar"
  SYFT_CHECK_FOR_APP_UPDATE=false syft scan --quiet "docker-archive:$2/image.tar" --source-name webhook-init \
    --source-version "$release_version" --output spdx-json |
    python3 .ci/sbom_licenses.py >"$release_files/$name.spdx.json"

  mkdir "$2/$name"
  tar --extract --to-stdout --file "$2/image.tar" --wildcards '*.tar' |
    tar --extract --ignore-zeros --directory "$2/$name" webhook-init licenses
  cp -R charts/helm-plugin "$2/$name/"
  pack "$2" "$name" >"$release_files/$name.tar.gz"
}

# build_release [TAG]
build_release() {
  local architecture scratch
  need_packages git python3
  need_buildah
  need_helm4
  need_conda syft
  check_versions "${1:-}"
  [[ -z ${1:-} || $(commit) != *-dirty ]] || fail "the checkout has uncommitted changes, so it is not $1"
  SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) || fail "a release is built from a git checkout"
  export SOURCE_DATE_EPOCH
  mkdir -p "$release_files"
  rm -f "$release_files"/{webhook-init-*,SHA256SUMS}
  scratch=$(mktemp -d)
  # shellcheck disable=SC2064
  trap "rm -rf '$scratch'" EXIT

  buildah manifest rm "$release_list" >/dev/null 2>&1 || true
  buildah manifest create "$release_list" >/dev/null
  for architecture in "${release_architectures[@]}"; do build_for "$architecture" "$scratch"; done
  helm4 package charts/webhook-init --destination "$release_files" >/dev/null
  (cd "$release_files" && sha256sum webhook-init-* | tee SHA256SUMS >&2)
  say "The files are in $release_files"
}

# publish_release REGISTRY: pushes and signs what build_release made, and prints the image's digest.
publish_release() {
  local registry=${1:-} digest chart cosign_flags
  [[ -n $registry ]] || fail "name the registry, as in ./dev release publish registry.example.com/team"
  [[ -f $release_files/SHA256SUMS ]] || fail "there is no release in $release_files; run ./dev release first"
  need_helm4
  need_conda cosign=3
  read -ra cosign_flags <<<"${COSIGN_FLAGS:-}"
  (cd "$release_files" && sha256sum --check --quiet SHA256SUMS)

  [[ -n ${ALLOW_DIRTY:-} || $(buildah inspect --format '{{index .OCIv1.Config.Labels "org.opencontainers.image.revision"}}' \
    "$(release_image "${release_architectures[0]}")") != *-dirty ]] ||
    fail "this release was built from uncommitted changes; commit them and build it again"

  buildah manifest push --quiet --all --digestfile "$release_files/image-digest" "$release_list" \
    "docker://$registry/webhook-init:$release_version" >&2
  digest=$(<"$release_files/image-digest")
  rm "$release_files/image-digest"
  chart=$(helm4 push "$release_files/webhook-init-$release_version.tgz" "oci://$registry/charts" 2>&1) || fail "$chart"
  cosign sign --yes "${cosign_flags[@]}" "$registry/webhook-init@$digest" >&2
  cosign sign --yes "${cosign_flags[@]}" "$registry/charts/webhook-init@$(grep -o 'sha256:[0-9a-f]*' <<<"$chart")" >&2
  echo "$digest"
}
