# What the differential test writes. See differential/template.rs for the marks and the $ choices.
shared:
  metadata: &metadata
    labels?: {tier?: {$oneOf: [web, db, ""]}, example.com/team?: {$oneOf: [red, blue]}}
    annotations?: {note?: {$oneOf: [a, b]}, a.b/c?: "x<y"}
    finalizers??: {$someOf: [example.com/a, example.com/b, example.com/c]}
    ownerReferences??:
      $someOf:
        - {apiVersion!: v1, kind!: ConfigMap, name!: one, uid!: "1", controller?: {$oneOf: [true, false]}}
        - {apiVersion!: v1, kind!: ConfigMap, name!: two, uid!: "2", blockOwnerDeletion?: true}
  resources: &resources
    limits?: {cpu?: {$oneOf: [2, "2", 2000m, "3"]}, memory?: {$oneOf: [1Gi, 1024Mi]}}
    requests?: {cpu?: {$oneOf: [0.5, 500m, "1"]}}
  main: &main
    name!: main
    image: {$mostly: ["web:1", "web:2", web]}
    args??: {$someOf: [--a, --b]}
    stdin??: {$oneOf: [true, false]}
    env?:
      $someOf:
        - {name!: A, value?: {$oneOf: ["1", "2", ""]}}
        - {name!: B, value?: {$oneOf: ["1", "2"]}}
        - {name!: C, valueFrom: {fieldRef: {fieldPath!: metadata.name}}}
        - {$rarely: {name!: A, value: again}}
    ports?:
      $someOf:
        - {containerPort!: 80, protocol?: TCP, name?: {$mostly: [http, dns]}}
        - {containerPort!: 53, protocol!: UDP, name?: dns}
        - {containerPort!: 53, hostPort??: 0}
    resources?: *resources
    readinessProbe??:
      $mostly:
        - {httpGet: {port!: {$oneOf: [80, http]}, path?: /ready}, periodSeconds?: {$oneOf: [0, 5]}}
        - {tcpSocket: {port!: 80}}
    securityContext??: {runAsUser?: {$oneOf: [0, 1000]}, privileged?: false}
  pod: &pod
    containers: {$allOf: [*main, {$sometimes: {name!: side, image: "side:1", command?: [run]}}]}
    initContainers??: {$someOf: [{name!: first, image: "init:1"}, {name!: second, image: "init:1"}]}
    nodeSelector??: {disk?: {$oneOf: [ssd, hdd]}, zone?: a}
    serviceAccountName??: {$oneOf: [web, other]}
    tolerations??: {$someOf: [{key!: a, operator!: Exists}, {key!: b, value!: c}]}
    volumes??:
      $someOf:
        - {name!: scratch, emptyDir?: {}}
        - {name!: config, configMap: {name: settings, defaultMode?: {$mostly: [256, 0, 644]}}}
  fixedPod: &fixedPod
    containers: [{name!: main, image: {$mostly: ["job:1", "job:2"]}, env??: [{name!: A, value: "1"}]}]
    restartPolicy: {$mostly: [Never, OnFailure]}
    nodeSelector??: {disk: ssd}
  selector: &selector {matchLabels!: {app!: web, track???: stable}}
  template: &template
    metadata: {labels: {app: web, track: stable, version?: {$oneOf: ["1", "2"]}}, creationTimestamp??: null}
    spec: *pod
  replicas: &replicas {$mostly: [{$oneOf: [0, 1, 2, 3]}, null, -1]}
  conditions: &conditions
    $someOf:
      - {type!: Available, status!: {$oneOf: ["True", "False"]}, reason?: {$oneOf: [A, B]}}
      - {type!: Progressing, status!: "True", message?: fine}
  subjectsOfRole: &subjectsOfRole
    $someOf: [{kind!: User, name!: ann}, {kind!: ServiceAccount, name!: web, namespace: default}]

subjects:
  - collection: /api/v1/namespaces/default/configmaps
    manifest:
      apiVersion!: v1
      kind!: ConfigMap
      metadata: *metadata
      data?: {a?: {$oneOf: ["1", "2", null]}, b.c?: {$oneOf: ["1", "2"]}, d???: 1}
      binaryData??: {e?: {$oneOf: [YQ==, Yg==]}}
      immutable???: {$oneOf: [true, false]}
      unknown???: 1

  - collection: /api/v1/namespaces/default/secrets
    manifest:
      apiVersion!: v1
      kind!: Secret
      metadata: *metadata
      data?: {a?: {$mostly: [YQ==, Yg==, "not base64"]}, b?: {$oneOf: [YQ==, ""]}}
      stringData?: {a?: {$oneOf: [a, c]}, c?: c}
      type??: {$mostly: [Opaque, example.com/own]}
      immutable???: true

  - collection: /api/v1/namespaces
    needsControllersToGo: true
    status: {phase?: Active, conditions?: *conditions}
    manifest:
      apiVersion!: v1
      kind!: Namespace
      metadata: *metadata
      spec??: {finalizers?: [example.com/a]}

  - collection: /api/v1/namespaces/default/services
    createdByStatus: true
    status: {conditions?: {$someOf: [{type!: Up, status!: "True", reason!: Up, message?: a}]}}
    manifest:
      apiVersion!: v1
      kind!: Service
      metadata: *metadata
      spec:
        type?: {$oneOf: [ClusterIP, NodePort, LoadBalancer]}
        clusterIP???: None
        selector?: {app?: {$oneOf: [web, db]}, track?: stable}
        sessionAffinity??: {$oneOf: [None, ClientIP]}
        externalTrafficPolicy???: {$oneOf: [Local, Cluster]}
        ports:
          $allOf:
            - {port!: 80, name: http, protocol?: TCP, targetPort?: {$oneOf: [8080, http]}}
            - $sometimes: {port!: {$mostly: [53, 54]}, protocol!: UDP, name: dns}

  - collection: /api/v1/namespaces/default/persistentvolumeclaims
    needsControllersToGo: true
    status: {phase: {$mostly: [Bound, Pending]}, capacity?: {storage: 2Gi}}
    manifest:
      apiVersion!: v1
      kind!: PersistentVolumeClaim
      metadata: *metadata
      spec:
        accessModes: [{$mostly: [ReadWriteOnce, ReadWriteMany]}]
        resources: {requests: {storage: {$mostly: [2Gi, 2048Mi, 1Gi, 3Gi]}}}
        storageClassName: {$mostly: [growing, fixed, ""]}
        volumeName??: store

  - collection: /api/v1/namespaces/default/pods
    status: {phase?: {$oneOf: [Pending, Running]}, conditions?: *conditions, message?: a}
    manifest:
      apiVersion!: v1
      kind!: Pod
      metadata: *metadata
      spec:
        <<: *fixedPod
        initContainers???: [{name!: first, image: "init:1", resources: *resources}]

  - collection: /apis/rbac.authorization.k8s.io/v1/namespaces/default/roles
    manifest:
      apiVersion!: rbac.authorization.k8s.io/v1
      kind!: Role
      metadata: *metadata
      rules?: {$someOf: [{apiGroups!: [""], resources!: [pods], verbs: [get]}, {apiGroups!: [apps], resources: ["*"], verbs!: [list]}]}

  - collection: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
    manifest:
      apiVersion!: rbac.authorization.k8s.io/v1
      kind!: ClusterRoleBinding
      metadata: *metadata
      roleRef: {kind!: ClusterRole, name!: {$mostly: [nothing, other]}, apiGroup?: rbac.authorization.k8s.io}
      subjects?: *subjectsOfRole

  - collection: /apis/apps/v1/namespaces/default/deployments
    weight: 3
    scales: true
    status: {replicas: {$oneOf: [2, 3]}, readyReplicas?: {$mostly: [2, 0, 4]}, conditions?: *conditions}
    manifest:
      apiVersion!: apps/v1
      kind!: Deployment
      metadata: *metadata
      spec:
        replicas?: *replicas
        paused??: {$oneOf: [true, false]}
        selector: *selector
        template: *template
        strategy??:
          $oneOf: [{type: Recreate}, {type?: RollingUpdate, rollingUpdate?: {maxSurge?: {$oneOf: [1, 50%]}}}]

  - collection: /apis/apps/v1/namespaces/default/statefulsets
    scales: true
    status: {replicas: {$oneOf: [2, 3]}, readyReplicas?: {$oneOf: [0, 2]}, conditions?: *conditions}
    manifest:
      apiVersion!: apps/v1
      kind!: StatefulSet
      metadata: *metadata
      spec:
        replicas?: *replicas
        serviceName: {$mostly: [web, other]}
        selector: *selector
        template: *template
        updateStrategy??: {type?: {$oneOf: [RollingUpdate, OnDelete]}, rollingUpdate??: {partition?: 1}}
        volumeClaimTemplates:
          - metadata!: {name!: data}
            spec!: {accessModes!: [ReadWriteOnce], resources!: {requests!: {storage!: {$mostly: [1Gi, 2Gi]}}}}

  - collection: /apis/apps/v1/namespaces/default/daemonsets
    status: {numberReady?: {$oneOf: [0, 1]}, conditions?: *conditions}
    manifest:
      apiVersion!: apps/v1
      kind!: DaemonSet
      metadata: *metadata
      spec:
        selector: *selector
        template: *template
        updateStrategy??: {type?: {$oneOf: [RollingUpdate, OnDelete]}}

  - collection: /apis/batch/v1/namespaces/default/jobs
    status: {active?: {$oneOf: [0, 1, 2]}}
    manifest:
      apiVersion!: batch/v1
      kind!: Job
      metadata: *metadata
      spec:
        parallelism??: {$oneOf: [1, 2]}
        backoffLimit?: {$oneOf: [0, 3]}
        suspend??: {$oneOf: [true, false]}
        template: {metadata???: {labels: {app: job}}, spec: *fixedPod}

  - collection: /apis/batch/v1/namespaces/default/cronjobs
    status: {lastScheduleTime?: {$oneOf: ["2026-01-01T00:00:00Z", "2026-01-02T01:00:00+01:00"]}}
    manifest:
      apiVersion!: batch/v1
      kind!: CronJob
      metadata: *metadata
      spec:
        schedule: {$mostly: ["0 * * * *", "@daily", "0 0"]}
        suspend?: {$oneOf: [true, false]}
        jobTemplate: {spec: {backoffLimit?: 1, template: {spec: {<<: *pod, restartPolicy: Never}}}}
