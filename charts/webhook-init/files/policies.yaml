# The admission policies. The chart and `webhook-init policies` are both made from this file. Each adds the names,
# the objects to match and the bindings, and turns `inputs` into the first variables. The inputs are written as
# JSON, so text in them stays text in CEL.

keep:
  kind: MutatingAdmissionPolicy
  operations: [UPDATE]
  inputs:
    # The names in the certificate.
    hosts: []
  spec: &keep
    # Nobody's write may fail because of these two.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    matchConditions:
      # Another installation's guard would refuse its own write if our caBundle changed in it.
      - name: not-webhook-init
        expression: "!request.?options.?fieldManager.orValue('').startsWith('webhook-init')"
    variables:
      - name: stored
        expression: "''"
      # The clientConfigs of the new object, and those of the old one.
      - &clientConfigs
        name: clientConfigs
        expression: |-
          [dyn(object), dyn(oldObject)].map(o,
            o == null ? [] :
            request.kind.kind == 'APIService' ? [o.spec] :
            o.?spec.?conversion.?webhook.?clientConfig.hasValue() ? [o.spec.conversion.webhook.clientConfig] :
            o.?webhooks.orValue([]).map(w, w.clientConfig))
      # For each of those, the name that the API server verifies.
      - &calls
        name: calls
        expression: |-
          variables.clientConfigs.map(configs, configs.map(c,
            c.?service.?name.hasValue() ? c.service.name + '.' + c.service.namespace + '.svc' :
            isURL(c.?url.orValue('')) ? url(c.url).getHostname().lowerAscii() : ''))
      # And its webhook's name.
      - &names
        name: names
        expression: |-
          [dyn(object), dyn(oldObject)].map(o,
            o != null && has(o.webhooks) ? o.webhooks.map(w, string(w.name)) : [''])
      # CEL cannot decode base64, so it looks for each text as base64 spells it at each of the three alignments.
      - &marks
        name: marks
        expression: |-
          {
            '-BEGIN ': ['LUJFR0lOI', '1CRUdJTi', 'tQkVHSU4g'],
            '-BEGIN CERTIFICATE--':
              ['LUJFR0lOIENFUlRJRklDQVRFLS', '1CRUdJTiBDRVJUSUZJQ0FURS0t', 'tQkVHSU4gQ0VSVElGSUNBVEUtL'],
            'VATE KEY': ['VkFURSBLRV', 'ZBVEUgS0VZ', 'WQVRFIEtFW'],
            '\n-----BE': ['Ci0tLS0tQk', 'otLS0tLUJF', 'KLS0tLS1CR'],
            '\n-----EN': ['Ci0tLS0tRU', 'otLS0tLUVO', 'KLS0tLS1FT']
          }
      - &previous
        name: previous
        expression: |-
          variables.clientConfigs[1].transformList(i, c,
            variables.calls[1][i] in variables.hosts ? string(c.?caBundle.orValue('')) : '')
      # What may be copied: a bundle with a certificate that Go would find, and no other block or private key. No
      # certificate is as short as 400 characters. Repeats are skipped, to stay within CEL's cost limit.
      - &usable
        name: usable
        expression: |-
          [variables.previous + [variables.stored]].map(bundles,
            bundles.transformList(i, b, i == 0 || b != bundles[i - 1], b))[0].filter(b,
            size(b) > 400 &&
            (b.startsWith('LS0tLS1CRUdJTi') || variables.marks['\n-----BE'].exists(m, b.contains(m))) &&
            variables.marks['\n-----EN'].exists(m, b.contains(m)) &&
            [variables.marks['-BEGIN CERTIFICATE--']]
              .map(m, b.replace(m[0], '.').replace(m[1], '.').replace(m[2], '.'))
              .all(rest, (variables.marks['-BEGIN '] + variables.marks['VATE KEY']).all(m, !rest.contains(m))))
      # For each old clientConfig, its host if its bundle is usable.
      - &keptHosts
        name: keptHosts
        expression: "variables.previous.transformList(i, b, b in variables.usable ? string(variables.calls[1][i]) : '')"
      # A bundle never passes from one host to another, which may have moved to another Secret.
      - &byWebhook
        name: byWebhook
        expression: |-
          variables.keptHosts.transformMapEntry(i, host, host != '',
            {variables.names[1][i] + ' ' + host: variables.previous[i]})
      - &byHost
        name: byHost
        expression: |-
          variables.hosts.transformMapEntry(i, host, host in variables.keptHosts,
            {host: variables.previous[variables.keptHosts.indexOf(host)]})
      # Only what is empty or a placeholder is filled, so a revocation stands.
      - &empty
        name: empty
        expression: |-
          variables.clientConfigs[0].transformList(i, c,
            variables.calls[0][i] in variables.hosts && !c.?insecureSkipTLSVerify.orValue(false) &&
            (size(c.?caBundle.orValue('')) <= 400 || !variables.marks['-BEGIN '].exists(m, c.caBundle.contains(m))), i)
      # The old object comes first, whichever policy runs first: it has CAs that a lost Secret does not.
      - &bundles
        name: bundles
        expression: |-
          variables.empty.map(i,
            variables.byWebhook[?(variables.names[0][i] + ' ' + variables.calls[0][i])]
              .or(variables.byHost[?variables.calls[0][i]])
              .orValue(variables.stored in variables.usable ? variables.stored : ''))
      # etcd would refuse an object that grew too much.
      - &fits
        name: fits
        expression: |-
          variables.bundles.map(b, size(b)).sum() <= 400000 + variables.previous.map(b, size(b)).sum()
    mutations:
      - patchType: JSONPatch
        jsonPatch:
          expression: |-
            !variables.fits ? [] : variables.empty.transformList(n, i, variables.bundles[n] != '', JSONPatch{
              op: 'add',
              path: request.kind.kind == 'APIService' ? '/spec/caBundle' :
                request.kind.kind == 'CustomResourceDefinition' ? '/spec/conversion/webhook/clientConfig/caBundle' :
                '/webhooks/' + string(i) + '/clientConfig/caBundle',
              value: variables.bundles[n]})

keep-from-secret:
  kind: MutatingAdmissionPolicy
  operations: [CREATE, UPDATE]
  inputs:
    caKey: ca.crt
    hosts: []
    # The Secret counts only once webhook-init has written it. Otherwise another tool's CA would reach our targets,
    # and make that tool's Secret look like ours.
    weIssue: true
  spec:
    <<: *keep
    paramKind: {apiVersion: v1, kind: Secret}
    variables:
      # It must begin with BEGIN CERTIFICATE and the start of DER. A damaged certificate could still pass, and would
      # get an update of a CRD refused. One that can never fit would only use up the cost limit.
      - name: stored
        expression: |-
          [params.?data[?variables.caKey].orValue('')].map(pem,
            (!variables.weIssue || params.metadata.?annotations[?'webhook-init/format'].hasValue()) &&
            !(request.kind.kind == 'CustomResourceDefinition' && request.operation == 'UPDATE') &&
            ['Ck1JS', 'DQpNSU'].exists(der, pem.startsWith('LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t' + der)) &&
            size(pem) <= 400000 ? string(pem) : '')[0]
      - *clientConfigs
      - *calls
      - *names
      - *marks
      - *previous
      - *usable
      - *keptHosts
      - *byWebhook
      - *byHost
      - *empty
      - *bundles
      - *fits

# Its CEL is that of Kubernetes 1.30, which has no comprehensions with an index.
guard:
  kind: ValidatingAdmissionPolicy
  operations: [CREATE, UPDATE]
  inputs:
    adopts: false
    # KIND/NAME of the configurations from --apply and --markers, and the hosts that their webhooks call.
    applied: []
    appliedHosts: []
    # Those of --set-conversion.
    convertedCrds: []
    hosts: []
    # With cert-manager: NAMESPACE/NAME of our Certificate, and KIND/NAME of the issuers that it may use.
    injectCaFrom: ""
    issuers: []
    # Those of --expose.
    podLabels: {}
    secretAnnotations: []
    secretLabels: []
  spec:
    failurePolicy: Fail
    variables:
      - {name: kind, expression: request.kind.kind}
      - {name: after, expression: dyn(object)}
      - {name: before, expression: "oldObject == null ? dyn({}) : dyn(oldObject)"}
      - *clientConfigs
      - *calls
      - name: isApplied
        expression: variables.kind + '/' + request.name in variables.applied
      - name: callsUs
        expression: variables.calls[1].exists(host, host in variables.hosts)
      # The maps that are compared key by key, in the new object and in the old one. All else is compared whole, so
      # fields of later Kubernetes versions are covered too.
      - name: maps
        expression: |-
          [variables.after, variables.before].map(o, {
            '': o,
            'metadata.': o.?metadata.orValue({}),
            'metadata.labels.': o.?metadata.?labels.orValue({}),
            'metadata.annotations.': o.?metadata.?annotations.orValue({}),
            'spec.': o.?spec.orValue({}),
            'spec.template.': o.?spec.?template.orValue({}),
            'spec.template.metadata.': o.?spec.?template.?metadata.orValue({}),
            'spec.template.metadata.annotations.': o.?spec.?template.?metadata.?annotations.orValue({}),
            'spec.conversion.': o.?spec.?conversion.orValue({}),
            'spec.conversion.webhook.': o.?spec.?conversion.?webhook.orValue({}),
            'spec.conversion.webhook.clientConfig.': o.?spec.?conversion.?webhook.?clientConfig.orValue({})})
      # The paths that may change. One that ends in a dot or a slash is a prefix.
      - name: allowed
        expression: |-
          ['apiVersion', 'kind', 'status'] +
          ['name', 'namespace', 'uid', 'creationTimestamp', 'generation', 'resourceVersion', 'managedFields']
            .map(field, 'metadata.' + field) +
          (oldObject == null && variables.kind != 'ConfigMap' ? ['metadata.annotations.webhook-init/managed'] : []) +
          (oldObject == null && variables.kind == 'Secret' ? ['metadata.labels.', 'metadata.annotations.'] : []) +
          (variables.injectCaFrom != '' && variables.calls[0].exists(host, host in variables.hosts) &&
            variables.maps[0]['metadata.annotations.'][?'cert-manager.io/inject-ca-from'].orValue('') ==
              variables.injectCaFrom ? ['metadata.annotations.cert-manager.io/inject-ca-from'] : []) +
          (variables.isApplied ? ['webhooks', 'metadata.labels.', 'metadata.annotations.'] :
            variables.kind.endsWith('WebhookConfiguration') ? ['webhooks'] :
            variables.kind == 'CustomResourceDefinition' ? (
              request.name in variables.convertedCrds && variables.calls[0].exists(host, host in variables.hosts)
                ? ['spec.conversion.'] :
              variables.callsUs ? ['spec.conversion.webhook.clientConfig.caBundle'] : []) :
            variables.kind == 'APIService' ? (
              !variables.callsUs || variables.after.spec.?insecureSkipTLSVerify.orValue(false) ? [] :
              ['spec.caBundle', 'spec.insecureSkipTLSVerify']) :
            request.kind.group == 'apps' ? [
              'spec.template.metadata.annotations.webhook-init/',
              'metadata.annotations.deprecated.daemonset.template.generation'] :
            variables.kind == 'Pod' ? ['metadata.annotations.webhook-init/'] :
            variables.kind == 'ConfigMap' ? ['data'] + (
              oldObject == null &&
                variables.maps[0]['metadata.labels.'][?'app.kubernetes.io/managed-by'].orValue('') == 'webhook-init'
              ? ['metadata.labels.app.kubernetes.io/managed-by'] : []) :
            variables.kind == 'Secret' ?
              ['data', 'type', 'metadata.annotations.webhook-init/', 'metadata.labels.app.kubernetes.io/managed-by'] +
              variables.secretLabels.map(key, 'metadata.labels.' + key) +
              variables.secretAnnotations.map(key, 'metadata.annotations.' + key) +
              variables.maps[1]['metadata.annotations.']
                .filter(key, variables.adopts && !(key in variables.maps[0]['metadata.annotations.']))
                .map(key, 'metadata.annotations.' + key) :
            variables.kind == 'Service' && oldObject != null ? ['spec.selector', 'spec.ports'] :
            ['spec.'])
      - name: refused
        expression: |-
          variables.maps[0].map(prefix, [[variables.maps[0][prefix], variables.maps[1][prefix]]].map(m,
            (m[0].filter(k, !(prefix + k + '.' in variables.maps[0]) && (!(k in m[1]) || m[0][k] != m[1][k])) +
              m[1].filter(k, !(prefix + k + '.' in variables.maps[0]) && !(k in m[0])))
            .map(k, prefix + k)
            .filter(path, !variables.allowed.exists(a,
              a.endsWith('.') || a.endsWith('/') ? path.startsWith(a) : path == a))
            .join(', '))[0]).filter(paths, paths != '')
      - name: digits
        expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]"
      - name: count
        expression: size(variables.calls[0])
    validations:
      - expression: size(variables.refused) == 0
        messageExpression: >-
          "webhook-init's account may not change " + variables.refused.join(', ')
        reason: Forbidden
      - expression: |-
          oldObject != null || variables.isApplied ||
            variables.kind in ['Secret', 'ConfigMap', 'Service', 'NetworkPolicy', 'Certificate', 'Issuer']
        message: webhook-init's account may not create this object
        reason: Forbidden
      # Three hexadecimal digits count through the webhooks.
      - expression: |-
          !variables.kind.endsWith('WebhookConfiguration') || variables.isApplied ||
          variables.count == size(variables.calls[1]) && variables.count <= 4096 &&
          variables.digits.all(x, x * 256 >= variables.count ||
            variables.digits.all(y, x * 256 + y * 16 >= variables.count ||
              variables.digits.map(z, x * 256 + y * 16 + z).all(i, i >= variables.count || [
                [variables.after.webhooks[i], variables.before.webhooks[i], dyn('clientConfig')],
                [variables.after.webhooks[i].clientConfig, variables.before.webhooks[i].clientConfig,
                  dyn(variables.calls[1][i] in variables.hosts ? 'caBundle' : '')]
              ].all(m, m[0].all(k, k == m[2] || k in m[1] && m[0][k] == m[1][k]) &&
                m[1].all(k, k == m[2] || k in m[0])))))
        message: >-
          webhook-init's account may change only the caBundle of the webhooks that call the Services and hosts in
          this policy
        reason: Forbidden
      - expression: "!variables.isApplied || variables.calls[0].all(host, host in variables.appliedHosts)"
        message: webhook-init's account may not point a webhook at another server
        reason: Forbidden
      # As a kubernetes.io/service-account-token, it would be filled with any account's token.
      - expression: |-
          variables.kind != 'Secret' || oldObject != null || variables.after.type in ['kubernetes.io/tls', 'Opaque']
        message: webhook-init's account may create only a Secret of type kubernetes.io/tls or Opaque
        reason: Forbidden
      - expression: |-
          variables.kind != 'ConfigMap' || variables.before.?data.orValue({}).all(key,
            key in variables.after.?data.orValue({}) && variables.after.data[key] == variables.before.data[key])
        message: webhook-init's account may only add to the list of revoked CAs
        reason: Forbidden
      - expression: |-
          variables.kind == 'Service' ?
            variables.after.spec.?selector.orValue({}) == variables.podLabels &&
            (oldObject != null || variables.after.spec.type == 'ClusterIP' && !has(variables.after.spec.externalIPs)) :
          variables.kind != 'NetworkPolicy' ||
            variables.after.spec.podSelector == {'matchLabels': variables.podLabels} &&
            variables.after.spec.policyTypes == ['Ingress']
        message: webhook-init's account may expose only the pods that --expose selects
        reason: Forbidden
      - expression: |-
          request.kind.group != 'cert-manager.io' || [variables.after.spec].all(spec,
            variables.kind == 'Issuer' ? spec in [dyn({'selfSigned': {}}), dyn({'ca': {'secretName': request.name}})] :
            spec.secretName == request.name &&
            spec.issuerRef.?kind.orValue('Issuer') + '/' + spec.issuerRef.name in variables.issuers &&
            (!spec.?isCA.orValue(false) || request.namespace + '/' + request.name != variables.injectCaFrom) &&
            ['dnsNames', 'ipAddresses', 'uris', 'emailAddresses'].all(field, spec[?field].orValue([]).all(name,
              name in variables.hosts || name in variables.maps[1]['spec.'][?field].orValue([]))))
        message: webhook-init's account may request only its own certificate from cert-manager
        reason: Forbidden
