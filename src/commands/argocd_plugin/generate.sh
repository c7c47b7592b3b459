#!/usr/bin/env bash
# Argo CD runs this in an Application's source. It renders that as Argo CD would, and converts the result.
#   generate.sh IMAGE
set -euo pipefail
image=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "webhook-init: $*" >&2
  exit 1
}

# Sets `items` to an array parameter, which Argo CD passes as PARAM_NAME_0, PARAM_NAME_1 and so on.
read_array() {
  local variable
  items=()
  while variable=$1_${#items[@]} && [[ -v $variable ]]; do items+=("${!variable}"); done
}

# An ignored parameter would deploy the chart with its default values.
check_parameters() {
  local variable
  for variable in "${!PARAM_@}"; do
    [[ $variable =~ ^PARAM_(RELEASENAME|VALUES|CONVERTVALUES|(VALUEFILES|CONVERTFLAGS)_[0-9]+)$ ]] ||
      fail "the plugin has no parameter like ${variable#PARAM_}. It takes releaseName, values and convertValues" \
        "as a string, and valueFiles and convertFlags as an array"
  done
}

fetch_dependencies() {
  local list name repository
  list=$(helm dependency list --max-col-width=1000 .)
  grep -Eq 'missing[[:space:]]*$' <<<"$list" || return 0
  while read -r name repository; do
    helm repo add --force-update "$name" "$repository"
  done < <(sed -En 's|^([^[:space:]]+).*(https?://[^[:space:]]+).*|\1 \2|p' <<<"$list")
  helm dependency build .
}

render_chart() {
  local file values=() repository
  export HELM_CACHE_HOME=$scratch/helm HELM_CONFIG_HOME=$scratch/helm
  # The sidecar also holds the sources of other Applications.
  repository=$(pwd -P)
  repository=${repository%"$(realpath --canonicalize-missing --no-symlinks "/${ARGOCD_APP_SOURCE_PATH:-}")"}
  read_array PARAM_VALUEFILES
  for file in "${items[@]}"; do
    [[ -f $file && $(realpath -- "$file") == "$repository"/* ]] || fail "the repository has no file $file"
    values+=(--values "$(realpath -- "$file")")
  done
  printf '%s\n' "${PARAM_VALUES:-}" >"$scratch/values.yaml"
  fetch_dependencies >&2
  # Some charts render their Certificates only where they see cert-manager's API.
  helm template --name-template="${PARAM_RELEASENAME:-${ARGOCD_APP_NAME#*_}}" . --include-crds \
    --namespace="$ARGOCD_APP_NAMESPACE" --kube-version="$KUBE_VERSION" --api-versions="$KUBE_API_VERSIONS" \
    --api-versions=cert-manager.io/v1{,/Certificate,/Issuer} "${values[@]}" --values "$scratch/values.yaml"
}

check_parameters
read_array PARAM_CONVERTFLAGS
flags=("${items[@]}")
for flag in "${flags[@]}"; do
  # The others read or write the sidecar's files.
  case ${flag%%=*} in
    --self-signed | --server-only | --validating | --mutating | --crd | --apiservice | --no-other-targets) ;;
    --image-pull-secret | --schedule | --no-restart | --policies) ;;
    *) fail "convertFlags cannot have '$flag'. Write each item as --flag=value, and put values in convertValues" ;;
  esac
done
[[ -z ${ARGOCD_APP_NAMESPACE:-} ]] || flags+=(--namespace="$ARGOCD_APP_NAMESPACE")
printf '%s\n' "${PARAM_CONVERTVALUES:-}" >"$scratch/convertValues"

input=$scratch/manifests
if [[ -f Chart.yaml ]]; then
  render_chart >"$input"
elif [[ -f kustomization.yaml || -f kustomization.yml || -f Kustomization ]]; then
  kustomize build . >"$input"
else
  input=.
fi
"${BASH_SOURCE[0]%/*}/webhook-init" convert --image="$image" --kube-version="$KUBE_VERSION" \
  --api-versions="$KUBE_API_VERSIONS" --values="$scratch/convertValues" --log-level=warning "${flags[@]}" "$input"
