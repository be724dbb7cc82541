# One script for both servers, with what the random sequences do not reach. Each reply must be the same,
# down to the field and reason of each cause. A step is [method or kind of patch, path, expected code, body].
# `await` reads a path until it has that code, and `until` posts to it. After [as, NAMESPACE/ACCOUNT] the steps
# are that account's, until [as, admin].
shared:
  - &maps /api/v1/namespaces/scripts/configmaps
  - &definitions /apis/apiextensions.k8s.io/v1/customresourcedefinitions
  - &pod {containers: [{name: main, image: "web:1"}]}
  - &workload
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: *pod}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  - &open {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - &gadgets {group: scripts.example.com, scope: Cluster, names: {kind: Gadget, plural: gadgets}}

steps:
  # Paths, options and bodies
  - [POST, /api/v1/namespaces, 201, {metadata: {name: scripts}}]
  - [GET, /api/v1/nothings, 404]
  - [GET, /apis/nothing.example.com/v1/nothings, 404]
  - [GET, /api/v1/namespaces/scripts/namespaces/a, 404]
  - [GET, /api/v1/namespaces/scripts/configmaps/a/status, 404]
  - [POST, /api/v1/namespaces/scripts/configmaps/a, 405, {}]
  - [POST, /api/v1/namespaces/absent/configmaps, 404, {metadata: {name: a}}]
  - [POST, *maps, 422, {metadata: {name: A, labels: {a b: c d}, finalizers: [plain]}}]
  - [POST, *maps, 400, {metadata: {name: a, namespace: other}}]
  - [POST, *maps, 400, {metadata: {name: a}, data: {a: 1}}]
  - [POST, *maps, 500, {metadata: {name: a, resourceVersion: "4"}}]
  - [POST, /api/v1/namespaces/scripts/configmaps?fieldValidation=Strict, 400, {metadata: {name: a}, typo: 1}]
  - [POST, /api/v1/namespaces/scripts/configmaps?dryRun=Some, 422, {metadata: {name: a}}]
  - [POST, *maps, 201, {metadata: {name: a, labels: {n1: "1"}}, typo: 1}]
  - [POST, /api/v1/namespaces/scripts/configmaps?dryRun=All, 409, {metadata: {name: a}}]
  - [PUT, /api/v1/namespaces/scripts/configmaps/a, 400, {metadata: {name: b}}]
  - [PUT, /api/v1/namespaces/scripts/configmaps/a, 409, {metadata: {name: a, uid: other}}]
  - [merge, /api/v1/namespaces/scripts/configmaps/a?force=true, 422, {}]
  - [merge, /api/v1/namespaces/scripts/configmaps/a, 422, {metadata: {uid: other}}]
  - [merge, /api/v1/namespaces/scripts/configmaps/a, 409, {metadata: {resourceVersion: "1"}}]
  - [merge, /api/v1/namespaces/scripts/configmaps/a, 422, {data: {a: 1}}]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 422, [{op: test, path: /metadata/uid, value: other}]]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 200, [{op: test, path: /metadata/labels/absent, value: null}]]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 422, [{op: test, path: /metadata/labels/n1, value: null}]]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 422, [{op: test, path: /data/absent, value: null}]]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 200, [{op: replace, path: /metadata/labels/new, value: a}]]
  - [json, /api/v1/namespaces/scripts/configmaps/a, 409, [{op: replace, path: /metadata/resourceVersion, value: "1"}]]
  - [PUT, /api/v1/namespaces/scripts/configmaps/absent, 400, {metadata: {name: absent}, data: {a: 1}}]
  - [apply, /api/v1/namespaces/default, 409, {apiVersion: v1, kind: Namespace, metadata: {name: default, resourceVersion: "1"}}]
  - [apply, /api/v1/namespaces/scripts/configmaps/a, 400, {kind: ConfigMap, metadata: {name: a}}]
  - [apply, /api/v1/namespaces/scripts/configmaps/a, 400, {apiVersion: v1, kind: ConfigMap, metadata: {name: a, managedFields: []}}]
  - [DELETE, /api/v1/namespaces/scripts/configmaps/a, 409, {preconditions: {resourceVersion: "1"}}]
  - [DELETE, /api/v1/namespaces/scripts/configmaps/a, 422, {propagationPolicy: Sideways}]
  - [DELETE, /api/v1/namespaces/default, 403, {}]

  # Selectors
  - [POST, *maps, 201, {metadata: {name: b, labels: {n1: "2", tier: web}}}]
  - [POST, *maps, 201, {metadata: {name: c, labels: {tier: db}}}]
  - [GET, "/api/v1/namespaces/scripts/configmaps/?labelSelector=tier", 200]
  - [GET, "/api/v1/namespaces/scripts/configmaps?labelSelector=!tier", 200]
  - [GET, "/api/v1/namespaces/scripts/configmaps?labelSelector=tier!=web", 200]
  - [GET, "/api/v1/namespaces/scripts/configmaps?labelSelector=tier+in+(web,+db),n1%3E1", 200]
  - [GET, "/api/v1/namespaces/scripts/configmaps?labelSelector=tier+notin+(db)", 200]
  - [GET, "/api/v1/configmaps?fieldSelector=metadata.namespace=scripts,metadata.name!=b", 200]
  - [GET, "/api/v1/configmaps?labelSelector=a+b", 400]
  - [GET, "/api/v1/configmaps?fieldSelector=data.a=b", 400]
  - [DELETE, "/api/v1/namespaces/scripts/configmaps?labelSelector=tier", 200, {}]
  - [GET, *maps, 200]

  # An applied deletionTimestamp
  - - apply
    - /api/v1/namespaces/scripts/configmaps/doomed
    - 201
    - &exported {apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, deletionTimestamp: "2026-01-01T00:00:00Z"}}
  - [apply, /api/v1/namespaces/scripts/configmaps/doomed, 200, *exported]
  - [GET, /api/v1/namespaces/scripts/configmaps/doomed, 404]

  # Invalid objects
  - [POST, &deployments /apis/apps/v1/namespaces/scripts/deployments, 422, {metadata: {name: a}, spec: {<<: *workload, replicas: -1}}]
  - [POST, *deployments, 422, {metadata: {name: a}, spec: {<<: *workload, selector: {matchLabels: {app: db}}}}]
  - [POST, *deployments, 422, {metadata: {name: a}, spec: {<<: *workload, strategy: {type: Recreate, rollingUpdate: {}}}}]
  - - POST
    - /api/v1/namespaces/scripts/pods
    - 422
    - metadata: {name: a}
      spec:
        containers:
          - name: Main
            imagePullPolicy: Sometimes
            ports: [{containerPort: 80, name: web}, {containerPort: 70000, name: web}]
            readinessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}
            livenessProbe: {}
            env: [{name: A, valueFrom: {}}]
            resources: {limits: {cpu: 1}, requests: {cpu: 2}}
            volumeMounts: [{name: absent, mountPath: /a}]
        volumes: [{name: settings, configMap: {}}]
  - [POST, /api/v1/namespaces/scripts/services, 422, {metadata: {name: a}, spec: {ports: [{name: web, port: 1}, {name: web, port: 2}]}}]
  - [POST, /apis/batch/v1/namespaces/scripts/jobs, 422, {metadata: {name: a}, spec: {template: {spec: *pod}}}]
  - [POST, /api/v1/namespaces/scripts/secrets, 422, {metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: a}}]

  # Immutable fields
  - [POST, /apis/apps/v1/namespaces/scripts/statefulsets, 201, {metadata: {name: a}, spec: *workload}]
  - [merge, /apis/apps/v1/namespaces/scripts/statefulsets/a, 422, {spec: {serviceName: b}}]
  - [POST, *deployments, 201, {metadata: {name: a}, spec: *workload}]
  - [merge, /apis/apps/v1/namespaces/scripts/deployments/a, 422, {spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}}]
  - [POST, /apis/batch/v1/namespaces/scripts/jobs, 201, {metadata: {name: a}, spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}]
  - [merge, /apis/batch/v1/namespaces/scripts/jobs/a, 422, {spec: {completions: 2, template: {spec: {restartPolicy: OnFailure}}}}]
  - [POST, /api/v1/namespaces/scripts/pods, 201, {metadata: {name: a}, spec: *pod}]
  - [strategic, /api/v1/namespaces/scripts/pods/a, 422, {spec: {containers: [{name: main, env: [{name: A}]}]}}]
  - [POST, /api/v1/namespaces/scripts/services, 201, {metadata: {name: a}, spec: {ports: [{port: 1}]}}]
  - [merge, /api/v1/namespaces/scripts/services/a, 422, {spec: {clusterIP: None}}]
  - [merge, /api/v1/namespaces/scripts/services/a, 200, {spec: {type: ExternalName, externalName: example.com}}]
  - [POST, /api/v1/namespaces/scripts/secrets, 201, {metadata: {name: a}, immutable: true}]
  - [merge, /api/v1/namespaces/scripts/secrets/a, 422, {immutable: false, type: other, stringData: {a: b}}]
  - [POST, /apis/rbac.authorization.k8s.io/v1/namespaces/scripts/rolebindings, 201, {metadata: {name: "a:b c"}, roleRef: {kind: Role, name: a}}]
  - [merge, "/apis/rbac.authorization.k8s.io/v1/namespaces/scripts/rolebindings/a:b%20c", 422, {roleRef: {name: b}}]
  - [POST, /apis/storage.k8s.io/v1/storageclasses, 201, {metadata: {name: fixed}, provisioner: example.com/a}]
  - [merge, /apis/storage.k8s.io/v1/storageclasses/fixed, 422, {provisioner: example.com/b, volumeBindingMode: WaitForFirstConsumer}]
  - [POST, /apis/scheduling.k8s.io/v1/priorityclasses, 201, {metadata: {name: high}, value: 1}]
  - [merge, /apis/scheduling.k8s.io/v1/priorityclasses/high, 422, {value: 2}]
  - [POST, /api/v1/namespaces/scripts/secrets, 201, {metadata: {name: empty}, immutable: true}]
  - [merge, /api/v1/namespaces/scripts/secrets/empty, 422, {data: {}}]

  # A mount of a claim template
  - - POST
    - /apis/apps/v1/namespaces/scripts/statefulsets
    - 201
    - metadata: {name: mounting}
      spec:
        <<: *workload
        volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: main, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]}

  # Resizing a claim
  - [POST, /api/v1/namespaces/scripts/persistentvolumeclaims, 201, {metadata: {name: a}, spec: *claim}]
  - [merge, &stored /api/v1/namespaces/scripts/persistentvolumeclaims/a, 422, &grown {spec: {resources: {requests: {storage: 3Gi}}}}]
  - [merge, /api/v1/namespaces/scripts/persistentvolumeclaims/a/status, 200, {status: {phase: Bound, capacity: {storage: 2Gi}}}]
  - [merge, *stored, 403, *grown]
  - [merge, *stored, 422, {spec: {resources: {requests: {storage: 1Gi}}}}]

  # Directives of a strategic-merge patch
  - - strategic
    - &web /apis/apps/v1/namespaces/scripts/deployments/a
    - 200
    - metadata: {finalizers: [a.io/a, a.io/b]}
      spec: {template: {spec: {containers: [{name: main, env: [{name: A}, {name: B}, {name: C}]}]}}}
  - - strategic
    - *web
    - 200
    - metadata: {$deleteFromPrimitiveList/finalizers: [a.io/a]}
      spec:
        strategy: {$retainKeys: [type], type: Recreate}
        template:
          spec:
            containers:
              - name: main
                $setElementOrder/env: [{name: C}, {name: D}, {name: A}]
                env: [{name: D}, {name: B, $patch: delete}]
  - [strategic, *web, 200, {spec: {template: {spec: {containers: [{$patch: replace}, {name: other, image: other}]}}}}]
  - [strategic, *web, 200, {spec: {template: {spec: {containers: [{name: other, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}]}}}}]
  - [strategic, *web, 500, {spec: {template: {spec: {containers: [{image: nameless}]}}}}]

  # A version that leaves its definition
  - [POST, *definitions, 422, {metadata: {name: other.scripts.example.com}, spec: {<<: *gadgets, versions: [{name: v1, served: true, storage: true, schema: *open}]}}]
  - - POST
    - *definitions
    - 201
    - metadata: {name: gadgets.scripts.example.com}
      spec:
        <<: *gadgets
        versions: [{name: v1alpha1, served: true, schema: *open}, &v1 {name: v1, served: true, storage: true, schema: *open}]
  - [await, /apis/scripts.example.com/v1alpha1/gadgets, 200]
  - [await, /apis/scripts.example.com, 200]
  - [GET, /apis/scripts.example.com, 200]
  - [apply, /apis/scripts.example.com/v1alpha1/gadgets/a, 201, {apiVersion: scripts.example.com/v1alpha1, kind: Gadget, metadata: {name: a}, size: 1}]
  - [strategic, &gadget /apis/scripts.example.com/v1/gadgets/a, 415, {}]
  - [GET, /apis/scripts.example.com/v1/gadgets/a/status, 404]
  - [merge, &definition /apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.scripts.example.com, 422, {spec: {scope: Namespaced}}]
  - [merge, *definition, 200, {spec: {versions: [*v1]}}]
  - [await, /apis/scripts.example.com/v1alpha1/gadgets, 404]
  - [apply, *gadget, 500, &resized {apiVersion: scripts.example.com/v1, kind: Gadget, metadata: {name: a}, size: 2}]
  - [json, *gadget, 200, [{op: replace, path: /metadata/managedFields/0/apiVersion, value: scripts.example.com/v1}]]
  - [apply, *gadget, 200, *resized]
