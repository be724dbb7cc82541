# Defaults, validation and immutability of the built-in kinds. The steps are as in requests.yaml.
shared:
  - &pods /api/v1/namespaces/kinds/pods
  - &gated /api/v1/namespaces/kinds/pods/gated
  - &gated-status /api/v1/namespaces/kinds/pods/gated/status
  - &services /api/v1/namespaces/kinds/services
  - &balancer /api/v1/namespaces/kinds/services/balancer
  - &claims /api/v1/namespaces/kinds/persistentvolumeclaims
  - &jobs /apis/batch/v1/namespaces/kinds/jobs
  - &indexed /apis/batch/v1/namespaces/kinds/jobs/indexed
  - &indexed-status /apis/batch/v1/namespaces/kinds/jobs/indexed/status
  - &cron /apis/batch/v1/namespaces/kinds/cronjobs/a
  - &lease /apis/coordination.k8s.io/v1/namespaces/kinds/leases/a
  - &scale /apis/apps/v1/namespaces/kinds/deployments/a/scale
  - &pool-scale /apis/kinds.example.com/v1/pools/a/scale
  - &containers [{name: main, image: "web:1"}]
  - &once {spec: {restartPolicy: Never, containers: *containers}}
  - &disruptions {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
  - &selector {matchLabels: {app: web}}
  - &binary
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "web:1", resources: {limits: {memory: 1Gi}}}]
      volumes: [{name: a, emptyDir: {sizeLimit: 1Ki}}]
  - &decimal
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "web:1", resources: {limits: {memory: "1073741824"}}}]
      volumes: [{name: a, emptyDir: {sizeLimit: "1024"}}]
  - &modes [ReadWriteOnce]
  - &size {requests: {storage: 1Gi}}
  - &bytes {requests: {storage: "1073741824"}}
  - &zone {key: zone, operator: Exists}
  - &disk {key: disk, operator: Exists}
  - &time "2026-01-01T00:00:00Z"

steps:
  - [POST, /api/v1/namespaces, 201, {metadata: {name: kinds}}]

  # Strings that the schema requires and the server does not
  - [POST, *jobs, 201, {metadata: {name: a}, spec: {podFailurePolicy: *disruptions, template: *once}}]
  - - POST
    - /apis/batch/v1/namespaces/kinds/cronjobs
    - 201
    - {metadata: {name: a}, spec: {schedule: "@daily", jobTemplate: {spec: {podFailurePolicy: *disruptions, template: *once}}}}
  - - POST
    - /apis/storage.k8s.io/v1/csidrivers?dryRun=All
    - 201
    - metadata: {name: a}
      spec:
        {tokenRequests: [{}], attachRequired: true, fsGroupPolicy: File, podInfoOnMount: true,
         requiresRepublish: true, seLinuxMount: true, storageCapacity: true, volumeLifecycleModes: [Persistent]}

  # Quantities
  - [POST, /apis/apps/v1/namespaces/kinds/deployments, 201, {metadata: {name: a}, spec: {selector: *selector, template: *binary}}]
  - [merge, /apis/apps/v1/namespaces/kinds/deployments/a, 200, {spec: {template: *decimal}}]
  - [POST, /apis/apps/v1/namespaces/kinds/daemonsets, 201, {metadata: {name: a}, spec: {selector: *selector, template: *binary}}]
  - [merge, /apis/apps/v1/namespaces/kinds/daemonsets/a, 200, {spec: {template: *decimal}}]
  - [merge, /apis/apps/v1/namespaces/kinds/daemonsets/a, 422, {spec: {template: {spec: {activeDeadlineSeconds: 5}}}}]
  - - POST
    - /apis/apps/v1/namespaces/kinds/statefulsets
    - 201
    - metadata: {name: a}
      spec: {selector: *selector, template: *binary, volumeClaimTemplates: [{metadata: {name: b}, spec: {accessModes: *modes, resources: *size}}]}
  - - merge
    - /apis/apps/v1/namespaces/kinds/statefulsets/a
    - 200
    - spec: {volumeClaimTemplates: [{metadata: {name: b}, spec: {accessModes: *modes, resources: *bytes}}]}
  - [POST, *claims, 201, {metadata: {name: a}, spec: {accessModes: *modes, resources: *size}}]
  - [merge, /api/v1/namespaces/kinds/persistentvolumeclaims/a, 200, {spec: {resources: *bytes}}]
  - - POST
    - *pods
    - 201
    - metadata: {name: a}
      spec:
        containers:
          - name: main
            image: web:1
            resources:
              limits: {cpu: "0.0001", memory: 1Gi, ephemeral-storage: 1.0001Ki}
              requests: {cpu: 500u, memory: "1073741824", ephemeral-storage: "1e-4"}
  - [strategic, /api/v1/namespaces/kinds/pods/a, 200, {spec: {containers: [{name: main, resources: {requests: {memory: 1Gi}}}]}}]
  - [strategic, /api/v1/namespaces/kinds/pods/a, 422, {spec: {containers: [{name: main, resources: {requests: {memory: 1G}}}]}}]

  # Times
  - [PUT, *lease, 400, {metadata: {name: a}, spec: {renewTime: *time}}]
  - [PUT, *lease, 400, {metadata: {name: a}, spec: {renewTime: "2026-01-01T00:00:00.123Z"}}]
  - [PUT, *lease, 400, {metadata: {name: a}, spec: {renewTime: "2026-01-01T00:00:00.1234567Z"}}]
  - [PUT, *lease, 400, {metadata: {name: a}, spec: {renewTime: "2026-01-01 00:00:00.123456Z"}}]
  - [PUT, *lease, 400, {metadata: {name: a}, spec: {renewTime: "2026-01-01T00:00:00.123456+0100"}}]
  - [PUT, *lease, 201, {metadata: {name: a}, spec: {renewTime: "2026-01-01T00:00:00.123456+01:00"}}]
  - [apply, *lease, 500, {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}, spec: {acquireTime: *time}}]
  - [POST, /apis/events.k8s.io/v1/namespaces/kinds/events, 400, {metadata: {name: a}, eventTime: *time}]
  - [merge, /api/v1/namespaces/kinds/pods/a/status, 422, {status: {startTime: "2026-01-01T00:00Z"}}]
  - [merge, /api/v1/namespaces/kinds/pods/a/status, 200, {status: {startTime: "2026-01-01T00:00:00.5-01:00"}}]

  # Pods
  - - POST
    - *pods
    - 201
    - metadata: {name: gated}
      spec:
        containers: *containers
        activeDeadlineSeconds: 10
        schedulingGates: [{name: a}, {name: b}]
        tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
  - [merge, *gated, 200, {spec: {tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 6}]}}]
  - [merge, *gated, 422, {spec: {tolerations: [{operator: Exists}]}}]
  - [merge, *gated, 200, {spec: {activeDeadlineSeconds: 5}}]
  - [merge, *gated, 422, {spec: {activeDeadlineSeconds: 6}}]
  - [merge, *gated, 422, {spec: {activeDeadlineSeconds: null}}]
  - [merge, *gated, 422, {spec: {schedulingGates: [{name: b}, {name: c}]}}]
  - [merge, *gated, 200, {spec: {nodeSelector: {a: b}, schedulingGates: [{name: b}]}}]
  - [merge, *gated, 422, {spec: {nodeSelector: {a: c}}}]
  - [merge, *gated, 200, {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*zone]}]}}}}}]
  - [merge, *gated, 422, {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*disk]}]}}}}}]
  - [merge, *gated, 200, {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*zone, *disk]}]}}}}}]
  - [merge, *gated, 422, {spec: {affinity: null}}]
  - [merge, *gated, 200, {spec: {schedulingGates: null}}]
  - [merge, *gated, 422, {spec: {nodeSelector: {c: d}}}]
  - [merge, *gated-status, 200, {status: {podIPs: [{ip: 192.0.2.1}]}}]
  - [merge, *gated-status, 200, {status: {podIP: 192.0.2.2}}]
  - [POST, *pods, 403, {metadata: {name: b}, spec: {containers: *containers, priority: 7}}]
  - [POST, *pods, 403, {metadata: {name: b}, spec: {containers: *containers, preemptionPolicy: Never}}]
  - - POST
    - *pods
    - 422
    - metadata: {name: b}
      spec:
        nodeSelector: {a: b c}
        containers:
          - name: main
            image: web:1
            resources: {requests: {cpu: -1}}
            env:
              - {name: a, valueFrom: {fieldRef: {fieldPath: metadata.nme}}}
              - {name: b, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}
              - {name: c, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}
              - {name: d, valueFrom: {fieldRef: {fieldPath: status.podIPs}}}
        volumes:
          - {name: a, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: spec.nodeName}}]}}
          - {name: b, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.labels}}]}}
          - {name: c, ephemeral: {volumeClaimTemplate: {spec: {}}}}

  # Jobs
  - [POST, *jobs, 422, {metadata: {name: b}, spec: {selector: *selector, template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: *containers}}}}]
  - [POST, *jobs, 201, {metadata: {name: b}, spec: {selector: {matchLabels: {job-name: b}}, template: *once}}]
  - [POST, *jobs, 422, {metadata: {name: indexed}, spec: {completionMode: Indexed, parallelism: 2, template: *once}}]
  - [POST, *jobs, 201, {metadata: {name: indexed}, spec: {completionMode: Indexed, completions: 2, template: *once}}]
  - [merge, *indexed, 422, {spec: {completions: 3}}]
  - [merge, *indexed, 200, {spec: {completions: 3, parallelism: 3}}]
  - [merge, *indexed-status, 422, {status: {conditions: [{type: Complete, status: "True"}]}}]
  - [merge, *indexed-status, 422, {status: {conditions: [{type: Failed, status: "True"}], active: 1, completionTime: *time}}]
  - - merge
    - *indexed-status
    - 200
    - status: {conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}], startTime: *time, completionTime: *time}
  - [merge, *cron, 200, {spec: {schedule: "*/90 5/2,23 ? jan-DEC sun-6"}}]
  - [merge, *cron, 200, {spec: {schedule: "@every 1h"}}]
  - [merge, *cron, 422, {spec: {schedule: "61 * * * *"}}]
  - [merge, *cron, 422, {spec: {schedule: "* * * * 7"}}]
  - [merge, *cron, 422, {spec: {schedule: "5-1 * * * *"}}]
  - [merge, *cron, 422, {spec: {schedule: "*/0 * * * *"}}]
  - [merge, *cron, 422, {spec: {schedule: "@sometimes"}}]
  - [merge, *cron, 422, {spec: {schedule: "TZ=UTC 0 * * * *"}}]

  # Services
  - [POST, *services, 422, {metadata: {name: a}, spec: {selector: {a: b c}, loadBalancerClass: example.com/a, ports: [{port: 1}]}}]
  - [POST, *services, 422, {metadata: {name: a}, spec: {type: NodePort, ports: [{name: a, port: 1, nodePort: 30041}, {name: b, port: 2, nodePort: 30041}]}}]
  - [POST, *services, 201, {metadata: {name: balancer}, spec: {type: LoadBalancer, loadBalancerClass: example.com/a, externalTrafficPolicy: Local, ports: [{port: 1}]}}]
  - [merge, *balancer, 422, {spec: {loadBalancerClass: example.com/b}}]
  - [merge, *balancer, 422, {spec: {healthCheckNodePort: 29999}}]
  - [merge, *balancer, 422, {spec: {externalTrafficPolicy: Cluster, healthCheckNodePort: 29999}}]
  - [merge, *balancer, 200, {spec: {type: ClusterIP}}]
  - [merge, *balancer, 500, {spec: {type: NodePort, ports: [{name: a, port: 1, nodePort: 30042}, {name: b, port: 2, nodePort: 30042}]}}]

  # Claims and bindings
  - [POST, *claims, 201, {metadata: {name: b}, spec: {accessModes: *modes, resources: *size, dataSource: {kind: PersistentVolumeClaim, name: a}}}]
  - [POST, *claims, 201, {metadata: {name: c}, spec: {accessModes: *modes, resources: *size, dataSource: &seed {apiGroup: example.com, kind: Seed, name: a}}}]
  - [POST, *claims, 201, {metadata: {name: d}, spec: {accessModes: *modes, resources: *size, dataSourceRef: *seed}}]
  - [merge, /api/v1/namespaces/kinds/persistentvolumeclaims/d, 200, {spec: {dataSourceRef: null}}]
  - [POST, *claims, 422, {metadata: {name: e}, spec: {accessModes: *modes, resources: *size, dataSourceRef: *seed, dataSource: {kind: PersistentVolumeClaim, name: a}}}]
  - - POST
    - /apis/apps/v1/namespaces/kinds/statefulsets
    - 422
    - {metadata: {name: b}, spec: {selector: *selector, template: *binary, volumeClaimTemplates: [{metadata: {name: b}}]}}
  - - POST
    - /apis/rbac.authorization.k8s.io/v1/namespaces/kinds/rolebindings
    - 422
    - metadata: {name: a}
      roleRef: {kind: Role, name: a}
      subjects: [{kind: ServiceAccount, name: a, apiGroup: rbac.authorization.k8s.io}, {kind: User, name: a, apiGroup: v1}]

  # Scale
  - [merge, *scale, 422, {spec: {replicas: -1}}]
  - [merge, *scale, 409, {metadata: {resourceVersion: "1"}, spec: {replicas: 2}}]
  - - POST
    - /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    - 201
    - metadata: {name: pools.kinds.example.com}
      spec:
        group: kinds.example.com
        scope: Cluster
        names: {kind: Pool, plural: pools}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
            subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
  - [await, /apis/kinds.example.com/v1/pools, 200]
  - [POST, /apis/kinds.example.com/v1/pools, 201, {apiVersion: kinds.example.com/v1, kind: Pool, metadata: {name: a}}]
  - [merge, *pool-scale, 400, {}]
  - [json, *pool-scale, 200, [{op: test, path: /spec/replicas, value: -2147483648}, {op: replace, path: /spec/replicas, value: 2}]]
  - [GET, /apis/kinds.example.com/v1/pools/a, 200]
