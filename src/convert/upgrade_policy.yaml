# Patches cannot reach a webhook that they do not name. So that a later version of the project never brings one
# that stays broken in silence, this policy fails that deploy. Its CEL is that of Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ${NAME}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources:
          [validatingwebhookconfigurations, mutatingwebhookconfigurations, customresourcedefinitions, apiservices]
  matchConditions:
    # The patches label what they reach, which a CRD in a chart's crds/ directory is not.
    - name: this-revision
      expression: |-
        [object.metadata.?labels[?'webhook-init/conversion-revision'].orValue('')].exists(revision,
          revision == 'r${REVISION}' || revision == '' && request.kind.kind == 'CustomResourceDefinition' &&
            object.metadata.?annotations[?'cert-manager.io/inject-ca-from'].orValue('') in ${CERTIFICATES})
    - name: not-webhook-init
      expression: "!request.?options.?fieldManager.orValue('').startsWith('webhook-init')"
  variables:
    # `convert` puts four before these: hosts, crds, namespaceLabels and podLabels.
    - name: isPatched
      expression: object.metadata.?labels[?'webhook-init/conversion-revision'].hasValue()
    # Each kind in the shape of a webhook.
    - name: webhooks
      expression: |-
        [dyn(object)].map(o,
          request.kind.kind == 'APIService' ? [dyn({'name': dyn(o.metadata.name), 'clientConfig': dyn(o.spec)})] :
          o.?spec.?conversion.?webhook.?clientConfig.hasValue() ?
            [dyn({'name': o.metadata.name, 'clientConfig': o.spec.conversion.webhook.clientConfig})] :
          o.?webhooks.orValue([]))[0].filter(w, w.clientConfig.?service.?name.hasValue() || has(w.clientConfig.url))
    # The keep policy has filled what it can. No certificate is as short as this.
    - name: unfilled
      expression: |-
        variables.webhooks.filter(w, variables.isPatched && size(w.clientConfig.?caBundle.orValue('')) <= 400)
    - name: unknownHosts
      expression: |-
        variables.unfilled.filter(w, !([w.clientConfig].map(c, has(c.url) ? url(c.url).getHostname().lowerAscii() :
          c.service.name + '.' + c.service.namespace + '.svc')[0] in variables.hosts)).map(w, string(w.name))
    # An empty one shows only in the fields that a server-side apply owns.
    - name: placeholders
      expression: |-
        variables.unfilled.filter(w, has(w.clientConfig.caBundle) ||
          dyn(object).metadata.?managedFields.orValue([]).exists(m, m.operation == 'Apply' &&
            !m.manager.startsWith('webhook-init') &&
            m.?fieldsV1[?'f:webhooks'][?('k:{"name":"' + w.name + '"}')][?'f:clientConfig']
              .or(m.?fieldsV1[?'f:spec'][?'f:conversion'][?'f:webhook'][?'f:clientConfig'])
              .or(m.?fieldsV1[?'f:spec'])[?'f:caBundle'].hasValue())).map(w, string(w.name))
    - name: blocking
      expression: |-
        variables.webhooks.filter(w, w.?failurePolicy.orValue('') == 'Fail' &&
          !w.?matchConditions.orValue([]).exists(c, c.name == 'not-webhook-init') &&
          w.?rules.orValue([]).exists(r, r.operations.exists(o, o in ['CREATE', '*']) &&
            r.?scope.orValue('') != 'Cluster' && r.apiVersions.exists(v, v in ['v1', '*']) &&
            [['', 'pods'], ['batch', 'jobs']].exists(ours,
              r.apiGroups.exists(g, g in [ours[0], '*']) &&
              r.resources.exists(name, name in [ours[1], ours[1] + '/*', '*', '*/*']))) &&
          [[w.namespaceSelector, dyn(variables.namespaceLabels)], [w.objectSelector, dyn(variables.podLabels)]].all(s,
            s[0].?matchLabels.orValue({}).all(key, key in s[1] && s[1][key] == s[0].matchLabels[key]) &&
            s[0].?matchExpressions.orValue([]).all(e,
              (e.key in s[1] && (!has(e.values) || s[1][e.key] in e.values)) == (e.operator in ['In', 'Exists']))))
          .map(w, string(w.name))
  validations:
    - expression: |-
        variables.isPatched || request.name in variables.crds ||
          variables.webhooks.all(w, size(w.clientConfig.?caBundle.orValue('')) > 400)
      messageExpression: >-
        request.name + ' is a new CRD that no patch reaches. Run webhook-init convert on this version'
    - expression: size(variables.unknownHosts) == 0
      messageExpression: >-
        variables.unknownHosts[0] + ' calls a Service that no converted Certificate names. ' +
        'Run webhook-init convert on this version'
    - expression: size(variables.placeholders) == 0
      messageExpression: >-
        variables.placeholders[0] + ' has a placeholder for its caBundle, which every sync would restore. ' +
        'Run webhook-init convert on this version'
    - expression: size(variables.blocking) == 0
      messageExpression: >-
        variables.blocking[0] + ' would refuse the pods that fill its caBundle. ' +
        'Run webhook-init convert on this version'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ${NAME}
spec:
  policyName: ${NAME}
  validationActions: [Deny]
