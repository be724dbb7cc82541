# Users and their rights, and what a POST can ask for. The format is that of requests.yaml.
shared:
  - &rbac rbac.authorization.k8s.io
  - &accounts /api/v1/namespaces/access/serviceaccounts
  - &maps /api/v1/namespaces/access/configmaps
  - &pods /api/v1/namespaces/access/pods
  - &roles /apis/rbac.authorization.k8s.io/v1/namespaces/access/roles
  - &bindings /apis/rbac.authorization.k8s.io/v1/namespaces/access/rolebindings
  - &operator [{kind: ServiceAccount, name: operator}]
  - &read {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - &pod {containers: [{name: main, image: "web:1"}]}

steps:
  - [POST, /api/v1/namespaces, 201, {metadata: {name: access}}]
  - [POST, *accounts, 201, {metadata: {name: operator}}]
  - [POST, *maps, 201, {metadata: {name: a}}]
  - [POST, /api/v1/namespaces/access/secrets, 201, {metadata: {name: a}}]
  - [POST, *roles, 201, {metadata: {name: secrets}, rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}]}]
  - [POST, *roles, 201, {metadata: {name: lent}, rules: [{apiGroups: [""], resources: [services], verbs: ["*"]}]}]
  - - POST
    - *roles
    - 201
    - metadata: {name: operator}
      rules:
        - {apiGroups: [""], resources: [configmaps], verbs: [get, patch, delete]}
        - {apiGroups: [""], resources: [secrets], resourceNames: [a], verbs: [list]}
        - {apiGroups: [""], resources: [namespaces], verbs: [get]}
        - {apiGroups: [apps], resources: ["*/status"], verbs: [patch]}
        - {apiGroups: [*rbac], resources: [roles, rolebindings], verbs: [create, patch]}
        - {apiGroups: [*rbac], resources: [roles], resourceNames: [lent, applied], verbs: [bind, escalate]}
  - [POST, *bindings, 201, {metadata: {name: operator}, roleRef: {kind: Role, name: operator}, subjects: *operator}]

  # A request takes its right, and is refused for want of it before anything is looked for.
  - [as, access/operator]
  - [await, &map /api/v1/namespaces/access/configmaps/a, 200]
  - [GET, /apis/apps, 200]
  - [GET, /metrics, 403]
  - [GET, *maps, 403]
  - [GET, /api/v1/namespaces/default/configmaps/absent, 403]
  - [GET, /apis/nothing.example.com/v1/nothings, 403]
  - [GET, /api/v1/namespaces/access, 200]
  - [GET, /api/v1/namespaces/default, 403]
  - [GET, /api/v1/namespaces/access/secrets, 403]
  - [GET, /api/v1/namespaces/access/secrets?fieldSelector=metadata.name=a, 200]
  - [apply, *map, 200, {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}]
  - [apply, /api/v1/namespaces/access/configmaps/new, 403, {apiVersion: v1, kind: ConfigMap, metadata: {name: new}}]
  - [PUT, *map, 403, {metadata: {name: a}}]
  - [DELETE, *maps, 403, {}]
  - [merge, /apis/apps/v1/namespaces/access/deployments/absent/status, 404, {}]
  - [merge, /apis/apps/v1/namespaces/access/deployments/absent, 403, {}]

  # Escalation
  - [POST, *roles, 201, {metadata: {name: reader}, rules: [*read]}]
  - [POST, *roles, 403, {metadata: {name: more}, rules: [{<<: *read, verbs: [get, list]}]}]
  - [POST, *roles, 403, {metadata: {name: more}, rules: [{<<: *read, resources: ["*"]}]}]
  - [merge, &secrets /apis/rbac.authorization.k8s.io/v1/namespaces/access/roles/secrets, 403, {metadata: {labels: {a: b}}}]
  - [merge, *secrets, 200, {metadata: {finalizers: [example.com/hold]}}]
  - [merge, /apis/rbac.authorization.k8s.io/v1/namespaces/access/roles/lent, 200, {rules: [{<<: *read, verbs: ["*"]}]}]
  - [POST, *roles, 403, &applied {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: applied}, rules: [{<<: *read, verbs: ["*"]}]}]
  - [apply, /apis/rbac.authorization.k8s.io/v1/namespaces/access/roles/applied, 201, *applied]
  - [POST, *bindings, 201, {metadata: {name: reader}, roleRef: {kind: Role, name: reader}}]
  - [POST, *bindings, 201, {metadata: {name: lent}, roleRef: {kind: Role, name: lent}}]
  - [POST, *bindings, 403, {metadata: {name: more}, roleRef: {kind: Role, name: secrets}, subjects: *operator}]
  - [POST, *bindings, 403, {metadata: {name: more}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: *operator}]
  - [POST, *bindings, 404, {metadata: {name: more}, roleRef: {kind: Role, name: absent}}]

  # Tokens
  - [as, admin]
  - [POST, /api/v1/namespaces/access/serviceaccounts/absent/token, 404, {spec: {}}]
  - [POST, &token /api/v1/namespaces/access/serviceaccounts/operator/token, 422, {spec: {expirationSeconds: 60}}]
  - [POST, *token, 422, {metadata: {name: other}, spec: {}}]
  - [POST, *token, 404, {spec: {boundObjectRef: {apiVersion: v1, kind: Pod, name: absent}}}]
  - [POST, *token, 409, {spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: a, uid: other}}}]
  - [POST, *token, 400, {spec: {boundObjectRef: {apiVersion: v1, kind: ConfigMap, name: a}}}]
  - [GET, *token, 405]
  - [POST, /apis/authorization.k8s.io/v1/subjectaccessreviews, 422, {spec: {user: a}}]
  - [POST, /apis/authorization.k8s.io/v1/subjectaccessreviews, 422, {spec: {resourceAttributes: {verb: get}}}]
  - [POST, /apis/authorization.k8s.io/v1/selfsubjectrulesreviews, 400, {spec: {}}]
  - [POST, /apis/authentication.k8s.io/v1/tokenreviews, 400, {spec: {}}]

  # Binding
  - [POST, *pods, 201, {metadata: {name: a, labels: {app: web}}, spec: *pod}]
  - [POST, *pods, 201, {metadata: {name: b, labels: {app: web}}, spec: *pod}]
  - [POST, *pods, 201, {metadata: {name: c, labels: {app: web}}, spec: *pod}]
  - [POST, /api/v1/namespaces/access/pods/absent/binding, 404, {metadata: {name: absent}, target: {name: node}}]
  - [POST, &binding /api/v1/namespaces/access/pods/c/binding, 400, {metadata: {name: b}, target: {name: node}}]
  - [POST, *binding, 500, {metadata: {name: c}, target: {}}]
  - [POST, *binding, 201, {metadata: {name: c, annotations: {a: b}}, target: {kind: Node, name: node}}]
  - [POST, /api/v1/namespaces/access/bindings, 409, {metadata: {name: c}, target: {name: other}}]
  - [GET, /api/v1/namespaces/access/pods/c, 200]

  # Eviction
  - - POST
    - /apis/policy/v1/namespaces/access/poddisruptionbudgets
    - 201
    - {metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  - [POST, /api/v1/namespaces/access/pods/a/eviction?dryRun=All, 201, &a {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}]
  - [merge, /api/v1/namespaces/access/pods/a/status, 200, &ready {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}]
  - [merge, /api/v1/namespaces/access/pods/b/status, 200, *ready]
  - [merge, &budget /apis/policy/v1/namespaces/access/poddisruptionbudgets/web/status, 200, {status: {observedGeneration: 1}}]
  - [POST, &eviction /api/v1/namespaces/access/pods/a/eviction, 429, *a]
  - [merge, *budget, 200, {status: {disruptionsAllowed: 1}}]
  - [POST, /api/v1/namespaces/access/pods/b/eviction, 400, *a]
  - [POST, *eviction, 201, *a]
  - [GET, /api/v1/namespaces/access/pods/a, 404]
  - [POST, *eviction, 404, *a]
  - [POST, /api/v1/namespaces/access/pods/b/eviction, 429, {<<: *a, metadata: {name: b}}]

  # One Event under two APIs
  - - POST
    - /apis/events.k8s.io/v1/namespaces/access/events
    - 201
    - metadata: {name: newer}
      regarding: {kind: Pod, namespace: access, name: a}
      eventTime: "2026-01-01T00:00:00.000000Z"
      type: Normal
      reason: Evicted
      action: Evict
      note: text
      reportingController: example.com/operator
      reportingInstance: a
  - [POST, /api/v1/namespaces/access/events, 201, {metadata: {name: older}, involvedObject: {namespace: access, name: b}, message: text, count: 2}]
  - [GET, /api/v1/namespaces/access/events?fieldSelector=involvedObject.name=a, 200]
  - [GET, /apis/events.k8s.io/v1/namespaces/access/events?fieldSelector=regarding.name=b, 200]
