# Webhooks and policies. The format is that of requests.yaml. WEBHOOK and BUNDLE stand for the test's own
# webhook, whose answer depends on its path: see admission.rs.
shared:
  - &maps /api/v1/namespaces/admission/configmaps
  - &probe /api/v1/namespaces/admission/configmaps?dryRun=All
  - &mutating /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
  - &validating /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
  - &policies /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
  - &bindings /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
  - &here {matchLabels: {kubernetes.io/metadata.name: admission}}
  - &writes {operations: [CREATE, UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}
  - &hook {admissionReviewVersions: [v1], sideEffects: None, namespaceSelector: *here, rules: [*writes]}
  - &deny {url: WEBHOOK/deny, caBundle: BUNDLE}
  - &record {url: WEBHOOK/record, caBundle: BUNDLE}

steps:
  - [POST, /api/v1/namespaces, 201, {metadata: {name: admission}}]
  - [POST, /api/v1/namespaces, 201, {metadata: {name: unwatched}}]

  # Conversion: v1 has `size`, and v2 calls it `length`.
  - - POST
    - /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    - 201
    - metadata: {name: ropes.admission.example.com}
      spec:
        group: admission.example.com
        scope: Namespaced
        names: {kind: Rope, plural: ropes}
        conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: WEBHOOK/convert, caBundle: BUNDLE}}}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
          - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {length: {type: integer}}}}}
  - [await, &ropes /apis/admission.example.com/v2/namespaces/admission/ropes, 200]
  - [POST, *ropes, 201, {apiVersion: admission.example.com/v2, kind: Rope, metadata: {name: a}, length: 3}]
  - [GET, /apis/admission.example.com/v1/namespaces/admission/ropes/a, 200]
  - [merge, /apis/admission.example.com/v2/namespaces/admission/ropes/a, 200, {length: 4}]
  - [GET, *ropes, 200]
  - [POST, *ropes, 500, {apiVersion: admission.example.com/v2, kind: Rope, metadata: {name: b}, length: -1}]

  # Mutating webhooks
  - - POST
    - *mutating
    - 201
    - metadata: {name: admission}
      webhooks:
        - {<<: *hook, name: count.example.com, clientConfig: {url: WEBHOOK/count, caBundle: BUNDLE}, reinvocationPolicy: IfNeeded, objectSelector: &counted {matchLabels: {count: "yes"}}}
        - {<<: *hook, name: label.example.com, clientConfig: &label {url: WEBHOOK/label, caBundle: BUNDLE}, objectSelector: *counted}
        - {<<: *hook, name: unfit.example.com, clientConfig: {url: WEBHOOK/unfit, caBundle: BUNDLE}, objectSelector: {matchLabels: {unfit: "yes"}}, failurePolicy: Ignore}
        - {<<: *hook, name: deny.example.com, clientConfig: *deny, objectSelector: {matchLabels: {deny: early}}}
        - {<<: *hook, name: ropes.example.com, clientConfig: *label, rules: [{<<: *writes, apiGroups: [admission.example.com], resources: [ropes]}]}
  - [until, *probe, 400, {metadata: {name: a, labels: {deny: early}}}]
  - [POST, /api/v1/namespaces/unwatched/configmaps, 201, {metadata: {name: a, labels: {deny: early}}}]
  - [POST, *maps, 201, {metadata: {name: a, labels: {count: "yes"}}}]
  - [apply, &map /api/v1/namespaces/admission/configmaps/a, 200, {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}]
  - [POST, *maps, 500, {metadata: {name: b, labels: {unfit: "yes"}}}]
  - [POST, *ropes, 201, {apiVersion: admission.example.com/v2, kind: Rope, metadata: {name: c, labels: {a: b}}, length: 3}]

  # Validating webhooks
  - - POST
    - *validating
    - 201
    - metadata: {name: admission}
      webhooks:
        - {<<: *hook, name: deny.example.com, clientConfig: *deny, objectSelector: {matchLabels: {deny: late}}}
        - {<<: *hook, name: invalid.example.com, clientConfig: {url: WEBHOOK/invalid, caBundle: BUNDLE}, matchConditions: [{name: a, expression: "object.metadata.name == 'invalid'"}]}
        - {<<: *hook, name: failing.example.com, clientConfig: *deny, objectSelector: {matchLabels: {failing: "yes"}}, matchConditions: [{name: a, expression: "object.absent == 1"}]}
        - {<<: *hook, name: broken.example.com, clientConfig: &broken {url: WEBHOOK/broken, caBundle: BUNDLE}, objectSelector: {matchLabels: {broken: fail}}}
        - {<<: *hook, name: ignored.example.com, clientConfig: *broken, objectSelector: {matchLabels: {broken: ignore}}, failurePolicy: Ignore}
        - {<<: *hook, name: untrusted.example.com, clientConfig: {url: WEBHOOK/record}, objectSelector: {matchLabels: {broken: untrusted}}}
        - {<<: *hook, name: kept.example.com, clientConfig: *deny, objectSelector: {matchLabels: {kept: "yes"}}, rules: [{<<: *writes, operations: [DELETE]}]}
        - <<: *hook
          name: record.example.com
          clientConfig: *record
          rules: [{operations: ["*"], apiGroups: ["", apps], apiVersions: [v1], resources: [secrets, deployments/*, pods/eviction]}]
  - [until, *probe, 400, {metadata: {name: b, labels: {deny: late}}}]
  - [POST, *maps, 422, {metadata: {name: invalid}}]
  - [POST, *maps, 403, {metadata: {name: b, labels: {failing: "yes"}}}]
  - [POST, *maps, 500, {metadata: {name: b, labels: {broken: fail}}}]
  - [POST, *maps, 500, {metadata: {name: b, labels: {broken: untrusted}}}]
  - [POST, *maps, 201, {metadata: {name: b, labels: {broken: ignore, kept: "yes"}}}]
  - [DELETE, /api/v1/namespaces/admission/configmaps/b, 400, {}]
  - [DELETE, /api/v1/namespaces/admission/configmaps?labelSelector=kept, 400, {}]

  # What a webhook is shown
  - [POST, /api/v1/namespaces/admission/secrets?dryRun=All, 201, {metadata: {name: a}, stringData: {a: b}}]
  - [apply, &secret /api/v1/namespaces/admission/secrets/a, 201, {apiVersion: v1, kind: Secret, metadata: {name: a}}]
  - [merge, *secret, 200, {stringData: {a: b}}]
  - [DELETE, *secret, 200, {propagationPolicy: Background}]
  - - POST
    - /apis/apps/v1/namespaces/admission/deployments
    - 201
    - metadata: {name: a}
      spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}
  - [merge, /apis/apps/v1/namespaces/admission/deployments/a/status, 200, {status: {replicas: 1}}]
  - [merge, /apis/apps/v1/namespaces/admission/deployments/a/scale, 200, {spec: {replicas: 2}}]
  - [POST, /api/v1/namespaces/admission/pods/a/eviction, 404, {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}]

  # Policies
  - [POST, *maps, 201, {metadata: {name: limits}, data: {most: "2"}}]
  - - POST
    - *policies
    - 201
    - metadata: {name: admission}
      spec:
        paramKind: {apiVersion: v1, kind: ConfigMap}
        matchConstraints:
          namespaceSelector: *here
          resourceRules: [&accounts {operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts]}]
          excludeResourceRules: [{<<: *accounts, resourceNames: [exempt]}]
        matchConditions: [{name: kept, expression: "request.operation != 'DELETE'"}]
        variables:
          - {name: secrets, expression: "object.?secrets.orValue([])"}
          - {name: unused, expression: object.absent}
        validations:
          - {expression: size(variables.secrets) <= int(params.data.most), messageExpression: "'over ' + params.data.most"}
          - {expression: "oldObject == null || has(object.secrets) == has(oldObject.secrets)", reason: Forbidden}
          - {expression: "object.metadata.name != namespaceObject.metadata.name"}
          - {expression: "object.metadata.name != 'failing' || object.absent == 1"}
  - [POST, *bindings, 201, {metadata: {name: warning}, spec: {policyName: admission, validationActions: [Warn], paramRef: &limits {name: limits, parameterNotFoundAction: Deny}}}]
  - - POST
    - *bindings
    - 201
    - metadata: {name: lacking}
      spec:
        policyName: admission
        validationActions: [Deny]
        paramRef: {name: absent, parameterNotFoundAction: Deny}
        matchResources: {objectSelector: {matchLabels: {lacking: "yes"}}}
  - - POST
    - *bindings
    - 201
    - metadata: {name: denying}
      spec:
        policyName: admission
        validationActions: [Deny]
        paramRef: *limits
        matchResources: {objectSelector: {matchExpressions: [{key: lenient, operator: DoesNotExist}]}}
  - [until, /api/v1/namespaces/admission/serviceaccounts?dryRun=All, 422, {metadata: {name: a}, secrets: &three [{name: a}, {name: b}, {name: c}]}]
  - [until, /api/v1/namespaces/admission/serviceaccounts?dryRun=All, 201, {metadata: {name: a}}]
  - [POST, &created /api/v1/namespaces/admission/serviceaccounts, 201, {metadata: {name: a}, secrets: [{name: a}]}]
  - [POST, *created, 201, {metadata: {name: exempt}, secrets: *three}]
  - [POST, *created, 201, {metadata: {name: b, labels: {lenient: "yes"}}, secrets: *three}]
  - [POST, *created, 422, {metadata: {name: c, labels: {lacking: "yes"}}}]
  - [POST, *created, 422, {metadata: {name: admission}}]
  - [POST, *created, 422, {metadata: {name: failing}}]
  - [merge, &account /api/v1/namespaces/admission/serviceaccounts/a, 403, {secrets: null}]
  - [DELETE, *account, 200, {}]
