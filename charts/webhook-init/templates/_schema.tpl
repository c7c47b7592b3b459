{{/*
Helm checks only the `webhook-init` block against values.schema.json, and hides that file from templates. So this checks
a second webhook's values against its copy in files/. Takes name, value, schema and definitions.
*/}}
{{- define "webhook-init.private.validate" -}}
{{- $schema := .schema -}}
{{- with get $schema "$ref" }}{{ $schema = get $.definitions (base .) }}{{ end -}}
{{- $types := dict "map" "object" "slice" "array" "string" "string" "bool" "boolean" "invalid" "null" -}}
{{- $type := get $types (kindOf .value) | default (regexMatch "^-?[0-9]+$" (toJson .value) | ternary "integer" "number") -}}
{{- $allowed := kindIs "string" $schema.type | ternary (list $schema.type) ($schema.type | default (list $type)) -}}
{{- $problem := "" -}}
{{- if not (or (has $type $allowed) (and (eq $type "integer") (has "number" $allowed))) -}}
  {{- $problem = printf "must be of the type %s" (without $allowed "null" | join " or ") -}}
{{- else if and $schema.enum (ne $type "null") (not (has .value $schema.enum)) -}}
  {{- $problem = printf "must be one of %s" (compact $schema.enum | join ", ") -}}
{{- else if eq $type "string" -}}
  {{- if not (regexMatch ($schema.pattern | default "") .value) }}{{ $problem = printf "must match %s" $schema.pattern }}{{ end -}}
  {{- if lt (len .value) (int $schema.minLength) }}{{ $problem = "must not be empty" }}{{ end -}}
{{- else if eq $type "integer" -}}
  {{- if and (hasKey $schema "minimum") (lt (int .value) (int $schema.minimum)) }}{{ $problem = printf "must be at least %v" $schema.minimum }}{{ end -}}
  {{- if and (hasKey $schema "maximum") (gt (int .value) (int $schema.maximum)) }}{{ $problem = printf "must be at most %v" $schema.maximum }}{{ end -}}
{{- end -}}
{{- with $problem -}}
  {{- fail (printf "webhook-init: in the second webhook's values, %s %s, and is %s" $.name . (toJson $.value)) -}}
{{- end -}}
{{- if and (eq $type "array") $schema.items -}}
  {{- range .value -}}
    {{- include "webhook-init.private.validate" (dict "name" (print "an item of " $.name) "value" . "schema" $schema.items "definitions" $.definitions) -}}
  {{- end -}}
{{- else if eq $type "object" -}}
  {{- range $key, $value := .value -}}
    {{- $name := list $.name $key | compact | join "." -}}
    {{- $field := get ($schema.properties | default dict) $key | default $schema.additionalProperties -}}
    {{- if kindIs "map" $field -}}
      {{- include "webhook-init.private.validate" (dict "name" $name "value" $value "schema" $field "definitions" $.definitions) -}}
    {{- else if hasKey $schema "additionalProperties" -}}
      {{- fail (printf "webhook-init: the second webhook's values have %s, which is no value of the library" $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}
